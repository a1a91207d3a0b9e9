import type { Point } from '../../../geo/distance.js';
import type { StreetMap } from '../../../geo/streets/street-map.js';
import { InputError } from '../../../schemas/input-error.js';
import { ownRoute, straightLineRoute } from '../routing/router.js';
import { fitForest, fixedRandom, median, type Example } from './boosting.js';
import { featureCount, writeFeatures, type Drive } from './features.js';
import { leavesPerTree, type Forest } from './forest.js';
import { EtaModel, modelFormat, modelVersion, overheadSeconds, squareOf } from './model.js';

const minTrainingTrips = 20;
const heldOutShare = 0.15;

export interface PastDrive extends Drive {
  readonly durationSeconds: number;
  /** OSRM's time for it, where OSRM was asked and had one. */
  readonly osrmSeconds?: number;
}

/** An even sample of a stream of any length. */
export class DriveSample<T = PastDrive> {
  readonly drives: T[] = [];
  private readonly random = fixedRandom();
  private offered = 0;

  constructor(private readonly limit = 100_000) {}

  offer(drive: T): void {
    const slot = this.offered < this.limit ? this.offered : Math.floor(this.random() * (this.offered + 1));
    if (slot < this.limit) this.drives[slot] = drive;
    this.offered++;
  }
}

export function trainEtaModel(unsorted: readonly PastDrive[], maps: readonly StreetMap[] = []): EtaModel {
  if (unsorted.length < minTrainingTrips) {
    throw new InputError(`Training needs at least ${minTrainingTrips} usable trips, not ${unsorted.length}.`);
  }
  const drives = unsorted.toSorted((a, b) => a.localMs - b.localMs);
  const center = {
    lat: median(drives.map(({ pickup }) => pickup.lat)),
    lng: median(drives.map(({ pickup }) => pickup.lng)),
  };
  const routed = drives.filter(({ osrmSeconds }) => osrmSeconds !== undefined);
  const mapSeconds = new Map<PastDrive, number>();
  for (const drive of maps.length > 0 ? drives : []) {
    const { routing, seconds } = ownRoute(maps, drive.pickup, drive.dropoff);
    if (routing === 'map') mapSeconds.set(drive, seconds);
  }
  if (maps.length > 0 && mapSeconds.size < minTrainingTrips)
    throw new InputError(`Training needs ${minTrainingTrips} trips on the maps, and ${mapSeconds.size} are.`);
  const digests = maps.map(({ digest }) => digest);
  return new EtaModel({
    format: modelFormat,
    version: modelVersion,
    trips: drives.length,
    center,
    squares: squaresAround(drives.flatMap(({ pickup, dropoff }) => [pickup, dropoff])),
    straightLine: fit(drives, center, ({ pickup, dropoff }) => straightLineRoute(pickup, dropoff).seconds),
    osrm:
      routed.length >= minTrainingTrips ? fit(routed, center, (drive) => drive.osrmSeconds ?? 0) : undefined,
    map:
      maps.length > 0
        ? { ...fit([...mapSeconds.keys()], center, (drive) => mapSeconds.get(drive) ?? 0), digests }
        : undefined,
  });
}

/** Finds how many trees help on the latest trips without having seen them, then fits that many to all. */
function fit(
  drives: readonly PastDrive[],
  center: Point,
  routerSeconds: (drive: PastDrive) => number,
): Forest {
  const typicalSeconds = median(drives.map(routerSeconds)) + overheadSeconds;
  const examples = drives.map((drive): Example => {
    const seconds = routerSeconds(drive);
    const inputs = new Float32Array(featureCount);
    writeFeatures(drive, seconds, center, inputs);
    return {
      inputs,
      target: Math.log(drive.durationSeconds / (seconds + overheadSeconds)),
      // The same error in the ratio costs more seconds on a longer drive.
      weight: Math.sqrt((seconds + overheadSeconds) / typicalSeconds),
    };
  });
  const trial = fitForest(examples, Math.ceil(examples.length * heldOutShare));
  return fitForest(examples, 0, trial.leaves.length / leavesPerTree);
}

function squaresAround(points: readonly Point[]): number[] {
  const steps = [-1, 0, 1];
  const onePerSquare = new Map(points.map((point) => [squareOf(point), point]));
  const squares = [...onePerSquare.values()].flatMap((point) =>
    steps.flatMap((north) => steps.map((east) => squareOf(point, north, east))),
  );
  return [...new Set(squares)].sort((a, b) => a - b);
}
