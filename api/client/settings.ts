export interface Tariff {
  readonly base: number;
  readonly perKm: number;
  readonly perMinute: number;
  readonly minimum: number;
}

export interface Rules {
  readonly offerTtlSeconds: number;
  readonly searchTimeoutSeconds: number;
  readonly positionTtlSeconds: number;
  readonly scheduleLeadSeconds: number;
  readonly bookingGraceSeconds: number;
  readonly reofferAfterSeconds: number | null;
  readonly silentDriverSeconds: number;
  readonly redispatchSilentDrivers: boolean;
  readonly noShow: { readonly waitSeconds: number; readonly withinMeters: number | null };
  readonly currency: string;
  readonly timeZone: string;
  readonly tariffs: Readonly<Record<string, Tariff>> & { readonly standard: Tariff };
  readonly matching: {
    readonly policy: 'batch' | 'nearest';
    readonly windowMs: number;
    readonly maxPickupMeters: number;
    readonly pickupSpeedKmh: number;
    readonly detourFactor: number;
    readonly declineCostSeconds: number;
    readonly fairnessSeconds: number;
  };
  readonly surge: {
    readonly windowSeconds: number;
    readonly slideSeconds: number;
    readonly maxMultiplier: number;
    readonly sensitivity: number;
  };
}

export interface RuleOverrides extends Partial<Omit<Rules, 'tariffs' | 'matching' | 'surge' | 'noShow'>> {
  readonly noShow?: Partial<Rules['noShow']>;
  readonly tariffs?: Readonly<Record<string, Partial<Tariff>>>;
  readonly matching?: Partial<Rules['matching']>;
  readonly surge?: Partial<Rules['surge']>;
}

export interface Market extends RuleOverrides {
  readonly id: string;
  /** GeoJSON, so each position is longitude and then latitude. */
  readonly area:
    | { readonly type: 'Polygon'; readonly coordinates: number[][][] }
    | { readonly type: 'MultiPolygon'; readonly coordinates: number[][][][] };
  readonly region?: string;
}

export interface Settings extends Rules {
  readonly markets: readonly Market[];
}

/** A rule that is left out returns to its default. */
export interface SettingsChange extends RuleOverrides {
  readonly markets?: readonly Market[];
}
