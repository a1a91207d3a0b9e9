import { type Static, Type } from 'typebox';

export const matchingSchema = Type.Object({
  policy: Type.Enum(['batch', 'nearest']),
  windowMs: Type.Integer({ minimum: 0, maximum: 60_000 }),
  maxPickupMeters: Type.Number({ minimum: 1, maximum: 50_000 }),
  /** `roads` holds where a street map covers the pickup. Elsewhere the next two rules time a straight line. */
  travel: Type.Enum(['roads', 'straight']),
  pickupSpeedKmh: Type.Number({ minimum: 1, maximum: 200 }),
  detourFactor: Type.Number({ minimum: 1, maximum: 5 }),
  /** What a driver who declines everything costs over one who accepts everything. */
  declineCostSeconds: Type.Number({ minimum: 0, maximum: 600 }),
  /** The head start of a driver who has been idle for ten minutes or more. */
  fairnessSeconds: Type.Number({ minimum: 0, maximum: 600 }),
  /** Above 0, a car this near the end of its ride counts as supply. */
  nextRideSeconds: Type.Number({ minimum: 0, maximum: 1800 }),
});

export const repositioningSchema = Type.Object({ enabled: Type.Boolean() });

export const surgeSchema = Type.Object({
  windowSeconds: Type.Integer({ minimum: 1, maximum: 3600 }),
  slideSeconds: Type.Integer({ minimum: 1, maximum: 3600 }),
  maxMultiplier: Type.Number({ minimum: 1, maximum: 20 }),
  /** How much the multiplier rises for each request per driver beyond the first. */
  sensitivity: Type.Number({ minimum: 0, maximum: 10 }),
});

export type MatchingRules = Static<typeof matchingSchema>;
export type RepositioningRules = Static<typeof repositioningSchema>;
export type SurgeRules = Static<typeof surgeSchema>;

/** How a shortage becomes a multiplier, which is the part that a zone can override. */
export type SurgeResponse = Pick<SurgeRules, 'maxMultiplier' | 'sensitivity'>;

export const defaultMatching: MatchingRules = {
  policy: 'batch',
  windowMs: 250,
  maxPickupMeters: 5000,
  travel: 'roads',
  pickupSpeedKmh: 18,
  detourFactor: 1.3,
  declineCostSeconds: 30,
  fairnessSeconds: 15,
  nextRideSeconds: 0,
};

/** How far repositioning looks ahead. */
export const horizonMs = 15 * 60_000;

export const defaultSurge: SurgeRules = {
  windowSeconds: 60,
  slideSeconds: 10,
  maxMultiplier: 3,
  sensitivity: 0.5,
};

/** What is wrong with the surge rules taken together, beginning with the key at fault. */
export function surgeProblem(surge: SurgeRules): string | null {
  return surge.slideSeconds > surge.windowSeconds ? 'slideSeconds must not exceed windowSeconds' : null;
}

/** In steps of 0.1, so that a price does not flicker. */
export function multiplierFor(shortage: number, { sensitivity, maxMultiplier }: SurgeResponse): number {
  return Math.min(maxMultiplier, Math.round(10 * (1 + sensitivity * Math.max(0, shortage - 1))) / 10);
}
