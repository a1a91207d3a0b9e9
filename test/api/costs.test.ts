// What one call can make the server do, in counted work.
import { cellToLatLng, gridDisk } from 'h3-js';
import { expect, test, vi } from 'vitest';
import { surgeCellOf, surgeCellsWithin } from '../../geo/cells.js';
import { MemoryLiveView } from '../../state/views/live/memory-live-view.js';
import { inQuery, newPlace, problem, signIn } from './callers.js';
import { sharedServer, startReplica } from './servers.js';

vi.mock('h3-js', { spy: true });

const server = sharedServer();

test('of 200,000 features, no more are looked at than are allowed', async () => {
  const rider = await signIn(server, 'rider');
  const body = { pickup: newPlace(), features: Array(200_000).fill('a') };
  const { test: matches } = RegExp.prototype;
  let checked = 0;
  RegExp.prototype.test = function (this: RegExp, text) {
    if (text === 'a' && this.source.startsWith('^[^')) checked++;
    return matches.call(this, text);
  };
  const answer = await rider.request(body).finally(() => (RegExp.prototype.test = matches));
  expect(answer).toMatchObject(problem(400, 'invalid-request', 'features must not have more than 32 items'));
  expect(checked).toBeGreaterThan(0);
  expect(checked).toBeLessThan(200);
});

test('surge at 100 km locates fewer cells than the circle holds, and no more than 50 km does by area', async () => {
  const operator = await signIn(server, 'operator');
  async function cellsLocated(near: string, radiusMeters: number) {
    vi.mocked(cellToLatLng).mockClear();
    expect((await operator.get(`/v1/surge?near=${near}&radiusMeters=${radiusMeters}`)).status).toBe(200);
    return vi.mocked(cellToLatLng).mock.calls.length;
  }
  const [narrow, wide] = [await cellsLocated('-20,30', 50_000), await cellsLocated('-20,40', 100_000)];
  expect(wide).toBeGreaterThan(0);
  expect(wide).toBeLessThan(Math.min(500, 4 * narrow));
  expect(await cellsLocated('-20,40', 100_000)).toBe(0);
});

test('surge lists just the cells that reach the circle, in order', async () => {
  const near = newPlace();
  const live = new MemoryLiveView();
  const reading = { version: 1, marketId: 'world', multiplier: 1.5, supply: 1, demand: 2, at: Date.now() };
  const fresh = { ...reading, type: 'SurgeEvent', id: '', expiresAt: Date.now() + 3_600_000 } as const;
  await live.apply(gridDisk(surgeCellOf(near), 15).map((cell) => ({ ...fresh, cell })));
  const operator = (await signIn(server, 'operator')).at(await startReplica(server, { live }));
  for (const radiusMeters of [0, 3000, 20_000]) {
    const { body } = await operator.get(`/v1/surge?near=${inQuery(near)}&radiusMeters=${radiusMeters}`);
    expect(body.items.map(({ cell }) => cell)).toEqual(surgeCellsWithin(near, radiusMeters));
  }
});
