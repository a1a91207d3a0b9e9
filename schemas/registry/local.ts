import { createHash } from 'node:crypto';
import { mkdir, open, readFile, rename } from 'node:fs/promises';
import { dirname } from 'node:path';
import type { SchemaRegistry } from './registry.js';

const formatVersion = 1;

/** Ids count from 1 in order of registration. */
export class MemoryRegistry implements SchemaRegistry {
  constructor(protected schemas: string[] = []) {}

  async register(_subject: string, schema: string): Promise<number> {
    if (!this.schemas.includes(schema)) this.schemas.push(schema);
    return this.schemas.indexOf(schema) + 1;
  }

  async fetch(id: number): Promise<string | null> {
    return this.schemas[id - 1] ?? null;
  }
}

export class DamagedRegistryError extends Error {
  override readonly name = 'DamagedRegistryError';
}

interface StoredRegistry {
  readonly formatVersion: number;
  readonly schemas: string[];
  /** Missing if the first release wrote the file. */
  readonly sha256?: string;
}

const digestOf = (schemas: string[]): string =>
  createHash('sha256').update(JSON.stringify(schemas)).digest('hex');

/** The log's records cannot be read without the file, so it has a twin. */
export const spareOf = (path: string): string => `${path}.spare`;

async function textOf(path: string): Promise<string | null> {
  try {
    return await readFile(path, 'utf8');
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).code === 'ENOENT') return null;
    throw new Error(`${path} cannot be read: ${(cause as Error).message}`, { cause });
  }
}

/** Null if it is damaged. */
function parseRegistry(text: string): StoredRegistry | null {
  try {
    const stored = JSON.parse(text) as StoredRegistry;
    if (stored.formatVersion > formatVersion) return stored;
    for (const schema of stored.schemas) JSON.parse(schema);
    const digest = digestOf(stored.schemas);
    return stored.formatVersion === formatVersion && (stored.sha256 ?? digest) === digest ? stored : null;
  } catch {
    return null;
  }
}

async function replaceFile(path: string, text: string): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  const draft = await open(`${path}.new`, 'w');
  await draft.writeFile(text);
  await draft.sync().finally(() => draft.close());
  await rename(`${path}.new`, path);
  if (process.platform === 'win32') return;
  const folder = await open(dirname(path), 'r');
  await folder.sync().finally(() => folder.close());
}

/** Keeps embedded data's schema ids in one file beside it. */
export class FileRegistry extends MemoryRegistry {
  private constructor(
    private readonly path: string,
    schemas: string[],
  ) {
    super(schemas);
  }

  static async open(path: string): Promise<FileRegistry> {
    const text = await textOf(path);
    if (text === null) return new FileRegistry(path, []);
    const stored = parseRegistry(text);
    if (!stored)
      throw new DamagedRegistryError(`${path} is damaged. Restore it from a backup: the log needs it.`);
    if (stored.formatVersion !== formatVersion) {
      throw new Error(`${path} has format ${stored.formatVersion}, which needs a newer release.`);
    }
    return new FileRegistry(path, stored.schemas);
  }

  /** Call it before writing any record with a new id, and only while holding the log's lock. */
  async save(): Promise<void> {
    const { path, schemas } = this;
    const text = JSON.stringify({
      formatVersion,
      schemas,
      sha256: digestOf(schemas),
    } satisfies StoredRegistry);
    for (const each of [path, spareOf(path)])
      if ((await textOf(each)) !== text) await replaceFile(each, text);
  }
}
