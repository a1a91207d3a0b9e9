import { hasEnded, type RideStatus } from '../../../schemas/entities.js';
import { Random } from '../random.js';
import type { Agenda } from './agenda.js';
import type { Apps, SeenRide } from './apps.js';
import type { Behaviour, PlannedRequest } from './scenario.js';

/** How one request ended. Times are on the scenario's clock. */
export interface RequestOutcome {
  readonly request: PlannedRequest;
  /** `refused` never became a ride, as happens outside every market. */
  readonly status: RideStatus | 'refused';
  readonly ride: SeenRide | null;
  readonly requestedAtMs: number;
  readonly matchedAtMs: number | null;
  readonly pickedUpAtMs: number | null;
  readonly droppedOffAtMs: number | null;
}

type Rider = { -readonly [K in Exclude<keyof RequestOutcome, 'status'>]: RequestOutcome[K] };

export interface RidersOptions {
  readonly agenda: Agenda;
  readonly apps: Apps;
  readonly behaviour: Behaviour;
  readonly seed: string;
  readonly onOutcome: (outcome: RequestOutcome) => void;
}

const secondThoughtsMs = 120_000;

/** The people whose rides have not ended. */
export class Riders {
  private readonly open = new Map<string, Rider>();
  private readonly booked = new Set<string>();
  private readonly choices: Random;

  constructor(private readonly options: RidersOptions) {
    this.choices = new Random(options.seed, 'riders');
  }

  get openCount(): number {
    return this.open.size;
  }

  /** Leaves out bookings that are not yet due. */
  get activeCount(): number {
    return this.open.size - this.booked.size;
  }

  /** Whether every rider is in a car, so that no ride can need a driver again. */
  get areAllAboard(): boolean {
    for (const { pickedUpAtMs } of this.open.values()) if (pickedUpAtMs === null) return false;
    return true;
  }

  durationOf({ riderId }: SeenRide): number | undefined {
    return this.open.get(riderId ?? '')?.request.durationSeconds;
  }

  request(request: PlannedRequest): void {
    const { agenda, apps, behaviour } = this.options;
    if (this.open.has(request.id)) throw new Error(`Two requests have the id ${request.id}.`);
    const times = {
      requestedAtMs: agenda.now(),
      matchedAtMs: null,
      pickedUpAtMs: null,
      droppedOffAtMs: null,
    };
    const rider: Rider = { request, ride: null, ...times };
    this.open.set(request.id, rider);
    apps.request(request);
    if (!this.choices.chance(behaviour.riderCancelRate)) return;
    agenda.after(this.choices.next() * secondThoughtsMs, () => {
      if (rider.ride && !hasEnded(rider.ride) && rider.pickedUpAtMs === null)
        apps.cancel(request.id, rider.ride.id);
    });
  }

  seeRide(riderId: string, ride: SeenRide): void {
    const rider = this.open.get(riderId);
    if (!rider) return;
    const nowMs = this.options.agenda.now();
    if (ride.driverId !== rider.ride?.driverId) rider.matchedAtMs = ride.driverId === null ? null : nowMs;
    if (ride.status === 'in_progress' || ride.status === 'completed') rider.pickedUpAtMs ??= nowMs;
    if (ride.status === 'completed') rider.droppedOffAtMs = nowMs;
    if (ride.status === 'scheduled') this.booked.add(riderId);
    else this.booked.delete(riderId);
    rider.ride = ride;
    if (hasEnded(ride)) this.end(riderId, ride.status);
  }

  end(riderId: string, status: RequestOutcome['status']): void {
    const rider = this.open.get(riderId);
    this.open.delete(riderId);
    if (rider) this.options.onOutcome({ ...rider, status });
  }
}
