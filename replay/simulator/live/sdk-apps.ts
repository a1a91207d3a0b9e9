import { setTimeout as sleep } from 'node:timers/promises';
import * as Sdk from '../../../api/client/index.js';
import type { Apps, DriverStep, SeenRide } from '../world/apps.js';
import type { PlannedRequest, Shift } from '../world/scenario.js';
import type { World } from '../world/world.js';
import { ErrorTally } from './error-tally.js';
import type { PacedClock } from './paced-clock.js';

export interface LiveOptions {
  readonly url: string;
  readonly sign: (role: 'rider' | 'driver' | 'operator', sub: string) => Promise<string>;
  /** Simulated seconds in a real one. */
  readonly speed: number;
  /** Begins every rider's and driver's id on the server, to keep them apart from anybody else's. */
  readonly idPrefix: string;
  /**
   * The clock that dates GPS fixes, and so the one by which the server's jump gate judges speed. On the
   * simulated one cars pass at any `speed`, but their ids cannot be used again, having been to the future.
   */
  readonly deviceClock: 'real' | 'simulated';
}

const parallelLogins = 32;
const heartbeatMs = 4000;
const minHeartbeatMs = 1000;
const leavePatienceMs = 10_000;

/** One SDK client, with its own socket, for each driver and for each rider whose ride is open. */
export class SdkApps implements Apps {
  readonly tally = new ErrorTally();
  private readonly drivers = new Map<string, Sdk.DriverClient>();
  private readonly riders = new Map<string, { readonly client: Sdk.RiderClient; rideId?: string }>();
  private readonly logins: Promise<unknown>[] = [];
  private readonly logouts: Promise<unknown>[] = [];
  private readonly deviceAheadMs: number;

  constructor(
    private readonly options: LiveOptions,
    private readonly clock: PacedClock,
    private readonly world: () => World,
  ) {
    this.deviceAheadMs = Date.now() - clock.now();
  }

  /** Resolves when every driver who has begun a shift is online. */
  async ready(): Promise<void> {
    await Promise.all(this.logins);
  }

  goOnline({ driverId, vehicle }: Shift): void {
    const client = this.driver(driverId);
    const everyMs = Math.max(minHeartbeatMs, heartbeatMs / this.options.speed);
    const login = async (): Promise<void> => {
      await client.connect();
      client.startHeartbeats(() => this.fixOf(driverId), {
        everyMs,
        fastEveryMs: Math.max(minHeartbeatMs, everyMs / 2),
      });
      await client.goOnline(vehicle, { acceptsNextRide: true });
    };
    const lane = this.drivers.size % parallelLogins;
    this.logins[lane] = (this.logins[lane] ?? Promise.resolve()).then(login).catch(this.tally.note);
  }

  goOffline(driverId: string): void {
    const lane = this.logouts.length - parallelLogins;
    const logout = (): Promise<unknown> => this.driver(driverId).goOffline({ afterRide: true });
    this.logouts.push(Promise.resolve(this.logouts[lane]).then(logout).catch(this.tally.note));
  }

  answer(driverId: string, offerId: string, accepts: boolean): void {
    const client = this.driver(driverId);
    (accepts ? client.accept(offerId) : client.decline(offerId)).catch(this.tally.note);
  }

  step(driverId: string, rideId: string, step: DriverStep): void {
    const client = this.driver(driverId);
    // At speed a car goes far between heartbeats, and its next match should be made from where it stops.
    const fix = step === 'complete' && this.fixOf(driverId);
    if (fix) client.heartbeat(fix);
    client[step](rideId).catch((error: unknown) => {
      this.tally.note(error);
      if (Sdk.hasCode(error, 'rate-limited', 'overloaded', 'unavailable', 'outcome-unknown'))
        this.step(driverId, rideId, step);
    });
  }

