// What a map file holds. All of it is whole numbers, so every machine finds the same routes.
//
// A link is a piece of street between two junctions. An arc is a link in one direction: `2 * link` as it is
// drawn, and one more against that. An edge is a state of a search: an arc, or a copy of one that remembers
// how the car came there. Turns lead from edge to edge.

export const columnNames = [
  'pointLat',
  'pointLng',
  'linkFirstPoint',
  'linkFrom',
  'linkTo',
  'linkKind',
  'linkName',
  'linkPart',
  'arcMs',
  'copyArc',
  'edgeFirstTurn',
  'turnTo',
  'turnMs',
  'placeLat',
  'placeLng',
  'placeName',
  'placeStreet',
  'placeNumber',
  'shoreLat',
  'shoreLng',
  'waterFirstPoint',
] as const;

/**
 * Coordinates are in millionths of a degree, and names are indexes into `texts`, whose first is empty. A column
 * with `First` in its name has one entry more than it has items. `copyArc` is sorted. No route joins two parts.
 */
export type Columns = Readonly<Record<(typeof columnNames)[number], Int32Array>>;

export interface SpeedFit {
  readonly trips: number;
  /** Mean absolute errors on trips that the fit did not see. */
  readonly errorSeconds: number;
  readonly unfittedErrorSeconds: number;
}

export interface MapHeader {
  readonly attribution: string;
  readonly fit: SpeedFit | null;
  readonly texts: readonly string[];
}

export interface MapData extends MapHeader, Columns {}

export const microdegrees = 1e6;
/** In `arcMs`, for a direction that cars may not take. */
export const closed = -1;

/** Greatest first. The low bits of `linkKind` are an index into it, and the rest are `linkFlags`. */
export const roadClasses = [
  'motorway',
  'trunk',
  'primary',
  'secondary',
  'tertiary',
  'street',
  'service',
] as const;
export type RoadClass = (typeof roadClasses)[number];
export const roadClassMask = 7;
export const linkFlags = { motorway: 8, tunnel: 16, local: 32 } as const;
export const noStopping = linkFlags.motorway | linkFlags.tunnel;

export const maxLinks = 4_000_000;

/** A file that cannot be used, for a reason that its owner can act on. */
export class MapError extends Error {
  override readonly name = 'MapError';
}
