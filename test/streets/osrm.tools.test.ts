import { expect, onTestFinished, test } from 'vitest';
import { osmFile } from '../../geo/streets/build/osm-file.js';
import { StreetTravel } from '../../geo/streets/street-travel.js';
import { Town } from '../../replay/simulator/demand/town-plan.js';
import { Random } from '../../replay/simulator/random.js';
import { defaultMatching } from '../../schemas/matching-settings.js';
import { lossesAgainst } from '../support/against-osrm.js';
import { writeOsmFile } from '../support/osm-files.js';
import { startOsrm } from '../support/osrm.js';
import { scratchFiles } from '../support/scratch-files.js';
import { mapFrom } from '../support/street-maps.js';

const file = scratchFiles();

test("the matcher wins back nearly all that the straight line loses against OSRM's times", async () => {
  const town = new Town({ center: { lat: 41.15, lng: -8.61 }, avenues: 24, streets: 40, headingDegrees: 15 });
  const path = await writeOsmFile(`${file('')}.osm.pbf`, town.source);
  const { map } = await mapFrom(osmFile(path, () => undefined));
  const osrm = await startOsrm(path);
  onTestFinished(osrm.stop);
  const random = new Random('town', 'places');
  const somewhere = () => {
    const link = random.below(map.linkCount);
    return map.pointAt(link, random.below(map.linkDecimeters[link] ?? 0));
  };
  const places = (length: number) => Array.from({ length }, somewhere);
  const trials = Array.from({ length: 6 }, () => ({ cars: places(100), riders: places(100) }));

  const [exact, noisy] = await lossesAgainst(osrm, map, trials, [0, 10]);
  expect(exact?.straightSeconds).toBeGreaterThan(15);
  expect(exact?.wonBack).toBeGreaterThan(0.9);
  expect(noisy?.wonBack).toBeGreaterThan(0.8);

  const [rider, cars] = [somewhere(), places(100)];
  const travel = new StreetTravel(map, defaultMatching);
  const errors = (await osrm.secondsTo(rider, cars)).map((seconds, at) =>
    Math.abs(travel.time(cars[at] ?? rider, rider).seconds / seconds - 1),
  );
  expect(errors.sort((a, b) => a - b)[90]).toBeLessThan(0.1);
});
