import { describe, expect, test } from 'vitest';
import { distanceMeters, movePoint } from '../../geo/distance.js';
import { cityFor } from '../../replay/simulator/demand/cities.js';
import { generatedScenario } from '../../replay/simulator/demand/generated.js';
import { simulate, type SimulationOptions } from '../../replay/simulator/virtual/simulate.js';
import { openScratchStage } from '../../replay/simulator/virtual/stage.js';
import type { RequestOutcome } from '../../replay/simulator/world/riders.js';
import type { PlannedRequest, Scenario, Shift } from '../../replay/simulator/world/scenario.js';
import { parseSettings } from '../../schemas/settings-validation.js';

const startMs = Date.UTC(2030, 0, 1, 8);
const minuteMs = 60_000;
const depot = { lat: 40.758, lng: -73.9855 };
const north = (meters: number) => movePoint(depot, 0, meters);
const layout = { partitions: 2, shardResolution: 5 };

async function run(scenario: Scenario, more: Partial<SimulationOptions> = {}) {
  const outcomes: RequestOutcome[] = [];
  const onOutcome = (outcome: RequestOutcome) => outcomes.push(outcome);
  const result = await simulate({
    scenario,
    seed: '1',
    settings: parseSettings({}),
    ...layout,
    onOutcome,
    ...more,
  });
  return { ...result, outcomes, byId: Object.fromEntries(outcomes.map((each) => [each.request.id, each])) };
}

function scenarioOf(requests: Partial<PlannedRequest>[], shifts: Partial<Shift>[] = [{}]): Scenario {
  const request = { atMs: startMs, pickup: north(1000), dropoff: north(3000), durationSeconds: 400 };
  return {
    startMs,
    requests: requests.map((each, index) => ({ id: `r${index}`, ...request, ...each })),
    shifts: shifts.map((each, index) => ({ driverId: `d${index}`, place: depot, startMs, ...each })),
  };
}

function generated(
  drivers: number,
  requestsPerHour: number,
  minutes: number,
  seed = '1',
  settings = parseSettings({}),
) {
  const endMs = startMs + minutes * minuteMs;
  return generatedScenario({ city: cityFor(settings), seed, drivers, requestsPerHour, startMs, endMs });
}

describe('the default world', () => {
  test('a car drives 1.3 times the distance at 18 km/h, takes the recorded time, and waits there', async () => {
    const second = { atMs: startMs + 30 * minuteMs, pickup: north(3500) };
    const { byId, report } = await run(scenarioOf([{}, second]));
    expect(byId.r0).toMatchObject({ pickedUpAtMs: startMs + 260_000, droppedOffAtMs: startMs + 660_000 });
    expect(byId.r1?.pickedUpAtMs).toBe(second.atMs + 130_000);
    expect(report).toMatchObject({ requested: 2, completed: 2, meanWaitSeconds: 195, p90WaitSeconds: 260 });
  });

  test('a week with no ride is skipped, and the car is found at once after it', async () => {
    const atMs = startMs + 7 * 24 * 60 * minuteMs;
    const { byId, activeMs } = await run(scenarioOf([{}, { atMs }]));
    expect(byId.r1).toMatchObject({ status: 'completed', matchedAtMs: atMs });
    expect(activeMs).toBeLessThan(30 * minuteMs);
  });

  test('a request ends without a driver when no car is in reach, and is refused outside every market', async () => {
    const ring = [
      [-75, 40],
      [-73, 40],
      [-73, 42],
      [-75, 42],
      [-75, 40],
    ];
    const settings = parseSettings({
      markets: [{ id: 'nyc', area: { type: 'Polygon', coordinates: [ring] } }],
    });
    const { report } = await run(scenarioOf([{ pickup: north(9000) }, { pickup: { lat: 51.5, lng: 0 } }]), {
      settings,
    });
    expect(report).toMatchObject({ requested: 2, noDriver: 1, refused: 1, meanWaitSeconds: null });
  });
});

describe('recorded requests and shifts', () => {
  test('a request gets the car that suits it, not the nearest', async () => {
    const van = { place: north(-1000), vehicle: { class: 'van', seats: 7, features: ['ramp'] } };
    const { byId } = await run(scenarioOf([{ seats: 6, features: ['ramp'] }], [{}, van]));
    expect(byId.r0?.ride?.driverId).toBe('d1');
  });

  test('a booking is picked up at its time, which its wait runs from', async () => {
    const pickupAtMs = startMs + 120 * minuteMs;
    const { byId, report, activeMs } = await run(scenarioOf([{ pickupAtMs }]));
    expect(byId.r0).toMatchObject({ matchedAtMs: pickupAtMs - 10 * minuteMs, pickedUpAtMs: pickupAtMs });
    expect(report.meanWaitSeconds).toBe(0);
    expect(activeMs).toBeLessThan(30 * minuteMs);
  });

  test('a driver finishes the ride that a shift ends in, and serves nobody until the next shift', async () => {
    const laterMs = startMs + 60 * minuteMs;
    const shifts = [{ endMs: startMs + minuteMs }, { driverId: 'd0', startMs: laterMs, place: north(1000) }];
    const { outcomes, byId } = await run(
      scenarioOf([{}, { atMs: startMs + 30 * minuteMs }, { atMs: laterMs + 1000 }], shifts),
    );
    expect(outcomes.map(({ status }) => status)).toEqual(['completed', 'no_driver', 'completed']);
    expect(byId.r2?.pickedUpAtMs).toBe(laterMs + 1000);
  });
});

