import { copyFile, link, mkdir, open, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { ClassicLevel } from 'classic-level';
import type { Inspection } from './inspect.js';
import { patchTable } from './patch.js';

const entriesPerBatch = 1000;
const binary = { keyEncoding: 'buffer', valueEncoding: 'buffer' } as const;

async function copySoundFiles(from: string, to: string, { sound }: Inspection): Promise<void> {
  await mkdir(to, { recursive: true, mode: 0o700 });
  // A table is never written again, so a link to it is as good as a copy and takes no room.
  for (const name of sound.tables)
    await link(join(from, name), join(to, name)).catch(() => copyFile(join(from, name), join(to, name)));
  for (const name of sound.patchable) {
    const table = await readFile(join(from, name));
    if (!patchTable(table))
      throw new Error(`${join(from, name)} reads differently each time. The disk is failing.`);
    await writeFile(join(to, name), table);
  }
  for (const [name, bytes] of sound.journals)
    await writeFile(join(to, name), (await readFile(join(from, name))).subarray(0, bytes));
  if (sound.manifest === null) return;
  await copyFile(join(from, sound.manifest), join(to, sound.manifest));
  await writeFile(join(to, 'CURRENT'), `${sound.manifest}\n`);
}

/** After a repair, a lookup can find an old value in a newer file. A scan cannot, so the result is copied by one. */
async function repairInto(loose: string, to: string): Promise<void> {
  await ClassicLevel.repair(loose);
  const source = new ClassicLevel<Buffer, Buffer>(loose, binary);
  const target = new ClassicLevel<Buffer, Buffer>(to, binary);
  try {
    const iterator = source.iterator({ highWaterMarkBytes: 4 << 20 });
    for (let entries; (entries = await iterator.nextv(entriesPerBatch)).length > 0;)
      await target.batch(entries.map(([key, value]) => ({ type: 'put', key, value })));
  } finally {
    await Promise.all([source.close(), target.close()]);
  }
}

/** Makes a whole database at `to` of what is sound in `from`, which is left as it is. */
export async function salvageLevel(from: string, to: string, inspection: Inspection): Promise<void> {
  const { sound, loss } = inspection;
  const loose = `${to}.loose`;
  for (const path of [to, loose]) await rm(path, { recursive: true, force: true });
  await mkdir(to, { recursive: true, mode: 0o700 });
  if (sound.manifest !== null && loss.kind !== 'holes') await copySoundFiles(from, to, inspection);
  else if (sound.tables.length + sound.patchable.length + sound.journals.size > 0) {
    await copySoundFiles(from, loose, inspection);
    await repairInto(loose, to);
    await rm(loose, { recursive: true });
  }
  // Opening puts the journals into a synced table, and begins a new one.
  const level = new ClassicLevel(to);
  await level.open();
  await level.close();
  for (const name of await readdir(to)) {
    const file = await open(join(to, name), 'r+');
    await file.sync().finally(() => file.close());
  }
}
