import { closeSync, mkdtempSync, openSync, readSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { readTrips, type TripFileOptions } from './read-trips.js';
import type { RowCounts, Trip } from './trip.js';

const numbersPerTrip = 8;
const bytesPerTrip = numbersPerTrip * Float64Array.BYTES_PER_ELEMENT;

/** A file's trips by start time, and by line where they tie. It may be iterated any number of times. */
export interface SortedTrips extends Iterable<Trip> {
  readonly counts: RowCounts;
  /** Frees the scratch file, if the trips needed one. */
  close(): void;
}

/** Reads the whole file once. Beyond `tripsInMemory` it is sorted on disk, at 64 bytes a trip. */
export async function openSortedTrips(
  path: string,
  options: TripFileOptions = {},
  tripsInMemory = 100_000,
): Promise<SortedTrips> {
  let newest: Trip[] = [];
  let spill: Spill | undefined;
  try {
    const counts = await readTrips(path, options, (trip) => {
      if (newest.push(trip) < tripsInMemory) return;
      (spill ??= new Spill(tripsInMemory)).addRun(newest.sort(byStart));
      newest = [];
    });
    newest.sort(byStart);
    return {
      counts,
      [Symbol.iterator]: () => merge([...(spill?.readRuns() ?? []), newest]),
      close: () => spill?.close(),
    };
  } catch (error) {
    spill?.close();
    throw error;
  }
}

function byStart(a: Trip, b: Trip): number {
  return a.startMs - b.startMs || a.line - b.line;
}

/** Merges by halves, so that each trip meets a logarithmic number of comparisons. */
function* merge(runs: readonly Iterable<Trip, void>[]): Generator<Trip, void> {
  if (runs.length <= 1) return yield* runs[0] ?? [];
  const left = merge(runs.slice(0, runs.length >> 1));
  let waiting = left.next();
  for (const trip of merge(runs.slice(runs.length >> 1))) {
    for (; !waiting.done && byStart(waiting.value, trip) < 0; waiting = left.next()) yield waiting.value;
    yield trip;
  }
  for (; !waiting.done; waiting = left.next()) yield waiting.value;
}

/** Sorted runs of equal length, one after another in a scratch file. */
class Spill {
  private readonly folder = mkdtempSync(join(tmpdir(), 'hailstream-trips-'));
  private readonly file = openSync(join(this.folder, 'runs'), 'w+', 0o600);
  private runs = 0;
  private isOpen = true;

  constructor(private readonly tripsPerRun: number) {
    // Unlinked while open, it is freed even if the process is killed. Windows does not allow that.
    if (process.platform !== 'win32') rmSync(this.folder, { recursive: true });
  }

  addRun(trips: readonly Trip[]): void {
    const numbers = new Float64Array(trips.length * numbersPerTrip);
    trips.forEach(({ startMs, utcOffsetMinutes, durationSeconds, pickup, dropoff, line }, index) => {
      const times = [startMs, utcOffsetMinutes ?? NaN, durationSeconds];
      numbers.set([...times, pickup.lat, pickup.lng, dropoff.lat, dropoff.lng, line], index * numbersPerTrip);
    });
    writeFileSync(this.file, numbers);
    this.runs++;
  }

  readRuns(): Generator<Trip>[] {
    return Array.from({ length: this.runs }, (_, run) => this.readRun(run));
  }

  close(): void {
    if (this.isOpen) closeSync(this.file);
    this.isOpen = false;
    rmSync(this.folder, { recursive: true, force: true });
  }

  private *readRun(run: number): Generator<Trip> {
    // The runs share one run's worth of buffer, however many they are.
    const tripsPerRead = Math.ceil(this.tripsPerRun / this.runs);
    const numbers = new Float64Array(tripsPerRead * numbersPerTrip);
    for (let index = 0; index < this.tripsPerRun; index++) {
      const slot = index % tripsPerRead;
      if (slot === 0) {
        readSync(this.file, numbers, 0, numbers.byteLength, (run * this.tripsPerRun + index) * bytesPerTrip);
      }
      const at = (field: number): number => numbers[slot * numbersPerTrip + field] ?? NaN;
      yield {
        startMs: at(0),
        utcOffsetMinutes: Number.isNaN(at(1)) ? null : at(1),
        durationSeconds: at(2),
        pickup: { lat: at(3), lng: at(4) },
        dropoff: { lat: at(5), lng: at(6) },
        line: at(7),
      };
    }
  }
}
