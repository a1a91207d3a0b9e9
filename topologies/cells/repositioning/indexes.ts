import { cellCenter } from '../../../geo/cells.js';
import { NearestIndex } from '../../../geo/nearest-index.js';
import type { DistrictPlan } from '../../../schemas/types.generated.js';
import type { StoreIndex } from '../../../streams/types.js';

/** A market's id has no slash. */
export function keyIn(marketId: string, cell: string): string {
  return `${marketId}/${cell}`;
}

const marketOf = (key: string): string => key.slice(0, key.indexOf('/'));

export class ByMarket<V> implements StoreIndex<V> {
  private readonly keys = new Map<string, Set<string>>();

  update(key: string, _before: V | undefined, after: V | undefined): void {
    const keys = this.keys.get(marketOf(key)) ?? new Set<string>();
    if (after) this.keys.set(marketOf(key), keys.add(key));
    else if (keys.delete(key) && keys.size === 0) this.keys.delete(marketOf(key));
  }

  keysOf(marketId: string): string[] {
    return [...(this.keys.get(marketId) ?? [])].sort();
  }
}

export class PlanIndex extends ByMarket<DistrictPlan> {
  /** By market: the districts that still have a vacancy. */
  readonly vacant = new Map<string, NearestIndex<DistrictPlan>>();

  override update(key: string, before: DistrictPlan | undefined, after: DistrictPlan | undefined): void {
    super.update(key, before, after);
    const places = this.vacant.get(marketOf(key)) ?? new NearestIndex<DistrictPlan>();
    if (after?.vacancies[0]) {
      places.set(key, cellCenter(after.balance.district), after);
      this.vacant.set(marketOf(key), places);
    } else if (places.delete(key) && places.size === 0) this.vacant.delete(marketOf(key));
  }
}
