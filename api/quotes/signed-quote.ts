import { createHmac, timingSafeEqual } from 'node:crypto';
import type { Point } from '../../geo/distance.js';
import { InputError } from '../../schemas/input-error.js';

const quoteFormat = 'q1';

/** What a quote buys. It is signed but not carried, so a quote shows no place. */
export interface QuotedTrip {
  readonly pickup: Point;
  readonly dropoff: Point | null;
  readonly vehicleClass: string | null;
}

export interface QuoteTerms {
  readonly price: number;
  readonly currency: string;
  readonly surgeMultiplier: number;
  readonly surgeVersion: number | null;
  readonly expiresAt: number;
}

/** Signs `q1.<terms>.<HMAC-SHA256>`. Any replica with the same secret honours it. */
export class QuoteSigner {
  private readonly key: Buffer;

  constructor(secret: string | Uint8Array) {
    // A key of its own, since the secret may also sign tokens.
    this.key = createHmac('sha256', secret).update('hailstream quote key').digest();
  }

  sign(terms: QuoteTerms, trip: QuotedTrip): string {
    return this.seal(Buffer.from(JSON.stringify(terms)).toString('base64url'), trip);
  }

  /** The terms, expired or not. */
  open(quote: string, trip: QuotedTrip): QuoteTerms {
    const terms = quote.split('.', 2)[1] ?? '';
    const given = Buffer.from(quote);
    const expected = Buffer.from(this.seal(terms, trip));
    if (given.length !== expected.length || !timingSafeEqual(given, expected)) {
      throw new InputError('quote was altered, or is for another pickup, dropoff or vehicle class');
    }
    return JSON.parse(Buffer.from(terms, 'base64url').toString()) as QuoteTerms;
  }

  private seal(terms: string, { pickup, dropoff, vehicleClass }: QuotedTrip): string {
    // To a millionth of a degree, which lets a client write the same point with fewer digits.
    const degrees = [pickup.lat, pickup.lng, dropoff?.lat, dropoff?.lng];
    const places = degrees.map((value) => value?.toFixed(6));
    const signed = JSON.stringify([quoteFormat, terms, places, vehicleClass ?? 'standard']);
    return `${quoteFormat}.${terms}.${createHmac('sha256', this.key).update(signed).digest('base64url')}`;
  }
}
