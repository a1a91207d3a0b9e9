// Audits the first promise from what was published, without comparing the clocks of two partitions.
// Every ride that takes or frees a driver says so in that driver's inbox, which has one order.
import type { Codec } from '../../schemas/codec.js';
import { hasEnded } from '../../schemas/entities.js';
import { isoTime } from '../../schemas/presentation.js';
import { topics } from '../../schemas/topics.js';
import type * as Avro from '../../schemas/types.generated.js';
import type { LogRecord } from '../../streams/log/log.js';
import type { Source } from '../../streams/names.js';
import { decodeOrNull } from '../engine/recording.js';
import { Findings } from './findings.js';

/** A breach of the promise that a ride has one driver at most, and a driver one ride in hand and one next. */
export interface Violation {
  readonly at: string;
  readonly driverId: string;
  readonly rideIds: readonly string[];
  readonly detail: string;
  readonly topic: string;
  readonly partition: number;
  readonly offset: number;
}

/** A ride's hold on a driver, between two offsets of the driver's inbox. */
interface Assignment {
  readonly rideId: string;
  readonly attempt: number;
  readonly from: number;
  isNext: boolean;
  hasStarted: boolean;
  to: number;
  /** The first event that showed the driver otherwise engaged. It is a breach unless the release came before it. */
  doubt: SuspectedViolation | null;
}

interface SuspectedViolation {
  readonly source: Source;
  readonly violation: Violation;
}

export const auditedTopics: ReadonlySet<string> = new Set(
  [topics.driversInbox, topics.driverEvents, topics.rideEvents].map(({ name }) => name),
);

function violation(record: LogRecord, driverId: string, rideIds: string[], detail: string): Violation {
  const { timeMs, topic, partition, offset } = record;
  return { at: isoTime(timeMs), driverId, rideIds, detail, topic, partition, offset };
}

type Plan = Pick<Avro.Driver, 'rideId' | 'nextRideId' | 'offer'>;

function ridesIn({ rideId, nextRideId, offer }: Plan): string[] {
  return [rideId, nextRideId, offer?.rideId].flatMap((id) => id ?? []);
}

/** What is wrong with one step of a driver's plan. An open offer may give way to a ride, by an accept or a street hail. */
function faultOf(before: Plan | undefined, driver: Avro.Driver): string | null {
  const { rideId, nextRideId, offer, acceptsNextRide } = driver;
  const [had, has] = [before && ridesIn(before)[0], ridesIn(driver)[0]];
  const isNewOffer = offer !== null && offer.id !== before?.offer?.id;
  const isNewNext = nextRideId !== null && nextRideId !== before?.nextRideId;
  const isSwap = before?.rideId
    ? rideId === null
      ? isNewOffer
      : rideId !== before.rideId && rideId !== before.nextRideId
    : isNewOffer;
  if (had !== undefined && isSwap)
    return `The driver went from ride ${had} to ride ${has} without being free in between.`;
  if (rideId === null || !(isNewOffer || isNewNext)) return null;
  if (before && !acceptsNextRide)
    return `The driver had ride ${rideId}, and had not agreed to be given another.`;
  const isThird = (offer && nextRideId) ?? before?.nextRideId ?? (isNewOffer && before?.offer);
  return isThird ? `The driver had ride ${rideId} and a next one, and was given a third.` : null;
}

/** Feed it each partition in order. The partitions may be mixed in any way. */
export class Audit {
  readonly violations = new Findings<Violation>();
  /** Each driver's latest, and any that it follows. */
  private readonly holds = new Map<string, Assignment[]>();
  private readonly engaged = new Map<string, Plan>();
  private readonly driverByRide = new Map<string, string>();
  /** A ride frees its driver and publishes that it has in one step. Whichever is read first waits here. */
  private readonly unpairedDrops = new Set<string>();
  private readonly unpairedReleases = new Map<string, SuspectedViolation>();

  constructor(private readonly codec: Codec) {}

  see(record: LogRecord, source: Source): void {
    const topic = [topics.rideEvents, topics.driverEvents].find(({ name }) => name === record.topic);
    const message = decodeOrNull<Avro.RideEvent | Avro.DriverEvent | Avro.DriversMessage>(
      this.codec,
      topic ?? topics.driversInbox,
      record,
    );
    if (message?.type === 'ConfirmRide') this.seeConfirm(message, record);
    else if (message?.type === 'ReleaseDriver') this.seeRelease(message, record, source);
    else if (message?.type === 'DriverEvent') this.seeDriver(message.driver, record, source);
    else if (message?.type === 'RideEvent') this.seeRide(message, record);
  }

