import { access, constants, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import type { Command } from 'commander';
import { DriveSample } from '../../api/quotes/eta/train.js';
import { buildMap } from '../../geo/streets/build/build-map.js';
import { fitSpeeds, maxFittedTrips, type RecordedDrive } from '../../geo/streets/build/fit-speeds.js';
import { osmFile } from '../../geo/streets/build/osm-file.js';
import { MapError, type MapData } from '../../geo/streets/map-data.js';
import { decodeMap, encodeMap, mapFormat, maxMapBytes } from '../../geo/streets/map-file.js';
import { mapCovering } from '../../geo/streets/street-travel.js';
import { StreetMap } from '../../geo/streets/street-map.js';
import { readTrips } from '../../replay/simulator/trips/read-trips.js';
import { describeSkipped } from '../../replay/simulator/trips/trip.js';
import { InputError } from '../../schemas/input-error.js';
import { blaming, type MapFile, readMapFile } from '../maps.js';
import { printJson, printText, startProgress } from '../output.js';
import { addTripOptions, tripFileOptions, type TripFlags } from '../trip-options.js';

interface BuildFlags extends TripFlags {
  readonly out: string;
  readonly trips?: string;
  readonly json?: boolean;
}

export function addMapCommand(program: Command): void {
  const map = program.command('map').description('street maps, for matching and quoting by road');
  addTripOptions(
    map
      .command('build <file>')
      .description('build a street map from an OpenStreetMap extract, an .osm.pbf file')
      .requiredOption('--out <map>', 'the file to write')
      .option('--trips <file>', 'recorded trips, as CSV or gzip, whose durations the speeds are fitted to'),
  )
    .option('--json', 'describe the map as JSON')
    .action(build);
  map
    .command('info <map>')
    .description("show a map's digest, bounds, size and attribution")
    .option('--json', 'describe the map as JSON')
    .action(async (path: string, { json }: { json?: boolean }) => describe(await readMapFile(path), json));
}

async function build(path: string, flags: BuildFlags): Promise<void> {
  await checkOutput(flags.out, [path, flags.trips]);
  const progress = startProgress('Reading');
  const source = osmFile(path, (wanted, share) =>
    progress.update(((wanted === 'ways' ? 0 : 1) + share) / 2, wanted),
  );
  const say = (step: string): void => {
    progress.finish();
    process.stderr.write(`${step}\n`);
  };
  const streets = await blaming(path, () => {
    say(`Reading ${path}`);
    return buildMap(source, { onRead: () => say('Joining the streets') });
  });
  const data = flags.trips === undefined ? streets : await fit(streets, flags.trips, flags, say);
  const bytes = await blaming(path, () => encodeWithinLimit(data));
  const map = decodeMap(bytes);

  // In one step, so that a server starting meanwhile never reads half a map.
  const draft = `${flags.out}.${process.pid}.tmp`;
  await writeFile(draft, bytes)
    .then(() => rename(draft, flags.out))
    .finally(() => rm(draft, { force: true }));
  say(`Wrote ${flags.out}`);
  describe({ bytes, map }, flags.json);
}

/** Before the work, which can take minutes. */
async function checkOutput(out: string, inputs: readonly (string | undefined)[]): Promise<void> {
  const [output, ...others] = await Promise.all(
    [out, ...inputs].map((path) => stat(path ?? '').catch(() => null)),
  );
  if (output && !output.isFile()) throw new InputError(`--out must name a file, and ${out} is not one.`);
  if (output && others.some((input) => input?.dev === output.dev && input.ino === output.ino))
    throw new InputError('--out names a file that is to be read, which would be overwritten.');
  await access(dirname(out), constants.W_OK).catch(() => {
    throw new InputError(`Cannot write ${out}: its folder does not exist, or is closed to this user.`);
  });
}

async function fit(
  data: MapData,
  path: string,
  flags: TripFlags,
  say: (step: string) => void,
): Promise<MapData> {
  const maps = [new StreetMap(data, '0')];
  // Some of the sample will prove unusable.
  const sample = new DriveSample<RecordedDrive>(1.2 * maxFittedTrips);
  say(`Reading ${path}`);
  const { rows, skipped } = await readTrips(path, tripFileOptions(flags), (trip) => {
    if (mapCovering(maps, trip.pickup, trip.dropoff)) sample.offer(trip);
  });
  say(`Fitting speeds to ${rows} rows. Skipped: ${describeSkipped(skipped)}.`);
  return blaming(path, () => fitSpeeds(data, sample.drives));
}

function encodeWithinLimit(data: MapData): Buffer {
  const bytes = encodeMap(data);
  if (bytes.length > maxMapBytes) throw new MapError('makes a map of over 256 MiB. Cut out a smaller area.');
  return bytes;
}

function describe({ bytes, map }: MapFile, asJson = false): void {
  const { digest, bounds, data } = map;
  const { attribution, fit: speedFit } = data;
  const streetKm = Math.round(map.linkDecimeters.reduce((sum, decimeters) => sum + decimeters, 0) / 10_000);
  const size = { bytes: bytes.length, links: map.linkCount, streetKm, places: data.placeLat.length };
  if (asJson) return printJson({ digest, format: mapFormat, bounds, ...size, fit: speedFit, attribution });
  const speeds = speedFit
    ? `fitted to ${speedFit.trips} trips; on others the mean error is ${speedFit.errorSeconds} s, and was ${speedFit.unfittedErrorSeconds} s`
    : 'free traffic, from speed limits and kinds of road; --trips fits them to yours';
  printText(`Digest       ${digest}`);
  printText(`Bounds       ${bounds.south},${bounds.west} to ${bounds.north},${bounds.east}`);
  printText(
    `Size         ${(size.bytes / 1e6).toFixed(2)} MB: ${streetKm} km of street, ${size.places} addresses and places`,
  );
  printText(`Speeds       ${speeds}`);
  printText(`Attribution  ${attribution}`);
}
