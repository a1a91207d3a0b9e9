import type { Point } from '../../geo/distance.js';
import { Random } from '../../replay/simulator/random.js';
import { Caller, until } from './caller.js';
import { type Desk, type Journal, type Person, sendHeartbeats, takeRide, workShift } from './people.js';

/** Short deadlines, so that expiries and timeouts join the race and nothing takes long to end. */
export const releasedStormSettings = { offerTtlSeconds: 2, searchTimeoutSeconds: 3, positionTtlSeconds: 60 };
export const stormSettings = {
  ...releasedStormSettings,
  scheduleLeadSeconds: 0.5,
  bookingGraceSeconds: 3,
  reofferAfterSeconds: 0.2,
};

/** Far enough apart to belong to different tasks. */
const towns: Point[] = [
  { lat: 40.758, lng: -73.9855 },
  { lat: 42.3554, lng: -71.0605 },
  { lat: 39.9526, lng: -75.1652 },
];

export interface Crowd {
  readonly driversPerTown: number;
  readonly ridersPerTown: number;
  /** How many completed rides show that the storm is blowing. */
  readonly stretch: number;
  /** Whether there are bookings and dispatchers, which the first release cannot serve. */
  readonly hasDesk: boolean;
}

export const fullCrowd: Crowd = { driversPerTown: 3, ridersPerTown: 4, stretch: 10, hasDesk: true };
export const smallCrowd: Crowd = { driversPerTown: 1, ridersPerTown: 2, stretch: 3, hasDesk: true };

/** More riders than drivers, calling one server over HTTP. Its journal lasts from one `blow` to the next. */
export class Storm {
  readonly journal: Journal = { acknowledged: [], rideByKey: new Map(), accepts: [] };
  private completed = 0;
  private readonly ridesEnded = new Map<string, number>();
  private failure = new AbortController();
  private blows = 0;

  /** `url` is asked before each call, since a server that restarts has a new port. */
  constructor(
    private readonly url: () => string,
    private readonly crowd = fullCrowd,
  ) {}

  /** Runs `faults` in the midst of the storm, with rides completed before and after, and lets every ride end. */
  async blow(faults: () => Promise<void> = async () => undefined): Promise<void> {
    this.failure = new AbortController();
    this.blows++;
    const on = { riders: true, drivers: true };
    const driving = this.people('driver', this.crowd.driversPerTown).flatMap((driver) => [
      workShift(driver, () => on.drivers),
      sendHeartbeats(driver, () => on.drivers),
    ]);
    const riding = this.people('rider', this.crowd.ridersPerTown).map(async (rider) => {
      const { id } = rider.caller;
      const desk = this.crowd.hasDesk ? this.deskOf(rider) : null;
      while (on.riders) {
        this.ridesEnded.set(id, (this.ridesEnded.get(id) ?? -1) + 1);
        if ((await takeRide(rider, desk)) === 'completed') this.completed++;
      }
    });
    const story = async () => {
      await this.completions();
      await faults();
      await this.completions();
      on.riders = false;
      await Promise.all(riding);
      on.drivers = false;
    };
    const all = [...driving, ...riding, story()];
    await Promise.all(all.map((each) => each.catch((error: unknown) => this.failure.abort(error))));
    this.failure.signal.throwIfAborted();
  }

  /** Resolves once that many more rides have completed. */
  async completions(count = this.crowd.stretch): Promise<void> {
    const target = this.completed + count;
    await this.until(`${count} rides to complete`, () => this.completed >= target);
  }

  /** Resolves once each rider has had a whole new ride, which takes every task of `rides`. */
  async fullService(): Promise<void> {
    const before = [...this.ridesEnded];
    await this.until('every rider to be served', () =>
      before.every(([id, ended]) => (this.ridesEnded.get(id) ?? 0) >= ended + 2),
    );
  }

  private async until(what: string, holds: () => boolean): Promise<void> {
    await until(what, () => (this.failure.signal.throwIfAborted(), holds()));
  }

  private deskOf(rider: Person): Desk {
    const [, townAt] = rider.caller.id.split('-');
    const driverIds = Array.from({ length: this.crowd.driversPerTown }, (_, at) => `driver-${townAt}-${at}`);
    return {
      ...rider,
      caller: new Caller(this.url, 'operator', `desk-${townAt}`, this.failure.signal),
      driverIds,
    };
  }

  private people(role: 'rider' | 'driver', perTown: number): Person[] {
    return towns.flatMap((town, townAt) =>
      Array.from({ length: perTown }, (_, at): Person => {
        const id = `${role}-${townAt}-${at}`;
        const random = new Random(String(this.blows), id);
        return {
          caller: new Caller(this.url, role, id, this.failure.signal),
          home: { lat: town.lat + at / 1000, lng: town.lng },
          journal: this.journal,
          random: () => random.next(),
        };
      }),
    );
  }
}
