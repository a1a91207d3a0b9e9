import { beforeAll, expect, test, vi } from 'vitest';
import { scratchPaths } from '../contracts/scratch.js';
import { hailstream } from './run-command.js';

// Stands for Ctrl-C, which a test in this process cannot send.
const signal = vi.hoisted(() => ({ until: (): Promise<void> => new Promise(() => {}) }));
vi.mock('../../cli/signals.js', () => ({ untilSignalled: () => signal.until() }));

const dataDir = scratchPaths()();
let all: { time: string; partition: number; offset: number }[];

async function tail(...flags: string[]): Promise<typeof all> {
  const { text } = await hailstream('tail', 'ride.events', '--data-dir', dataDir, ...flags);
  return text.split('\n').flatMap((line) => (line ? JSON.parse(line) : []));
}

beforeAll(async () => {
  await hailstream(
    'simulate',
    '--drivers',
    '4',
    '--hours',
    '0.05',
    '--requests-per-hour',
    '300',
    '--data-dir',
    dataDir,
  );
  all = await tail('--from-start');
  expect(all.length).toBeGreaterThan(20);
});

test('tail prints from --from, which is included, to --to, which is not, and either works alone', async () => {
  const [from, to] = [all[5].time, all[17].time];
  expect(await tail('--from', from, '--to', to)).toEqual(all.filter(({ time }) => time >= from && time < to));
  expect(await tail('--from', from)).toEqual(all.filter(({ time }) => time >= from));
  expect(await tail('--to', to)).toEqual(all.filter(({ time }) => time < to));
  expect(await tail('--from-start', '--to', to)).toEqual(await tail('--to', to));
  expect(await tail('--from', '2100-01-01')).toEqual([]);
  expect(await tail()).toEqual(all.slice(-10));
});

test('--follow begins at --from', async () => {
  const wanted = all.filter(({ time }) => time >= all[17].time);
  signal.until = () =>
    vi.waitFor(() => expect(process.stdout.write).toHaveBeenCalledTimes(wanted.length), 20_000);
  expect(new Set(await tail('--from', all[17].time, '--follow'))).toEqual(new Set(wanted));
});

test.each([
  [['--from', '2026-01-01', '--to', '2026-01-01'], '--from must be earlier than --to'],
  [['--to', 'noon'], '--to must be a time'],
  [['--from', '2026-01-01', '--from-start'], 'both say where to begin'],
  [['--to', '2026-01-01', '--follow'], '--follow goes on until interrupted'],
])('tail refuses %j', async (flags, message) => {
  await expect(tail(...flags)).rejects.toThrow(message);
});
