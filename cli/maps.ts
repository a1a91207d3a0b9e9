import { readFile, stat } from 'node:fs/promises';
import { MapError } from '../geo/streets/map-data.js';
import { decodeMap, maxMapBytes } from '../geo/streets/map-file.js';
import type { StreetMap } from '../geo/streets/street-map.js';
import { InputError } from '../schemas/input-error.js';

export interface MapFile {
  readonly bytes: Buffer;
  readonly map: StreetMap;
}

const maxMaps = 16;

/** Runs `work` on a file, whose name then begins any complaint about it. */
export async function blaming<T>(path: string, work: () => T | Promise<T>): Promise<T> {
  const found = await stat(path).catch(() => null);
  if (!found?.isFile()) throw new InputError(found ? `${path} is not a file.` : `There is no file ${path}.`);
  try {
    return await work();
  } catch (error) {
    throw error instanceof MapError ? new InputError(`${path} ${error.message}`) : error;
  }
}

export function readMapFile(path: string): Promise<MapFile> {
  return blaming(path, async () => {
    if ((await stat(path)).size > maxMapBytes)
      throw new MapError('is larger than a street map can be, 256 MiB.');
    const bytes = await readFile(path);
    return { bytes, map: decodeMap(bytes) };
  });
}

/** Reads what `--maps` names. `none` names no map. */
export async function readMapFiles(list: string | readonly string[] = []): Promise<MapFile[]> {
  const paths = (typeof list === 'string' ? list.split(',') : list).map((path) => path.trim());
  if (paths.join() === 'none') return [];
  if (paths.includes('')) throw new InputError('--maps has an empty name in it.');
  if (paths.length > maxMaps) throw new InputError(`--maps takes at most ${maxMaps} maps.`);
  const files = await Promise.all(paths.map(readMapFile));
  return [...new Map(files.map((file) => [file.map.digest, file])).values()];
}

export async function readMaps(list: string | undefined): Promise<StreetMap[]> {
  return (await readMapFiles(list)).map(({ map }) => map);
}
