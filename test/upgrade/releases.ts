import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import type * as Sdk from '../../api/client/index.js';

/** One line for each release. Every upgrade test runs from each of them. */
export const releases = [{ name: 'format 1', commit: 'acd2b52' }];

/** A compiled tree: a release, this code, or a copy of it with a planted break. */
export class Build {
  constructor(readonly folder: string) {}

  get program(): string {
    return join(this.folder, 'dist/cli/main.js');
  }

  import<Module>(path: string): Promise<Module> {
    return import(/* @vite-ignore */ pathToFileURL(join(this.folder, 'dist', path)).href);
  }

  sdk(): Promise<typeof Sdk> {
    return this.import('api/client/index.js');
  }
}

const root = fileURLToPath(new URL('../..', import.meta.url));
export const buildsFolder = join(root, '.releases');

/** As `npm run build` last left it. */
export const thisCode = new Build(root);

/** Gives what the program printed, and throws that if it fails. */
export function run(cwd: string, program: string, ...args: string[]): string {
  const { status, stdout, stderr, error } = spawnSync(program, args, { cwd, encoding: 'utf8' });
  if (status !== 0)
    throw new Error(`${program} ${args.join(' ')} failed:\n${stdout}${stderr}`, { cause: error });
  return stdout;
}

/** Builds the commit with the dependencies that it had, once. */
export function buildRelease(commit: string): Build {
  const folder = join(buildsFolder, commit);
  const finished = join(folder, 'built');
  if (existsSync(finished)) return new Build(folder);
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  try {
    run(root, 'git', 'archive', '--output', join(folder, 'source.tar'), commit);
  } catch (cause) {
    throw new Error(`This clone lacks the release ${commit}. Run \`git fetch --unshallow\`.`, { cause });
  }
  run(folder, 'tar', '-xf', 'source.tar');
  run(folder, 'npm', 'ci', '--ignore-scripts', '--no-audit', '--no-fund');
  run(folder, 'npm', 'run', 'build');
  mkdirSync(finished);
  return new Build(folder);
}
