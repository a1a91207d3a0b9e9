import type { OperatorClient, Point } from '../../../client/index.js';
import { isWaiting } from './live-city.js';

const anywhere = { radiusMeters: 20_040_000 };
const maxCars = 10_000;
const maxRides = 1000;

/** Where every car and waiting rider is, in view or not. */
export async function everyonesPlaces(desk: OperatorClient, near: Point): Promise<Point[]> {
  const cars = [false, true].map((silent) => desk.listDrivers({ ...anywhere, near, silent, limit: maxCars }));
  const rides = (['searching', 'matched', 'arrived'] as const).map(async (status) => {
    const { items } = await desk.listRides({ status, unfinished: true, limit: maxRides });
    return items.filter(isWaiting).map(({ pickup }) => pickup);
  });
  const positions = cars.map(async (list) => (await list).flatMap(({ position }) => position ?? []));
  return (await Promise.all([...positions, ...rides])).flat();
}

/** Null if no car is reporting. */
export async function nearestCarsPlace(desk: OperatorClient, near: Point): Promise<Point | null> {
  const [nearest] = await desk.listDrivers({ ...anywhere, near, limit: 1 });
  return nearest?.position ?? null;
}
