import { distanceMeters } from '../../../geo/distance.js';
import type { PastDrive } from './train.js';

const stepsPerE = 1000;
const maxStep = 12 * stepsPerE;

export interface EtaScore {
  readonly trips: number;
  readonly maeSeconds: number;
  /** The error of the one straight-line speed that suits these very trips best. */
  readonly baselineMaeSeconds: number;
  readonly baselineKmPerHour: number;
}

/** Scores predictions against the best constant speed, in the same memory for any number of trips. */
export class Scorecard {
  private trips = 0;
  private errorSeconds = 0;
  /** Totals by pace in seconds per metre, in steps of 0.1%. */
  private readonly byPace = new Map<number, { meters: number; seconds: number }>();

  add({ pickup, dropoff, durationSeconds }: PastDrive, predictedSeconds: number): void {
    this.trips++;
    this.errorSeconds += Math.abs(predictedSeconds - durationSeconds);
    const meters = distanceMeters(pickup, dropoff);
    const step = Math.min(maxStep, Math.floor(Math.log(durationSeconds / meters) * stepsPerE));
    const totals = this.byPace.get(step) ?? { meters: 0, seconds: 0 };
    this.byPace.set(step, { meters: totals.meters + meters, seconds: totals.seconds + durationSeconds });
  }

  score(): EtaScore {
    // Absolute error is least at the median pace, weighted by distance.
    const steps = [...this.byPace].sort(([a], [b]) => a - b);
    let metersToMedian = steps.reduce((sum, [, { meters }]) => sum + meters, 0) / 2;
    const [medianStep = 0] = steps.find(([, { meters }]) => (metersToMedian -= meters) <= 0) ?? [];
    // On the edge of a step, all the trips in any one step err in the same direction, so totals suffice.
    const pace = Math.exp(medianStep / stepsPerE);
    const baselineError = steps.reduce(
      (sum, [, { meters, seconds }]) => sum + Math.abs(seconds - pace * meters),
      0,
    );
    return {
      trips: this.trips,
      maeSeconds: this.errorSeconds / this.trips,
      baselineMaeSeconds: baselineError / this.trips,
      baselineKmPerHour: 3.6 / pace,
    };
  }
}
