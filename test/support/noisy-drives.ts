import { movePoint, type Point } from '../../geo/distance.js';
import { Random } from '../../replay/simulator/random.js';
import type { Fix, Track } from '../../schemas/types.generated.js';
import { filterFix } from '../../topologies/drivers/gps-filter.js';
import { beforeJump, newOdometer, settled, withPosition } from '../../topologies/drivers/odometer.js';

export interface DriveKind {
  readonly everySeconds: number;
  readonly metersPerSecond: number;
  /** The mean distance between turns. */
  readonly legMeters: number;
  /** Right angles, or a road that winds all the way. */
  readonly shape: 'grid' | 'winding';
  /** Whether it waits at some corners. */
  readonly hasLights: boolean;
  /** The deviation along each axis. */
  readonly noiseMeters: number;
  /** What the phone tells besides its place. */
  readonly reports: 'place' | 'accuracy' | 'all';
}

export const townDrive: DriveKind = {
  everySeconds: 2,
  metersPerSecond: 10,
  legMeters: 300,
  shape: 'grid',
  hasLights: true,
  noiseMeters: 10,
  reports: 'accuracy',
};

/** A car that is steered second by second, and a phone that reports it with noise. */
export class NoisyDrive {
  readonly fixes: Fix[] = [];
  meters = 0;
  heading = 0;
  private seconds = 0;
  private readonly random: Random;

  constructor(
    private readonly kind: DriveKind,
    seed: number,
    public place: Point = { lat: 40.75, lng: -73.98 },
  ) {
    this.random = new Random(String(seed), 'drive');
    this.report(0);
  }

  drive(meters: number, { degreesPerMeter = 0, isHeard = true } = {}) {
    const speed = this.kind.metersPerSecond;
    for (let left = meters; left > 0; left -= speed) {
      this.heading = (this.heading + degreesPerMeter * speed + 360) % 360;
      this.place = movePoint(this.place, this.heading, speed);
      this.meters += speed;
      if (++this.seconds % this.kind.everySeconds === 0 && isHeard) this.report(speed);
    }
    return this;
  }

  stand(seconds: number) {
    for (let left = seconds; left > 0; left--)
      if (++this.seconds % this.kind.everySeconds === 0) this.report(0);
    return this;
  }

  /** Until it has gone this far in all, and then it pulls up. */
  roam(meters: number) {
    const { random, kind } = this;
    while (this.meters < meters) {
      const [legMeters, turn] = [kind.legMeters * (0.5 + random.next()), random.chance(0.5) ? 90 : 270];
      if (kind.shape === 'grid') this.heading = (this.heading + turn) % 360;
      this.drive(legMeters, { degreesPerMeter: kind.shape === 'grid' ? 0 : (180 - turn) / legMeters });
      if (kind.hasLights && random.chance(0.4)) this.stand(5 + random.below(50));
    }
    return this.stand(kind.everySeconds);
  }

  private report(speed: number) {
    const { random, kind } = this;
    const { lat, lng } = movePoint(this.place, 360 * random.next(), random.radius(kind.noiseMeters));
    const accuracy = kind.reports === 'place' ? null : kind.noiseMeters;
    const motion = kind.reports === 'all' ? { speed, heading: this.heading } : { speed: null, heading: null };
    this.fixes.push({ lat, lng, ts: Date.UTC(2026, 0, 5) + 1000 * this.seconds, accuracy, ...motion });
  }
}

/** What the GPS filter and the meter make of these. */
export function metersOf(fixes: readonly Fix[]) {
  let [track, odometer] = [undefined as Track | undefined, newOdometer];
  for (const fix of fixes) {
    const filtered = filterFix(track, fix, fix.ts ?? 0);
    track = filtered.track;
    if (filtered.verdict === 'relocated') odometer = beforeJump(odometer);
    if (track && ['accepted', 'relocated'].includes(filtered.verdict))
      odometer = withPosition(odometer, track, fix.accuracy);
  }
  return settled(odometer).meters;
}
