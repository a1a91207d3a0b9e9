import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Point } from '../../geo/distance.js';
import { type Body, Caller, until } from '../storm/caller.js';

export function box(west: number, south: number, east: number, north: number) {
  const ring = [
    [west, south],
    [east, south],
    [east, north],
    [west, north],
    [west, south],
  ];
  return { type: 'Polygon', coordinates: [ring] };
}

export const around = ({ lat, lng }: Point) => box(lng - 1, lat - 1, lng + 1, lat + 1);

/** One rider and some drivers at a place of their own, for following a single ride. */
export class Stand {
  private readonly rider: Caller;

  constructor(
    private readonly url: () => string,
    private readonly name: string,
    private readonly at: Point,
  ) {
    this.rider = new Caller(url, 'rider', `${name}-rider`);
  }

  /** Resolves once the driver is available, and the position has been taken. */
  async addDriver(name: string): Promise<Caller> {
    const driver = new Caller(this.url, 'driver', `${this.name}-${name}`);
    await driver.settle('PUT', '/v1/driver/status', { body: { status: 'available' } });
    await until(`the position of ${driver.id}`, async () => {
      await driver.once('POST', '/v1/driver/heartbeats', { body: { heartbeats: [this.at] } });
      await sleep(100);
      return (await driver.once('GET', '/v1/driver')).body.position;
    });
    return driver;
  }

  async request(): Promise<Body> {
    const call = { key: randomUUID(), body: { pickup: this.at } };
    return (await this.rider.settle('POST', '/v1/requests', call)).body;
  }

  async cancel(ride: Body): Promise<void> {
    await this.rider.settle('POST', `/v1/requests/${ride.id}/cancel`);
  }
}

export async function offerTo(driver: Caller): Promise<Body> {
  const look = async () => (await driver.once('GET', '/v1/driver')).body.offer;
  return (await until(`an offer to ${driver.id}`, look, 100)) as Body;
}
