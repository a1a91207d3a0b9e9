import { existsSync, readdirSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

function libfaketime() {
  const paths = readdirSync('/usr/lib').map((name) => `/usr/lib/${name}/faketime/libfaketimeMT.so.1`);
  const found = paths.find(existsSync);
  if (!found) throw new Error('This test needs libfaketime. Install it with: .ci/install-faketime');
  return found;
}

/** A wall clock that a test can set, for the processes that are given `env`. Their monotonic clock stays true. */
export function fakeWall(folder: string, { isCached = false } = {}) {
  const file = join(folder, 'faketime');
  const set = (aheadSeconds: number) => {
    writeFileSync(`${file}.new`, `${aheadSeconds < 0 ? '' : '+'}${aheadSeconds}\n`);
    renameSync(`${file}.new`, file);
  };
  set(0);
  const env = {
    LD_PRELOAD: libfaketime(),
    FAKETIME_TIMESTAMP_FILE: file,
    // A JVM asks the time too often to read the file each time, and spins with the fix for waits.
    ...(isCached
      ? { FAKETIME_CACHE_DURATION: '1', FAKETIME_FORCE_MONOTONIC_FIX: '0' }
      : { FAKETIME_NO_CACHE: '1' }),
    FAKETIME_DONT_FAKE_MONOTONIC: '1',
  };
  return { env, set };
}
