import { NearestIndex } from '../../geo/nearest-index.js';
import { defaultVehicle } from '../../schemas/entities.js';
import type { Car, Vehicle } from '../../schemas/types.generated.js';
import type { Slots } from '../../state/stores/packed-map.js';
import type { Table } from '../../streams/types.js';

type Writable<T> = { -readonly [Field in keyof T]: T[Field] };

function blankCar(): Car {
  return {
    lat: NaN,
    lng: NaN,
    cell: '',
    seenAt: NaN,
    vehicle: defaultVehicle,
    acceptanceRate: NaN,
    idleSince: NaN,
  };
}

class CarSlots implements Slots<Car> {
  private readonly numbers: number[] = [];
  private readonly references: (string | Vehicle | null)[] = [];
  private readonly borrowed = blankCar();

  put(entry: number, car: Car): void {
    const { numbers, references } = this;
    const at = 5 * entry;
    numbers[at] = car.lat;
    numbers[at + 1] = car.lng;
    numbers[at + 2] = car.seenAt;
    numbers[at + 3] = car.acceptanceRate;
    numbers[at + 4] = car.idleSince;
    references[2 * entry] = car.cell;
    references[2 * entry + 1] = car.vehicle;
  }

  get(entry: number): Car {
    return this.readInto(blankCar(), entry);
  }

  borrow(entry: number): Car {
    return this.readInto(this.borrowed, entry);
  }

  clear(entry: number): void {
    this.references.fill(null, 2 * entry, 2 * entry + 2);
  }

  private readInto(car: Writable<Car>, entry: number): Car {
    const { numbers, references } = this;
    const at = 5 * entry;
    car.lat = numbers[at] as number;
    car.lng = numbers[at + 1] as number;
    car.seenAt = numbers[at + 2] as number;
    car.acceptanceRate = numbers[at + 3] as number;
    car.idleSince = numbers[at + 4] as number;
    car.cell = references[2 * entry] as string;
    car.vehicle = references[2 * entry + 1] as Vehicle;
    return car;
  }
}

/** Cars are kept in their nearest-neighbour index and nowhere else, since each is held by several tasks. */
export class CarTable implements Table<Car> {
  readonly places = new NearestIndex<Car>(new CarSlots());

  get size(): number {
    return this.places.size;
  }

  get(driverId: string): Car | undefined {
    return this.places.get(driverId);
  }

  set(driverId: string, car: Car): void {
    this.places.set(driverId, car, car);
  }

  delete(driverId: string): void {
    this.places.delete(driverId);
  }

  keys(): Iterable<string> {
    return this.places.keys();
  }
}
