import { closeSync, openSync, statSync, writeFileSync } from 'node:fs';
import { DateTime, type Zone } from 'luxon';
import type { RequestOutcome } from '../../../replay/simulator/world/riders.js';
import { InputError } from '../../../schemas/input-error.js';

const bufferCharacters = 1 << 16;

function isSameFile(a: string, b: string): boolean {
  const [first, second] = [a, b].map((path) => statSync(path, { throwIfNoEntry: false }));
  return first?.isFile() === true && first.dev === second?.dev && first.ino === second.ino;
}

/** A JSON line for each request, in the order in which they end. Times carry the zone's offset. */
export class RidesFile {
  private readonly file: number;
  private unwritten = '';

  constructor(
    path: string,
    private readonly zone: Zone,
    inputs: readonly (string | undefined)[],
  ) {
    try {
      if (inputs.some((input) => input !== undefined && isSameFile(input, path))) {
        throw new Error('it is one of the inputs');
      }
      this.file = openSync(path, 'w');
    } catch (error) {
      throw new InputError(`--rides-out ${path} cannot be written: ${(error as Error).message}.`);
    }
  }

  add(outcome: RequestOutcome): void {
    const { request, ride } = outcome;
    const line = {
      rideId: ride?.id ?? null,
      status: outcome.status,
      driverId: ride?.driverId ?? null,
      pickup: request.pickup,
      dropoff: request.dropoff,
      requestedAt: this.format(outcome.requestedAtMs),
      matchedAt: this.format(outcome.matchedAtMs),
      pickedUpAt: this.format(outcome.pickedUpAtMs),
      droppedOffAt: this.format(outcome.droppedOffAtMs),
      price: ride?.price ?? null,
      currency: ride?.currency ?? null,
      surgeMultiplier: ride?.surgeMultiplier ?? null,
    };
    this.unwritten += `${JSON.stringify(line)}\n`;
    if (this.unwritten.length >= bufferCharacters) this.flush();
  }

  close(): void {
    this.flush();
    closeSync(this.file);
  }

  private flush(): void {
    writeFileSync(this.file, this.unwritten);
    this.unwritten = '';
  }

  private format(timeMs: number | null): string | null {
    return timeMs === null ? null : DateTime.fromMillis(timeMs, { zone: this.zone }).toISO();
  }
}
