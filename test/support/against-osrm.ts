import { movePoint, type Point } from '../../geo/distance.js';
import type { StreetMap } from '../../geo/streets/street-map.js';
import { Random } from '../../replay/simulator/random.js';
import type { Track } from '../../schemas/types.generated.js';
import { filterFix } from '../../topologies/drivers/gps-filter.js';
import { followStreet } from '../../topologies/drivers/street-tracking.js';
import { CellsAlone } from './cells-alone.js';
import type { Osrm } from './osrm.js';

export interface Trial {
  readonly cars: readonly Point[];
  readonly riders: readonly Point[];
}

/** As a car's first fix, with no heading and no history to correct it. */
export function seenOn(map: StreetMap, { lat, lng }: Point) {
  const fix = { lat, lng, ts: null, speed: null, heading: null, accuracy: null };
  const { track } = filterFix(undefined, fix, 0);
  const { spot, otherSpot } = followStreet([map], fix, track as Track, undefined);
  return { lat, lng, spot, otherSpot };
}

/** The car that the real matcher proposes for each rider, when that rider is the only one. */
function choices(travel: string, map: StreetMap, cars: readonly Point[], riders: readonly Point[]) {
  const city = new CellsAlone({}, { partitions: 1 });
  city.configure({ matching: { policy: 'nearest', travel } }, [map]);
  const fleet = cars.map((car, at): [string, Point] => [String(at), seenOn(map, car)]);
  riders.forEach((rider, at) => {
    city.cars(fleet);
    city.request(`0-${at}`, rider, { ttlMs: 1000 });
    city.driver.advance(10_000);
  });
  const chosen = new Map(city.proposals().map(({ rideId, choice }) => [rideId, Number(choice.driverId)]));
  return riders.map((_rider, at) => chosen.get(`0-${at}`));
}

/** By OSRM's times from the cars' true places: what each way of choosing loses against the best car. */
export async function lossesAgainst(
  osrm: Osrm,
  map: StreetMap,
  trials: readonly Trial[],
  noisesMeters: readonly number[],
) {
  const random = new Random('against', 'osrm');
  const lost = noisesMeters.map((noiseMeters) => ({ noiseMeters, straight: 0, roads: 0, riders: 0 }));
  for (const { cars, riders } of trials) {
    const truths: number[][] = [];
    for (const rider of riders) truths.push(await osrm.secondsTo(rider, cars));
    for (const sums of lost) {
      const seen = cars.map((car) => movePoint(car, 360 * random.next(), random.radius(sums.noiseMeters)));
      const [straight, roads] = ['straight', 'roads'].map((travel) => choices(travel, map, seen, riders));
      truths.forEach((seconds, at) => {
        const [byLine = Infinity, byRoad = Infinity] = [straight, roads].map(
          (each) => seconds[each?.[at] ?? -1],
        );
        if (byLine === Infinity) return;
        sums.straight += byLine - Math.min(...seconds);
        sums.roads += byRoad - Math.min(...seconds);
        sums.riders++;
      });
    }
  }
  return lost.map(({ noiseMeters, straight, roads, riders }) => ({
    noiseMeters,
    straightSeconds: straight / riders,
    roadsSeconds: roads / riders,
    wonBack: 1 - roads / straight,
  }));
}
