// How far the meter is from the truth on made-up drives. It times nothing, so every run gives the same figures.
import { columns } from '../replay/text.js';
import { type DriveKind, metersOf, NoisyDrive, townDrive } from '../test/support/noisy-drives.js';

const intervalsSeconds = [1, 2, 4];
const seeds = Array.from({ length: 100 }, (_, seed) => seed);

function kindOf(seed: number, everySeconds: number, legMeters = townDrive.legMeters): DriveKind {
  return {
    ...townDrive,
    everySeconds,
    legMeters,
    shape: seed % 2 === 0 ? 'grid' : 'winding',
    metersPerSecond: 6 + (seed % 10),
    reports: (['place', 'accuracy', 'all'] as const)[seed % 3] ?? 'place',
  };
}

function driven(everySeconds: number, legMeters: number): string {
  const errors = seeds.map((seed) => {
    const { fixes, meters } = new NoisyDrive(kindOf(seed, everySeconds, legMeters), seed).roam(6000);
    return 100 * (metersOf(fixes) / meters - 1);
  });
  const mean = errors.reduce((sum, error) => sum + error) / errors.length;
  const worst = Math.max(...errors.map(Math.abs));
  return `${mean.toFixed(1)}%, ${errors.filter((error) => Math.abs(error) <= 3).length}, ${worst.toFixed(1)}%`;
}

function parked(everySeconds: number): string {
  const gains = seeds.map((seed) =>
    metersOf(new NoisyDrive(kindOf(seed, everySeconds), seed).stand(600).fixes),
  );
  return `${Math.max(...gains).toFixed(0)} m`;
}

const rows = [
  ['mean, within 3%, worst', ...intervalsSeconds.map((seconds) => `every ${seconds} s`)],
  ...[600, 300, 150].map((legMeters) => [
    `a turn in ${legMeters} m`,
    ...intervalsSeconds.map((seconds) => driven(seconds, legMeters)),
  ]),
  ['parked for 10 min, worst', ...intervalsSeconds.map(parked)],
];
console.log(columns(rows).join('\n'));
