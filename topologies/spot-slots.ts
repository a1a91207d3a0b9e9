import type { Spot } from '../schemas/types.generated.js';

/** The spots of a packed table's entries. It takes no memory until one is put. */
export class SpotSlots {
  private numbers = new Int32Array(0);
  private readonly borrowed = blankSpot();

  put(entry: number, spot: Spot | null): void {
    const at = 5 * entry;
    if (at >= this.numbers.length) {
      if (!spot) return;
      const { numbers } = this;
      this.numbers = new Int32Array(2 * at + 80).fill(-1, numbers.length);
      this.numbers.set(numbers);
    }
    const { numbers } = this;
    numbers[at] = spot ? spot.link : -1;
    if (!spot) return;
    numbers[at + 1] = spot.map;
    numbers[at + 2] = spot.decimeters;
    numbers[at + 3] = spot.direction;
    numbers[at + 4] = spot.percent;
  }

  get(entry: number): Spot | null {
    return this.has(entry) ? this.readInto(blankSpot(), entry) : null;
  }

  /** As `get`, but the next call overwrites it. */
  borrow(entry: number): Spot | null {
    return this.has(entry) ? this.readInto(this.borrowed, entry) : null;
  }

  private has(entry: number): boolean {
    return 5 * entry < this.numbers.length && this.numbers[5 * entry] !== -1;
  }

  private readInto(spot: ReturnType<typeof blankSpot>, entry: number): Spot {
    const { numbers } = this;
    const at = 5 * entry;
    spot.link = numbers[at] as number;
    spot.map = numbers[at + 1] as number;
    spot.decimeters = numbers[at + 2] as number;
    spot.direction = numbers[at + 3] as number;
    spot.percent = numbers[at + 4] as number;
    return spot;
  }
}

function blankSpot(): Record<keyof Spot, number> {
  return { map: 0, link: 0, decimeters: 0, direction: 0, percent: 0 };
}
