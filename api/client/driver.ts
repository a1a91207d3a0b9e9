import { CrewClient, type CrewEvents } from './crew-client.js';
import { HeartbeatQueue } from './heartbeats.js';
import { type ClientOptions, type KeyedCall } from './options.js';
import {
  type Driver,
  hasEnded,
  type Heartbeat,
  type Ride,
  type StatusChange,
  type Vehicle,
} from './types.js';

export type DriverEvents = CrewEvents;

/** Reads the device's position. Null while it has none. */
export type Locate = () => Heartbeat | null | Promise<Heartbeat | null>;

export interface HeartbeatPace {
  /** 4 s by default. */
  readonly everyMs?: number;
  /** With a passenger, or above 50 km/h. Half of `everyMs` by default. */
  readonly fastEveryMs?: number;
}

const fastMetersPerSecond = 50 / 3.6;
const remembered = 100;

export class DriverClient extends CrewClient<DriverEvents> {
  private readonly queue = new HeartbeatQueue({
    bySocket: (heartbeat) => this.socket.send({ type: 'heartbeat', ...heartbeat }),
    byHttp: (heartbeats) =>
      this.http.call('POST', '/v1/driver/heartbeats', { body: { heartbeats }, once: true }),
    onError: (error) => this.fail(error),
  });
  private beating: { timer?: ReturnType<typeof setTimeout> } | null = null;
  private lastStatusChange: Promise<unknown> = Promise.resolve();

  constructor(options: ClientOptions) {
    super(options, '/v1/driver/heartbeat', remembered);
  }

  async getDriver(): Promise<Driver> {
    return this.takeDriver(await this.http.call('GET', '/v1/driver'));
  }

  /** Changes take turns, or the repeat of an earlier one could undo a later one. */
  setStatus(change: StatusChange, call?: KeyedCall): Promise<Driver> {
    const send = async (): Promise<Driver> =>
      this.takeDriver(await this.http.command('PUT', '/v1/driver/status', { ...call, body: change }));
    return (this.lastStatusChange = this.lastStatusChange.then(send, send));
  }

  goOnline(vehicle?: Partial<Vehicle>): Promise<Driver> {
    return this.setStatus({ status: 'available', vehicle });
  }

  /** With `afterRide`, a busy driver goes offline when the ride ends. */
  goOffline({ afterRide }: Pick<StatusChange, 'afterRide'> = {}): Promise<Driver> {
    return this.setStatus({ status: 'offline', afterRide });
  }

  /** Starts a ride for a passenger picked up in the street. */
  hail(call: KeyedCall = {}): Promise<Ride> {
    return this.postForRide('/v1/driver/rides', call);
  }

  async setDevice(platform: 'apns' | 'fcm', token: string): Promise<void> {
    await this.http.command('PUT', '/v1/driver/device', { body: { platform, token } });
  }

  /** Sends one fix, now or as soon as the server can be reached. */
  heartbeat({ lat, lng, ts, speed, heading, accuracy }: Heartbeat): void {
    this.queue.add({ lat, lng, ts: ts ?? Date.now(), speed, heading, accuracy });
  }

  /** Sends a fix at once, and then at the pace given. */
  startHeartbeats(locate: Locate, { everyMs = 4000, fastEveryMs = everyMs / 2 }: HeartbeatPace = {}): void {
    this.stopHeartbeats();
    const beating: typeof this.beating = (this.beating = {});
    const beat = async (): Promise<void> => {
      let fix: Heartbeat | null = null;
      try {
        fix = await locate();
      } catch (error) {
        this.fail(error);
      }
      if (this.beating !== beating || this.http.isClosed) return;
      if (fix) this.heartbeat(fix);
      const hasPassenger = this.rides.values().some(({ status }) => status === 'in_progress');
      const isFast = hasPassenger || (fix?.speed ?? 0) > fastMetersPerSecond;
      beating.timer = setTimeout(() => void beat(), isFast ? fastEveryMs : everyMs);
    };
    void beat();
  }

  stopHeartbeats(): void {
    clearTimeout(this.beating?.timer);
    this.beating = null;
  }

  override close(): void {
    this.stopHeartbeats();
    super.close();
  }

  protected override socketHeard(): void {
    this.queue.confirmSent();
  }

  protected override socketLost(failures: number): void {
    this.queue.takeBackSent();
    super.socketLost(failures);
  }

  protected override synced(state: 'live' | 'polling'): void {
    void this.queue.flush();
    super.synced(state);
  }

  /** A ride that was given up goes on, but not for this driver. */
  protected override isOpen(ride: Ride): boolean {
    return Boolean(ride.driverId ?? ride.reservedDriverId) && !hasEnded(ride);
  }

  protected async poll(): Promise<void> {
    const { rideId } = this.takeDriver(await this.http.call('GET', '/v1/driver', { once: true }));
    await this.refreshOpenRides(new Set(rideId === null ? [] : [rideId]), true);
    if (rideId !== null) await this.refreshRide(rideId, true);
  }
}
