import type { Point } from '../../../client/index.js';

/** What the open panel marks on the map. */
export interface Highlight {
  readonly pickup?: Point | null;
  readonly stops?: readonly Point[];
  readonly dropoff?: Point | null;
  readonly driverId?: string | null;
  /** Where a rank's cars stand, head first. */
  readonly queue?: readonly (Point | null)[];
}
