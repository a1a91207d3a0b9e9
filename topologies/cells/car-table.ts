import { NearestIndex } from '../../geo/nearest-index.js';
import { defaultVehicle } from '../../schemas/entities.js';
import type { Car, CarCourse, Spot, Ticket, Vehicle } from '../../schemas/types.generated.js';
import type { Slots } from '../../state/stores/packed-map.js';
import type { Table } from '../../streams/types.js';
import { SpotSlots } from '../spot-slots.js';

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
    ticket: null,
    spot: null,
    otherSpot: null,
    freeAt: null,
    course: null,
  };
}

class CarSlots implements Slots<Car> {
  private readonly numbers: number[] = [];
  private readonly references: (string | Vehicle | Ticket | CarCourse | number | null)[] = [];
  private readonly spots = new SpotSlots();
  private readonly otherSpots = new SpotSlots();
  private readonly borrowed = blankCar();

  put(entry: number, car: Car): void {
    const { numbers, references } = this;
    const at = 5 * entry;
    numbers[at] = car.lat;
    numbers[at + 1] = car.lng;
    numbers[at + 2] = car.seenAt;
    numbers[at + 3] = car.acceptanceRate;
    numbers[at + 4] = car.idleSince;
    references[4 * entry] = car.cell;
    references[4 * entry + 1] = car.vehicle;
    references[4 * entry + 2] = car.ticket;
    // A busy car has no suggestion, so the two share a slot.
    references[4 * entry + 3] = car.freeAt ?? car.course;
    this.spots.put(entry, car.spot);
    this.otherSpots.put(entry, car.otherSpot);
  }

  get(entry: number): Car {
    return this.readInto(blankCar(), entry, this.spots.get(entry), this.otherSpots.get(entry));
  }

  borrow(entry: number): Car {
    return this.readInto(this.borrowed, entry, this.spots.borrow(entry), this.otherSpots.borrow(entry));
  }

  clear(entry: number): void {
    this.references.fill(null, 4 * entry, 4 * entry + 4);
  }

  private readInto(car: Writable<Car>, entry: number, spot: Spot | null, otherSpot: Spot | null): Car {
    const { numbers, references } = this;
    const at = 5 * entry;
    car.lat = numbers[at] as number;
    car.lng = numbers[at + 1] as number;
    car.seenAt = numbers[at + 2] as number;
    car.acceptanceRate = numbers[at + 3] as number;
    car.idleSince = numbers[at + 4] as number;
    car.cell = references[4 * entry] as string;
    car.vehicle = references[4 * entry + 1] as Vehicle;
    car.ticket = references[4 * entry + 2] as Ticket | null;
    const outlook = references[4 * entry + 3] as CarCourse | number | null;
    car.freeAt = typeof outlook === 'number' ? outlook : null;
    car.course = typeof outlook === 'number' ? null : outlook;
    car.spot = spot;
    car.otherSpot = otherSpot;
    return car;
  }
}

/** Cars are kept in their nearest-neighbour index and nowhere else, since each is held by several tasks. */
export class CarTable implements Table<Car> {
  readonly places = new NearestIndex<Car>(new CarSlots());
  /** The drivers by their rank's zone, in no fixed order. None is empty. */
  readonly queues = new Map<string, Set<string>>();
  private readonly zoneByDriver = new Map<string, string>();

  get size(): number {
    return this.places.size;
  }

  get(driverId: string): Car | undefined {
    return this.places.get(driverId);
  }

  set(driverId: string, car: Car): void {
    this.places.set(driverId, car, car);
    this.enqueue(driverId, car.ticket?.zoneId);
  }

  delete(driverId: string): void {
    this.places.delete(driverId);
    this.enqueue(driverId, undefined);
  }

  keys(): Iterable<string> {
    return this.places.keys();
  }

  private enqueue(driverId: string, zoneId: string | undefined): void {
    const from = this.zoneByDriver.get(driverId);
    if (from === zoneId) return;
    if (from !== undefined) {
      const queue = this.queues.get(from);
      if (queue?.delete(driverId) && queue.size === 0) this.queues.delete(from);
      this.zoneByDriver.delete(driverId);
    }
    if (zoneId === undefined) return;
    this.zoneByDriver.set(driverId, zoneId);
    this.queues.set(zoneId, (this.queues.get(zoneId) ?? new Set<string>()).add(driverId));
  }
}