describe('generated demand', () => {
  const behaviour = {
    declineRate: 0.2,
    ignoreRate: 0.1,
    answerDelaySeconds: 3,
    boardingDelaySeconds: 20,
    riderCancelRate: 0.15,
    driverCancelRate: 0.15,
    gpsNoiseMeters: 10,
  };

  test('imperfect people end every ride, no car carries two, and the seed alone decides the run', async () => {
    const first = await run(generated(20, 200, 15), { behaviour });
    const { requested, completed, noDriver, cancelled, declinedOffers, expiredOffers } = first.report;
    expect(Math.min(completed, noDriver, cancelled, declinedOffers, expiredOffers)).toBeGreaterThan(0);
    expect(completed + noDriver + cancelled).toBe(requested);
    const freeAtMs = new Map<unknown, number>();
    for (const { ride, matchedAtMs, droppedOffAtMs } of first.outcomes.filter(
      ({ status }) => status === 'completed',
    )) {
      expect(matchedAtMs).toBeGreaterThanOrEqual(freeAtMs.get(ride?.driverId) ?? 0);
      freeAtMs.set(ride?.driverId, droppedOffAtMs ?? Infinity);
    }
    expect(await run(generated(20, 200, 15), { behaviour })).toEqual(first);
    expect((await run(generated(20, 200, 15), { behaviour, seed: '2' })).outcomes).not.toEqual(
      first.outcomes,
    );
  });

  test('leaving out the heartbeats that bear on no match changes no ride', async () => {
    const settings = parseSettings({ surge: { sensitivity: 2 }, tariffs: { standard: { useMeter: true } } });
    const openStage = (now: () => number) => openScratchStage(settings, layout, now);
    const whole = await run(generated(6, 8, 240), { settings, openStage });
    const spared = await run(generated(6, 8, 240), { settings });
    expect(spared.activeMs).toBeLessThan(whole.activeMs);
    expect(spared.outcomes).toEqual(whole.outcomes);
  });

  test('partitions do not change who is served when cars are plenty', async () => {
    const drivers = async (partitions: number) =>
      (await run(generated(40, 100, 10), { partitions })).outcomes.map(({ request, ride }) => [
        request.id,
        ride?.driverId,
      ]);
    expect(await drivers(12)).toEqual(await drivers(1));
  });

  test('it moves to the first market when none covers Manhattan', () => {
    const ring = [
      [2.2, 48.8],
      [2.5, 48.8],
      [2.5, 48.9],
      [2.2, 48.9],
      [2.2, 48.8],
    ];
    const settings = parseSettings({
      markets: [{ id: 'paris', area: { type: 'Polygon', coordinates: [ring] } }],
    });
    const requests = [...generated(1, 600, 10, '1', settings).requests];
    expect(requests.length).toBeGreaterThan(70);
    for (const { pickup } of requests)
      expect(distanceMeters(pickup, { lat: 48.85, lng: 2.35 })).toBeLessThan(15_000);
  });
});

describe('looking ahead', () => {
  test('empty driving is counted as far as it went', async () => {
    const { report } = await run(scenarioOf([{}, { atMs: startMs + 20 * minuteMs }]));
    expect(report).toMatchObject({ completed: 2, chained: 0, emptyMetersPerRide: (1.3 * (1000 + 2000)) / 2 });
  });

  test('a car takes its next rider before the drop-off, and fetches them after it', async () => {
    const second = { atMs: startMs + 580_000, pickup: north(3100) };
    const scenario = scenarioOf([{}, second]);
    expect((await run(scenario)).report).toMatchObject({ completed: 1, noDriver: 1 });
    const { report, byId } = await run(scenario, {
      settings: parseSettings({ matching: { nextRideSeconds: 120 } }),
    });
    expect(report).toMatchObject({ completed: 2, chained: 1 });
    expect(byId.r1.pickedUpAtMs - byId.r0.droppedOffAtMs).toBeCloseTo(26_000, -2);
  });

  test('cars that follow suggestions come back for the riders, also through a lull, and those that ignore them do not', async () => {
    const rules = { matching: { maxPickupMeters: 1500 } };
    const requests = Array.from({ length: 12 }, (_, at) => ({
      atMs: startMs + 4 * at * minuteMs,
      durationSeconds: 60,
    }));
    const scenario = scenarioOf(requests, [{}, {}, {}, {}]);
    const settings = parseSettings({ ...rules, repositioning: { enabled: true } });
    const plain = (await run(scenario, { settings: parseSettings(rules) })).report;
    expect((await run(scenario, { settings })).report.completed).toBeGreaterThan(plain.completed + 3);
    expect((await run(scenario, { settings, behaviour: { followRate: 0 } })).report).toEqual(plain);
  });
});
