import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { Build, buildsFolder, thisCode } from './releases.js';

/** A compiled file, and a text in it to replace everywhere. */
export type Edit = readonly [file: string, from: string | RegExp, to: string];

/** A copy of this code with the edits, for one test. It lies in the project, to find the same packages. */
export function editedBuild(...edits: Edit[]): Build {
  mkdirSync(buildsFolder, { recursive: true });
  const folder = mkdtempSync(join(buildsFolder, 'edited-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const name of ['dist', 'package.json'])
    cpSync(join(thisCode.folder, name), join(folder, name), { recursive: true });
  for (const [file, from, to] of edits) {
    const path = join(folder, 'dist', file);
    const text = readFileSync(path, 'utf8');
    if (text.replaceAll(from, to) === text) throw new Error(`${file} no longer holds ${from}.`);
    writeFileSync(path, text.replaceAll(from, to));
  }
  return new Build(folder);
}

/** Each would pass every test that starts from an empty folder. */
export const storedDataBreaks = {
  'a store is renamed': [['streams/task-state.js', '`${name}/`', '`${name}/2/`']],
  'the fingerprint has another form': [['api/routes/requests.js', "'sha256'", "'sha512'"]],
  'history is keyed another way': [['state/views/history/level-history-view.js', '`event/', '`events/']],
} satisfies Record<string, Edit[]>;

export const surfaceBreaks: Edit[] = [
  ['api/routes/offers.js', '/expire', '/end'],
  ['cli/commands/tail.js', '--from-start', '--from-beginning'],
  ['cli/metrics/dispatch.js', 'request_to_match', 'time_to_match'],
  ['api/client/operator.d.ts', 'listSurge', 'listSurges'],
];
