// This code writes a log, and copies of it with one change each read that log back.
import { beforeAll, expect, test } from 'vitest';
import { scratchPaths } from '../contracts/scratch.js';
import { runCli } from '../support/cli.js';
import { type Edit, editedBuild } from './planted-breaks.js';
import { type Build, thisCode } from './releases.js';
import { Site } from './site.js';

const site = new Site(scratchPaths()());
let rideId: string;

beforeAll(async () => {
  const city = ['--drivers', '20', '--hours', '0.4', '--data-dir', site.path('data')];
  await site.run(thisCode, 'simulate', ...city);
  const events = await site.run(thisCode, 'tail', 'ride.events', '--from-start');
  rideId = /"id":"(\d+-\w+)\.\d+"[^\n]*"cause":"completed"/.exec(events)?.[1] as string;
});

async function verdictOf(build: Build) {
  const { code, stdout } = await runCli(['replay', 'verify', '--json'], site.env, build.program);
  return { code, ...JSON.parse(stdout) };
}

const slowerPickups: Edit = ['geo/travel.js', 'detourFactor * 3.6', 'detourFactor * 7.2'];

test.each<[string, Edit]>([
  ['geo', slowerPickups],
  ['schemas', ['schemas/matching-settings.js', '(1 + sensitivity', '(2 + sensitivity']],
  ['streams', ['streams/processor.js', 'slice(0, 20)', 'slice(0, 19)']],
])('a changed rule in %s is put down to the change, and the stretch is still audited', async (_, edit) => {
  const verdict = await verdictOf(editedBuild(edit));
  expect(verdict).toMatchObject({ code: 1, faults: 0, violations: 0 });
  expect(verdict.divergences).toBeGreaterThan(0);
  expect(verdict.stretches).toMatchObject([{ records: verdict.records, divergences: verdict.divergences }]);
  expect(verdict.stretches[0].codeVersion).not.toBe(verdict.codeVersion);
});

test('a field that was merely added is no divergence, even where the new code fills it in', async () => {
  const field = { name: 'seenBy', type: 'string', default: '', doc: 'New.', personal: false, offered: true };
  const grown = editedBuild(
    ['schemas/avro/common/Ride.avsc', '"fields": [', `"fields": [${JSON.stringify(field)},`],
    ['topologies/rides/transitions.js', '...change, version', "...change, seenBy: 'new code', version"],
  );
  const verdict = await verdictOf(grown);
  expect(verdict).toMatchObject({ code: 0, divergences: 0 });
  expect(verdict.snapshots).toBeGreaterThan(10);
  expect(verdict.recordedCodeVersions).not.toContain(verdict.codeVersion);
});

test('a story gives the recorded estimate, and says which figures other code recomputed', async () => {
  const storyBy = async (build: Build) =>
    JSON.parse(await site.run(build, 'replay', 'ride', rideId, '--json'));
  const slower = editedBuild(slowerPickups);
  const [recorded, recomputed] = [await storyBy(thisCode), await storyBy(slower)];
  const estimateIn = ({ summary }) =>
    /got the job from .* with an estimate of [^.]*(\.\d)? s/.exec(summary.join())?.[0];
  expect(estimateIn(recomputed)).toBe(estimateIn(recorded) ?? expect.fail('No estimate.'));
  expect([recorded.notes, recorded.rounds.at(-1).recomputedFrom]).toEqual([[], null]);
  expect(recomputed.rounds.at(-1).recorded).toEqual(recorded.rounds.at(-1).recorded);
  expect(recomputed.notes.join()).toMatch(/were recomputed by .* and replay makes it/);
  for (const format of [[], ['--html']]) {
    const text = await site.run(slower, 'replay', 'ride', rideId, ...format);
    expect(text).toMatch(/the figures below are recomputed\. Recorded: car-\d+ chosen/);
  }
  const state = await site.run(slower, 'replay', 'state', '--at', recorded.ride.matchedAt);
  expect(state).toContain('were recomputed by');
});