  /** Doubts that are left count only where the whole of their step is known to have been read. */
  finish(wasRead: (source: Source) => boolean): void {
    const doubts = [...this.holds.values()].flat().flatMap(({ doubt }) => doubt ?? []);
    for (const doubt of [...doubts, ...this.unpairedReleases.values()]) {
      if (wasRead(doubt.source)) this.report(doubt.violation);
    }
  }

  private openHolds(driverId: string): Assignment[] {
    return this.holds.get(driverId)?.filter(({ to }) => to === Infinity) ?? [];
  }

  /** Only a ride that has started sends an itinerary. */
  private seeConfirm(
    { driverId, rideId, attempt, isNext, itinerary }: Avro.ConfirmRide,
    record: LogRecord,
  ): void {
    const open = this.openHolds(driverId);
    const known = open.find((each) => each.rideId === rideId && each.attempt === attempt);
    const hold = known ?? {
      rideId,
      attempt,
      from: record.offset,
      to: Infinity,
      isNext,
      hasStarted: false,
      doubt: null,
    };
    const starts = itinerary !== null && !hold.hasStarted;
    hold.hasStarted ||= starts;
    if (known && !starts) return;
    const others = open.filter((each) => each !== hold);
    const [other] = others;
    const isPlan = others.length === 1 && [hold, ...others].some((each) => each.isNext && !each.hasStarted);
    if (other && !isPlan) {
      const detail = `Ride ${rideId} ${known ? 'started with' : 'took'} the driver while ride ${other.rideId} still had them.`;
      this.report(violation(record, driverId, [other.rideId, rideId], detail));
    }
    this.holds.set(driverId, isPlan ? [...others, hold] : [hold]);
  }

  private seeRelease(
    { driverId, rideId, attempt }: Avro.ReleaseDriver,
    record: LogRecord,
    source: Source,
  ): void {
    const step = `${rideId} ${record.headers.source}`;
    const isPaired = this.unpairedDrops.delete(step);
    const open = this.openHolds(driverId);
    const hold = open.find((each) => each.rideId === rideId && each.attempt === attempt);
    if (!hold) return;
    hold.to = record.offset;
    for (const each of open) each.isNext = false;
    if (hold.doubt && hold.doubt.source.offset < hold.to) this.report(hold.doubt.violation);
    hold.doubt = null;
    const detail = `Ride ${rideId} freed the driver for other rides, yet went on naming them as its driver.`;
    if (!isPaired)
      this.unpairedReleases.set(step, { source, violation: violation(record, driverId, [rideId], detail) });
  }

  private seeDriver(driver: Avro.Driver, record: LogRecord, source: Source): void {
    const { id, status, rideId, nextRideId, offer } = driver;
    const before = this.engaged.get(id);
    const rideIds = ridesIn(driver);
    const fault = faultOf(before, driver);
    if (fault !== null)
      this.report(
        violation(record, id, [...new Set([...(before ? ridesIn(before) : []), ...rideIds])], fault),
      );
    if (rideIds.length === 0) this.engaged.delete(id);
    else this.engaged.set(id, { rideId, nextRideId, offer });

    for (const hold of this.holds.get(id) ?? []) {
      if (
        [rideId, nextRideId].includes(hold.rideId) ||
        source.offset <= hold.from ||
        source.offset >= hold.to
      )
        continue;
      const detail = `The driver became ${status} while ride ${hold.rideId} still had them.`;
      const found = violation(record, id, [hold.rideId, ...rideIds], detail);
      if (hold.to === Infinity) hold.doubt ??= { source, violation: found };
      else this.report(found);
    }
  }

  private seeRide({ ride, releasedDriverId }: Avro.RideEvent, record: LogRecord): void {
    const before = this.driverByRide.get(ride.id);
    if (before !== undefined && ride.driverId !== null && ride.driverId !== before) {
      const detail = `Ride ${ride.id} took the driver without having released ${before}.`;
      this.report(violation(record, ride.driverId, [ride.id], detail));
    }
    if (ride.driverId !== null && !hasEnded(ride)) return void this.driverByRide.set(ride.id, ride.driverId);
    this.driverByRide.delete(ride.id);
    const step = `${ride.id} ${record.headers.source}`;
    const dropsDriver = (ride.driverId ?? releasedDriverId) !== null;
    if (dropsDriver && !this.unpairedReleases.delete(step)) this.unpairedDrops.add(step);
  }

  private report(found: Violation): void {
    this.violations.add(found.at, () => found);
  }
}
