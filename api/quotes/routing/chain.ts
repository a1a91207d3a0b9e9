import type { Point } from '../../../geo/distance.js';
import type { StreetMap } from '../../../geo/streets/street-map.js';
import { InputError } from '../../../schemas/input-error.js';
import type { Budget } from '../budget.js';
import { googleRouter } from './google.js';
import { GuardedRouter, type BreakerState, type GuardOptions } from './guarded-router.js';
import { osrmRouter } from './osrm.js';
import { ownRoute, type OutsideRouter, type OutsideRouterName, type Route } from './router.js';

/** A router is called only if it is named here. */
export interface RoutingConfig {
  readonly googleApiKey?: string;
  /** Replaces Google's address, for a proxy or a test. */
  readonly googleUrl?: string;
  readonly osrmUrl?: string;
}

/** A router with another behind it leaves that one the rest of the time. */
const shareBeforeFallback = 0.7;

export function checkedUrl(url: string, setting: string): string {
  const parsed = URL.canParse(url) ? new URL(url) : undefined;
  if (!parsed || !/^https?:$/.test(parsed.protocol) || parsed.username || parsed.search || parsed.hash) {
    throw new InputError(`${setting} must be an http or https URL with no login or query.`);
  }
  return url;
}

/** Google Routes, then OSRM, then a street map, then the straight line. */
export class RouterChain {
  maps: () => readonly StreetMap[] = () => [];
  private readonly routers: readonly GuardedRouter[];

  constructor({ googleApiKey, googleUrl, osrmUrl }: RoutingConfig, options: GuardOptions) {
    const routers: OutsideRouter[] = [];
    if (googleApiKey) {
      // Otherwise fetch would refuse the header with an error that quotes the key.
      if (!/^[!-~]+$/.test(googleApiKey.trim()))
        throw new InputError('routing.googleApiKey is not an API key.');
      const url = googleUrl === undefined ? undefined : checkedUrl(googleUrl, 'routing.googleUrl');
      routers.push(googleRouter(googleApiKey.trim(), url));
    }
    if (osrmUrl) routers.push(osrmRouter(checkedUrl(osrmUrl, 'routing.osrmUrl')));
    this.routers = routers.map((router) => new GuardedRouter(router, options));
  }

  breakers(): { router: OutsideRouterName; state: BreakerState }[] {
    return this.routers.map(({ router, state }) => ({ router: router.name, state }));
  }

  /** Always answers within the budget. `isFallback` says that the first choice did not. */
  async route(from: Point, to: Point, budget: Budget): Promise<{ route: Route; isFallback: boolean }> {
    for (const [index, router] of this.routers.entries()) {
      const share = index === this.routers.length - 1 ? 1 : shareBeforeFallback;
      const route = await budget.wait(router.route(from, to, budget.leftMs >= 1), share);
      if (route) return { route, isFallback: index > 0 };
    }
    return { route: ownRoute(this.maps(), from, to), isFallback: this.routers.length > 0 };
  }
}
