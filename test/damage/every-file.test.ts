import { statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { scratchPaths } from '../contracts/scratch.js';
import { eventually } from '../delivery/rig.js';
import { testSecret } from '../support/embedded.js';
import { ageFolder, rideIdsIn } from './aged-folder.js';
import { allWith, cancelAll, listed } from './bookings.js';
import { contentsOf, filesUnder, harms } from './harms.js';

const { original, bookings, ended, receiver, start, copy } = await ageFolder(scratchPaths(), 2);
afterAll(receiver.close);

const files = filesUnder(original);
const isDiary = (file: string) => /\/LOG(\.old)?$/.test(file);
// LevelDB never reads its diaries, which are a quarter of the files, so they take their turn together.
const turns = [...files.filter((file) => !isDiary(file)).map((file) => [file]), files.filter(isDiary)];
const cases = turns.flatMap(([file = '', ...others]) =>
  (['cut', 'flipped', 'removed'] as const)
    .filter((harm) => harm === 'removed' || statSync(join(original, file)).size > 0)
    .map((harm) => ({ file, others, harm })),
);

/** What nothing can rebuild. Damage to any other file must not stop a start. */
const irreplaceable = /^((log|history)\/(CURRENT|MANIFEST-\d+|\d+\.\w+)|schemas\.json)$/;

test('the folder has tables and journals of every kind of database', () => {
  for (const folder of ['log', 'history', 'tasks/0/rides-0', 'delivery/.*/billing'])
    for (const type of ['ldb', 'log'])
      expect(files).toContainEqual(expect.stringMatching(`^${folder}/\\d+\\.${type}$`));
});

test.each(cases)(
  'with $file $harm, nothing is lost or the start is refused',
  async ({ file, others, harm }) => {
    const dataDir = copy();
    for (const each of [file, ...others]) harms[harm](join(dataDir, each));
    if (irreplaceable.test(file) || (file === 'jwt-secret' && harm === 'cut')) {
      const before = contentsOf(dataDir);
      await expect(start(dataDir).then((server) => server.stop())).rejects.toThrow(basename(file));
      return expect(contentsOf(dataDir)).toEqual(before);
    }

    receiver.calls.length = 0;
    let server = await start(dataDir);
    try {
      if (file === 'jwt-secret') {
        expect(server.logs.join()).toContain('jwt-secret is not the one that the last start had');
        await server.stop();
        server = await start(dataDir, { auth: { jwtSecret: testSecret } });
      }
      const rides = { ...allWith(bookings, 'scheduled'), ...allWith(ended, 'cancelled') };
      expect(await listed(server.url)).toEqual(rides);
      await eventually(() => expect(rideIdsIn(receiver.calls)).toEqual(new Set(Object.keys(rides))));
      expect(await cancelAll(server.url, bookings)).toEqual(bookings.map(() => 200));
    } finally {
      await server.stop();
    }
  },
);
