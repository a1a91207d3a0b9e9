import { expect, test } from 'vitest';
import { distanceMeters, movePoint } from '../../geo/distance.js';
import { type DriveKind, metersOf, NoisyDrive, townDrive } from '../../test/support/noisy-drives.js';

const phones = [1, 2, 4].flatMap((everySeconds) =>
  (['place', 'accuracy', 'all'] as const).map((reports): DriveKind => ({
    ...townDrive,
    everySeconds,
    reports,
  })),
);
const seeds = (count: number) => Array.from({ length: count }, (_, seed) => seed);

test.each(phones)('with 10 m of noise, every $everySeconds s and $reports, a drive is within 3%', (phone) => {
  for (const shape of ['grid', 'winding'] as const) {
    for (const seed of seeds(10)) {
      const { fixes, meters } = new NoisyDrive({ ...phone, shape }, seed).roam(10_000);
      expect(Math.abs(metersOf(fixes) / meters - 1)).toBeLessThan(0.03);
    }
  }
});

test.each(phones)(
  'a car parked for ten minutes gains under 30 m, every $everySeconds s and $reports',
  (phone) => {
    for (const seed of seeds(20))
      expect(metersOf(new NoisyDrive(phone, seed).stand(600).fixes)).toBeLessThan(30);
  },
);

test('a tunnel counts as its straight length, however it bends', () => {
  const clean = { ...townDrive, noiseMeters: 0 };
  const straight = new NoisyDrive(clean, 1).drive(500).drive(2000, { isHeard: false }).drive(500);
  expect(metersOf(straight.fixes)).toBeCloseTo(3000, 0);
  const bent = new NoisyDrive(clean, 1)
    .drive(500)
    .drive(2000, { isHeard: false, degreesPerMeter: 0.045 })
    .drive(500);
  const straightMeters = bent.fixes
    .slice(1)
    .reduce((sum, fix, at) => sum + distanceMeters(bent.fixes[at], fix), 0);
  expect(metersOf(bent.fixes)).toBeGreaterThan(straightMeters - 0.5);
  expect(metersOf(bent.fixes)).toBeLessThanOrEqual(3001);
});

test('fixes a minute apart count from one to the next', () => {
  const drive = new NoisyDrive({ ...townDrive, noiseMeters: 0, everySeconds: 60 }, 1);
  for (const heading of [0, 90, 0, 270, 180]) Object.assign(drive, { heading }).drive(600);
  expect(metersOf(drive.fixes)).toBeCloseTo(3000, -1);
});

test('a spell of fixes from the wrong side of town is not charged', () => {
  const { fixes } = new NoisyDrive(townDrive, 1).drive(3000);
  const misled = fixes.map((fix, at) =>
    at >= 50 && at < 60 ? { ...fix, ...movePoint(fix, 90, 8000) } : fix,
  );
  expect(metersOf(misled)).toBeGreaterThan(2800);
  expect(metersOf(misled)).toBeLessThan(3050);
});
