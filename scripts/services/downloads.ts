import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readdir, rename, rm, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { run } from './programs.js';

const dependencyPlugin = 'org.apache.maven.plugins:maven-dependency-plugin:3.8.1';

/** Three brokers that start together ask for the same jars. */
const jarFolders = new Map<string, Promise<string>>();

/** A folder with the `group:artifact:version` jars and all that they need. */
export function downloadJars(name: string, artifacts: readonly string[]): Promise<string> {
  const folder =
    jarFolders.get(name) ??
    cached(name, artifacts, async (dir) => {
      const pom = join(dir, 'pom.xml');
      await writeFile(pom, pomFor(artifacts));
      await maven('copy-dependencies', '-f', pom, '-DincludeScope=runtime', `-DoutputDirectory=${dir}`);
    });
  jarFolders.set(name, folder);
  return folder;
}

/** A folder with the contents of a `tar.gz` artifact. */
export function downloadArchive(name: string, artifact: string): Promise<string> {
  return cached(name, [artifact], async (dir) => {
    await maven('copy', `-Dartifact=${artifact}`, `-DoutputDirectory=${dir}`);
    const archive = await findFile(dir, /\.tar\.gz$/);
    await run('tar', ['-xzf', archive, '-C', dir]);
    await rm(archive);
  });
}

export async function findFile(dir: string, pattern: RegExp): Promise<string> {
  const name = (await readdir(dir)).find((file) => pattern.test(file));
  if (!name)
    throw new Error(`${dir} has no file like ${pattern.source}. Delete that folder to download it again.`);
  return join(dir, name);
}

/** The folder gets its name only once it is complete, so an interrupted download is never used. */
async function cached(
  name: string,
  artifacts: readonly string[],
  fill: (dir: string) => Promise<void>,
): Promise<string> {
  const cache = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'hailstream');
  const dir = join(
    cache,
    `${name}-${createHash('sha256').update(artifacts.join()).digest('hex').slice(0, 8)}`,
  );
  if (existsSync(dir)) return dir;
  console.error(`${name}: downloading to ${dir}`);
  await mkdir(cache, { recursive: true });
  const partial = await mkdtemp(`${dir}.partial-`);
  try {
    await fill(partial);
    await rename(partial, dir);
  } catch (error) {
    // Another process may have finished the same download first.
    if (!existsSync(dir)) throw error;
  } finally {
    await rm(partial, { recursive: true, force: true });
  }
  return dir;
}

async function maven(goal: string, ...args: string[]): Promise<void> {
  const invocation = ['--batch-mode', '--quiet', `${dependencyPlugin}:${goal}`, ...args];
  // Downloads run side by side, and Maven does not lock its local repository: a clash is worth one more try.
  await run('mvn', invocation, 'maven').catch(() => run('mvn', invocation, 'maven'));
}

function pomFor(artifacts: readonly string[]): string {
  const coordinates = (artifact: string): string => {
    const [group, id, version] = artifact.split(':');
    return `<groupId>${group}</groupId><artifactId>${id}</artifactId><version>${version}</version>`;
  };
  const dependencies = artifacts.map((artifact) => `<dependency>${coordinates(artifact)}</dependency>`);
  return `<project><modelVersion>4.0.0</modelVersion>${coordinates('hailstream:server:1')}
<dependencies>${dependencies.join('\n')}</dependencies></project>`;
}
