import type { SeenOffer } from './world/apps.js';
import type { RequestOutcome } from './world/riders.js';

export interface SimulationReport {
  readonly requested: number;
  readonly completed: number;
  readonly noDriver: number;
  readonly cancelled: number;
  /** Requests that never became a ride, as happens outside every market. */
  readonly refused: number;
  /** From the request, or a booking's time, to the pickup. Null if nobody was picked up. */
  readonly meanWaitSeconds: number | null;
  readonly p90WaitSeconds: number | null;
  /** Rides that a driver took with a rider still aboard. */
  readonly chained: number;
  /** All driving without a rider, over the rides completed. Null if none was, or it was not measured. */
  readonly emptyMetersPerRide: number | null;
  readonly offers: number;
  readonly declinedOffers: number;
  readonly expiredOffers: number;
  /** Completed rides that were priced with a surge. */
  readonly surged: number;
  /** In minor units, by currency. */
  readonly fares: Readonly<Record<string, number>>;
}

const stepsPerSecond = 10;

function increase<K>(counts: Map<K, number>, key: K, amount = 1): void {
  counts.set(key, (counts.get(key) ?? 0) + amount);
}

/** Sums a run up without keeping its rides. */
export class Tally {
  ended = 0;
  private readonly endings = new Map<RequestOutcome['status'], number>();
  private readonly offers = new Map<SeenOffer['status'], number>();
  private readonly fares = new Map<string, number>();
  /** How many riders waited each number of steps. */
  private readonly waits = new Map<number, number>();
  private pickups = 0;
  private waitedMs = 0;
  private surged = 0;

  countOffer({ status }: SeenOffer): void {
    increase(this.offers, status);
  }

  countOutcome({ request, status, ride, requestedAtMs, pickedUpAtMs }: RequestOutcome): void {
    this.ended++;
    increase(this.endings, status === 'no_show' ? 'cancelled' : status);
    if (ride && status === 'completed') {
      increase(this.fares, ride.currency, ride.fare ?? 0);
      if (ride.surgeMultiplier > 1) this.surged++;
    }
    if (pickedUpAtMs === null) return;
    const waitMs = Math.max(0, pickedUpAtMs - Math.max(requestedAtMs, request.pickupAtMs ?? -Infinity));
    this.pickups++;
    this.waitedMs += waitMs;
    increase(this.waits, Math.round((waitMs * stepsPerSecond) / 1000));
  }

  report({
    chained,
    emptyMeters,
  }: {
    readonly chained: number;
    readonly emptyMeters: number | null;
  }): SimulationReport {
    const completed = this.endings.get('completed') ?? 0;
    const meanSteps = Math.round((this.waitedMs * stepsPerSecond) / 1000 / this.pickups);
    return {
      requested: this.ended,
      completed,
      noDriver: this.endings.get('no_driver') ?? 0,
      cancelled: this.endings.get('cancelled') ?? 0,
      refused: this.endings.get('refused') ?? 0,
      meanWaitSeconds: this.pickups > 0 ? meanSteps / stepsPerSecond : null,
      p90WaitSeconds: this.waitSecondsAt(0.9),
      chained,
      emptyMetersPerRide: completed > 0 && emptyMeters !== null ? Math.round(emptyMeters / completed) : null,
      offers: this.offers.get('offered') ?? 0,
      declinedOffers: this.offers.get('declined') ?? 0,
      expiredOffers: this.offers.get('expired') ?? 0,
      surged: this.surged,
      fares: Object.fromEntries(this.fares),
    };
  }

  private waitSecondsAt(share: number): number | null {
    let seen = 0;
    for (const [steps, count] of [...this.waits].sort(([a], [b]) => a - b)) {
      seen += count;
      if (seen >= share * this.pickups) return steps / stepsPerSecond;
    }
    return null;
  }
}
