import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, expect, test } from 'vitest';
import { unusedSet } from '../../test/support/cluster.js';
import { run } from './programs.js';
import { loopback, portOf } from './service.js';

const set = await unusedSet();
const port = String(portOf(set, 'redis'));
const pidFile = join(set.dir, 'redis', 'pid');

function services(command: string, env: Record<string, string> = {}) {
  const args = ['--import', 'tsx', fileURLToPath(new URL('main.ts', import.meta.url)), ...command.split(' ')];
  const where = { HAILSTREAM_SERVICES_DIR: set.dir, HAILSTREAM_SERVICES_PORT_OFFSET: String(set.portOffset) };
  return new Promise((resolve) =>
    execFile(process.execPath, args, { env: { ...process.env, ...where, ...env } }, (error, stdout, stderr) =>
      resolve(`${error?.code ?? 0} ${stdout}${stderr}`.trim()),
    ),
  );
}

const redis = async (...args: string[]) =>
  (await run('redis-cli', ['-h', loopback, '-p', port, ...args])).trim();

afterAll(async () => {
  await services('down redis');
  await rm(set.dir, { recursive: true });
});

test('up starts a server once, kill keeps its data and down deletes it', async () => {
  expect(await services('up redis')).toBe(`0 redis: ready at redis://${loopback}:${port}`);
  const pid = await readFile(pidFile, 'utf8');
  await services('up redis');
  expect(await readFile(pidFile, 'utf8')).toBe(pid);
  await redis('set', 'ride', 'kept');
  expect(await services('kill redis')).toBe('0 redis: killed');
  await services('start redis');
  expect(await redis('get', 'ride')).toBe('kept');
  await services('down redis');
  expect(existsSync(join(set.dir, 'redis'))).toBe(false);
  await expect(redis('ping')).rejects.toThrow('Connection refused');
});

test('a recorded process id that now belongs to another program does not count', async () => {
  await mkdir(join(set.dir, 'redis'), { recursive: true });
  await writeFile(pidFile, String(process.pid));
  const status = await services('status redis');
  await rm(pidFile);
  expect(status).toBe('0 redis: not running');
});

test('env gives the four addresses', async () => {
  expect(String(await services('env')).match(/(?<=export HAILSTREAM_)\w+/g)).toEqual([
    'KAFKA',
    'SCHEMA_REGISTRY',
    'REDIS',
    'CASSANDRA',
  ]);
});

test('three brokers are named apart or together, and a set remembers that it has them', async () => {
  const three = { HAILSTREAM_SERVICES_BROKERS: '3' };
  expect(await services('env kafka', three)).toMatch(/^0 export HAILSTREAM_KAFKA=[\d.:]+,[\d.:]+,[\d.:]+$/);
  expect(await services('status kafka-2')).toMatch(/^2 Usage/);
  await mkdir(join(set.dir, 'kafka-2'));
  expect(await services('status kafka-2')).toBe('0 kafka-2: not running');
  expect(await services('up', { HAILSTREAM_SERVICES_BROKERS: '1' })).toMatch(/^2 .*was made with 3/);
  expect(String(await services('down kafka')).match(/removed/g)).toHaveLength(3);
  expect(await services('up', { HAILSTREAM_SERVICES_BROKERS: '2' })).toMatch(/^2 .*must be 1 or 3/);
});

test('what is missing or wrong is named', async () => {
  expect(await services('up redis', { PATH: set.dir })).toMatch(/^1 .*apt-get install redis-server/);
  expect(await services('up postgres')).toMatch(/^2 Usage/);
  expect(await services('env', { HAILSTREAM_SERVICES_PORT_OFFSET: '7' })).toMatch(/^2 .*multiple of 10/);
});