  request(request: PlannedRequest): void {
    const client = this.watched(new Sdk.RiderClient(this.access('rider', request.id)));
    this.riders.set(request.id, { client });
    this.follow(request, client)
      .catch((error: unknown) => {
        this.tally.note(error);
        if (!Sdk.hasCode(error, 'closed')) this.world().riders.end(request.id, 'refused');
      })
      .finally(() => {
        client.close();
        this.riders.delete(request.id);
      });
  }

  cancel(riderId: string, rideId: string): void {
    this.riders.get(riderId)?.client.cancel(rideId).catch(this.tally.note);
  }

  /** Leaves the server as it was found, if it answers soon enough: no ride open, and no car online. */
  async leave(): Promise<void> {
    const desk = new Sdk.OperatorClient(this.access('operator', 'simulator'));
    const rideIds = [...this.riders.values()].flatMap(({ rideId }) => rideId ?? []);
    const cancels = rideIds.map((rideId) => desk.cancel(rideId, 'The simulation was stopped.'));
    const patienceMs = this.tally.isFatal ? 0 : leavePatienceMs;
    await Promise.race([
      Promise.allSettled([...cancels, ...this.logouts]),
      sleep(patienceMs, null, { ref: false }),
    ]);
    desk.close();
    for (const client of this.drivers.values()) client.close();
    for (const { client } of this.riders.values()) client.close();
  }

  private async follow(request: PlannedRequest, client: Sdk.RiderClient): Promise<void> {
    const { id, pickup, dropoff, vehicleClass, seats, features, pickupAtMs = null } = request;
    const pickupAt = pickupAtMs === null ? null : new Date(this.clock.realTimeOf(pickupAtMs));
    await this.ready();
    const first = await client.request({ pickup, dropoff, vehicleClass, seats, features, pickupAt });
    this.riders.set(id, { client, rideId: first.id });
    const show = (ride: Sdk.Ride): unknown =>
      ride.id === first.id && this.world().riders.seeRide(id, this.seen(ride));
    show(first);
    client.on('ride', show);
    await client.connect();
    await client.until(first.id);
  }

  private driver(driverId: string): Sdk.DriverClient {
    const known = this.drivers.get(driverId);
    if (known) return known;
    const client = this.watched(new Sdk.DriverClient(this.access('driver', driverId)));
    client.on('offer', (offer) => this.world().seeOffer(driverId, offer));
    client.on('ride', (ride) => this.world().fleet.seeRide(driverId, this.seen(ride)));
    client.on('rideLost', (rideId) => this.world().fleet.loseRide(driverId, rideId));
    client.on('suggestion', (suggestion) => this.world().fleet.seeSuggestion(driverId, suggestion));
    this.drivers.set(driverId, client);
    return client;
  }

  private access(role: 'rider' | 'driver' | 'operator', id: string): Sdk.ClientOptions {
    const { url, sign, idPrefix } = this.options;
    let token: Promise<string> | undefined;
    return { url, token: () => (token ??= sign(role, idPrefix + id)) };
  }

  private watched<C extends Sdk.RiderClient | Sdk.DriverClient>(client: C): C {
    const events = client as Sdk.RiderClient;
    events.on('error', this.tally.note);
    events.on('connection', this.tally.noteConnection);
    return client;
  }

  private fixOf(driverId: string): Sdk.Heartbeat | null {
    const fix = this.world().fleet.fixOf(driverId);
    if (!fix) return null;
    const { deviceClock, speed } = this.options;
    if (deviceClock === 'simulated') return { ...fix, ts: this.clock.now() + this.deviceAheadMs };
    return { ...fix, ts: Date.now(), speed: (fix.speed ?? 0) * speed };
  }

  /** In the scenario's ids and on its clock. */
  private seen(ride: Sdk.Ride): SeenRide {
    const { idPrefix } = this.options;
    const own = (id: string | null): string | null =>
      id?.startsWith(idPrefix) ? id.slice(idPrefix.length) : id;
    const pickupAt = ride.pickupAt === null ? null : this.clock.timeAtReal(Date.parse(ride.pickupAt));
    return { ...ride, riderId: own(ride.riderId), driverId: own(ride.driverId), pickupAt };
  }
}
