import { type Stringifier, stringify } from 'csv-stringify';
import type { Ride } from '../../../api/client/index.js';
import { majorUnits } from '../../../schemas/money.js';

type Cell = string | number | null | undefined;

/** A spreadsheet that splits on semicolons or tabs ignores our quotes, so a cell may also begin after one. */
const formulaStart = /(^|[;\t\r\n])(?=[\s"]*[=+\-@＝＋－＠])/g;
/** Leading zeros, a sixteenth digit and an exponent would be lost by reading these as numbers. */
const mangledNumber = /^(0\d+|\d{16,}|\d+e\d+)$/i;

/** An apostrophe in front keeps it text. One that is already there is doubled, so a reader can drop the first. */
export function asText(text: string | null | undefined): string | null {
  if (text === null || text === undefined) return null;
  return text
    .replace(formulaStart, "$1'")
    .replace(/^/, text.startsWith("'") || mangledNumber.test(text) ? "'" : '');
}

/** Empty for an empty list or map. A semicolon is escaped as JSON allows, so that no cell can begin after one. */
function asJson(value: object | null | undefined): Cell {
  return value && Object.keys(value).length > 0 ? JSON.stringify(value).replaceAll(';', '\\u003b') : null;
}

const major = (minor: number | null, { currency }: Ride): Cell =>
  typeof minor !== 'number' ? null : majorUnits(minor, currency);

/** New columns go at the end: people's formulas count on the order. */
const columns: Record<string, (ride: Ride) => Cell> = {
  id: (ride) => asText(ride.id),
  status: (ride) => ride.status,
  marketId: (ride) => asText(ride.marketId),
  riderId: (ride) => asText(ride.riderId),
  driverId: (ride) => asText(ride.driverId),
  vehicleClass: (ride) => asText(ride.vehicleClass),
  seats: (ride) => ride.seats,
  features: (ride) => asText(ride.features.join(', ')),
  currency: (ride) => ride.currency,
  price: (ride) => major(ride.price, ride),
  fare: (ride) => major(ride.fare, ride),
  priceMinor: (ride) => ride.price,
  fareMinor: (ride) => ride.fare,
  surgeMultiplier: (ride) => ride.surgeMultiplier,
  requestedAt: (ride) => ride.requestedAt,
  pickupAt: (ride) => ride.pickupAt,
  matchedAt: (ride) => ride.matchedAt,
  arrivedAt: (ride) => ride.arrivedAt,
  startedAt: (ride) => ride.startedAt,
  endedAt: (ride) => ride.endedAt,
  cancelledBy: (ride) => ride.cancelledBy,
  pickupLat: (ride) => ride.pickup?.lat,
  pickupLng: (ride) => ride.pickup?.lng,
  dropoffLat: (ride) => ride.dropoff?.lat,
  dropoffLng: (ride) => ride.dropoff?.lng,
  pickupLabel: (ride) => asText(ride.pickup?.label),
  dropoffLabel: (ride) => asText(ride.dropoff?.label),
  stops: (ride) => asJson(ride.stops),
  note: (ride) => asText(ride.note),
  passengerName: (ride) => asText(ride.passenger?.name),
  passengerPhone: (ride) => asText(ride.passenger?.phone),
  metadata: (ride) => asJson(ride.metadata),
  priority: (ride) => (ride.priority ? 'true' : 'false'),
  vehicle: (ride) => asJson(ride.vehicle),
  reservedDriverId: (ride) => asText(ride.reservedDriverId),
  alerts: (ride) => asJson(ride.alerts),
  pickupZones: (ride) => asJson(ride.pickupZones),
  dropoffZones: (ride) => asJson(ride.dropoffZones),
  drivenMeters: (ride) => ride.drivenMeters,
  waitingSeconds: (ride) => ride.waitingSeconds,
  meteredFare: (ride) => major(ride.meteredFare, ride),
  meteredFareMinor: (ride) => ride.meteredFare,
  priceLines: (ride) => asJson(ride.priceLines),
  fareLines: (ride) => asJson(ride.fareLines),
};

export function rowOf(ride: Ride): Cell[] {
  return Object.values(columns).map((cellOf) => cellOf(ride));
}

/** Takes rows. Without the byte order mark, Excel reads UTF-8 in the machine's own code page. */
export function csvWriter(): Stringifier {
  return stringify({
    bom: true,
    header: true,
    columns: Object.keys(columns),
    record_delimiter: 'windows',
    quoted_match: /[;\t\r\n]/,
  });
}
