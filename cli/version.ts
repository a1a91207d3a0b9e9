import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { extname } from 'node:path';
import { avroFiles } from '../schemas/avro-files.js';

export const { version } = createRequire(import.meta.url)('hailstream/package.json') as { version: string };

/** Between them these turn an inbox record into outputs. */
const decidingModules = ['../topologies/index', '../streams/processor', '../schemas/codec'];
const ownImport = /^(?:import|export) (?!type )(?:[^;'"]* from )?['"](\.[^'"]+)\.js['"];/gm;

/** The text of every file that can decide anything, by its URL, as it is run: compiled or not. */
export function decidingFiles(): Map<string, string> {
  const urlOf = (module: string, from: string): string => new URL(module + extname(from), from).href;
  const files = new Map(decidingModules.map((module) => [urlOf(module, import.meta.url), '']));
  for (const url of files.keys()) {
    const text = readFileSync(new URL(url), 'utf8');
    files.set(url, text);
    for (const [, module = ''] of text.matchAll(ownImport)) {
      if (!files.has(urlOf(module, url))) files.set(urlOf(module, url), '');
    }
  }
  return files;
}

/** The release, and a digest of the code that decides, so that replay can tell an edited rule from a fault. */
export function codeVersion(): string {
  // A schema's defaults and marks are rules too.
  const hash = createHash('sha256').update(JSON.stringify(avroFiles));
  // Tariff rules go by a market's clock.
  hash.update(process.versions.tz ?? '');
  for (const text of decidingFiles().values()) hash.update(text);
  return `${version}+${hash.digest('hex').slice(0, 8)}`;
}
