import { createHmac, timingSafeEqual } from 'node:crypto';
import type { Point } from '../../geo/distance.js';
import { requestFields, wholeIfMore } from '../../schemas/fields.js';
import { InputError } from '../../schemas/input-error.js';
import type { Line, RideRequest } from '../../schemas/types.generated.js';

const quoteFormat = 'q1';

/** What a quote buys. It is signed but not carried, so a quote shows no place. */
export type QuotedTrip = Pick<RideRequest, 'pickup' | 'dropoff' | 'vehicleClass'> &
  Partial<RideRequest> & { readonly startedAt?: number | null };

const signedFields = requestFields.filter(({ request }) => request === 'signed');
const signedNames = signedFields.map(({ name }) =>
  name.replace(/[A-Z]/g, (upper) => ` ${upper.toLowerCase()}`),
);
const refusal = `quote was altered, or is for another ${signedNames.slice(0, -1).join(', ')} or ${signedNames.at(-1)}`;

/** To a millionth of a degree, which lets a client write the same point with fewer digits. */
function degreesOf(point: Point | null): (string | undefined)[] {
  return [point?.lat.toFixed(6), point?.lng.toFixed(6)];
}

/** A quote's query holds nothing of a place but where it is. */
function withBarePoints(_key: string, value: unknown): unknown {
  return typeof value === 'object' && value !== null && 'lat' in value ? degreesOf(value as Point) : value;
}

function inLowerCase(trip: QuotedTrip): QuotedTrip {
  return { ...trip, vehicleClass: trip.vehicleClass?.toLowerCase() ?? null };
}

export interface QuoteTerms {
  readonly price: number;
  readonly currency: string;
  readonly surgeMultiplier: number;
  readonly surgeVersion: number | null;
  readonly expiresAt: number;
  /** The first release's quotes have neither of these. */
  readonly priceLines?: readonly Line[];
  /** Null if it was for a pickup now. */
  readonly pickupAt?: number | null;
}

/** Signs `q1.<terms>.<HMAC-SHA256>`. Any replica with the same secret honours it. */
export class QuoteSigner {
  private readonly key: Buffer;

  constructor(secret: string | Uint8Array) {
    // A key of its own, since the secret may also sign tokens.
    this.key = createHmac('sha256', secret).update('hailstream quote key').digest();
  }

  sign(terms: QuoteTerms, trip: QuotedTrip): string {
    return this.seal(Buffer.from(JSON.stringify(terms)).toString('base64url'), inLowerCase(trip));
  }

  /** The terms, expired or not. */
  open(quote: string, trip: QuotedTrip): QuoteTerms {
    const terms = quote.split('.', 2)[1] ?? '';
    const given = Buffer.from(quote);
    // The first release signed the class as it was written.
    const seals = [inLowerCase(trip), trip].map((each) => Buffer.from(this.seal(terms, each)));
    if (!seals.some((seal) => given.length === seal.length && timingSafeEqual(given, seal)))
      throw new InputError(refusal);
    return JSON.parse(Buffer.from(terms, 'base64url').toString()) as QuoteTerms;
  }

  private seal(terms: string, trip: QuotedTrip): string {
    const { pickup, dropoff } = trip;
    const vehicleClass = trip.vehicleClass ?? 'standard';
    const places = [...degreesOf(pickup), ...degreesOf(dropoff)];
    const more = wholeIfMore({ ...trip, vehicleClass }, { pickup, dropoff, vehicleClass }, signedFields);
    const signed = JSON.stringify([quoteFormat, terms, places, vehicleClass, ...more], withBarePoints);
    return `${quoteFormat}.${terms}.${createHmac('sha256', this.key).update(signed).digest('base64url')}`;
  }
}
