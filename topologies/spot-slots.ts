import type { Spot } from '../schemas/types.generated.js';

/** The spots of a packed table's entries. It takes no memory until one is put. */
export class SpotSlots {
  private numbers = new Int32Array(0);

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
    const { numbers } = this;
    const at = 5 * entry;
    if (at >= numbers.length || numbers[at] === -1) return null;
    return {
      map: numbers[at + 1] as number,
      link: numbers[at] as number,
      decimeters: numbers[at + 2] as number,
      direction: numbers[at + 3] as number,
      percent: numbers[at + 4] as number,
    };
  }
}
