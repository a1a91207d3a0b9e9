import { isoTime } from '../../schemas/presentation.js';

/** The input that one version of the code handled. In a rolling upgrade, two of them overlap. */
export interface Stretch {
  readonly codeVersion: string;
  readonly from: string;
  readonly to: string;
  readonly records: number;
  /** Those put down to this version, which is none if it is the one that replays. */
  readonly divergences: number;
}

export class Stretches {
  private readonly byVersion = new Map<string, { fromMs: number; toMs: number; records: number }>();

  note(codeVersion: string, inputMs: number): void {
    let seen = this.byVersion.get(codeVersion);
    if (!seen) this.byVersion.set(codeVersion, (seen = { fromMs: inputMs, toMs: inputMs, records: 0 }));
    seen.fromMs = Math.min(seen.fromMs, inputMs);
    seen.toMs = Math.max(seen.toMs, inputMs);
    seen.records++;
  }

  /** Oldest first. */
  list(divergences: ReadonlyMap<string, number>): Stretch[] {
    return [...this.byVersion]
      .sort(([, a], [, b]) => a.fromMs - b.fromMs)
      .map(([codeVersion, { fromMs, toMs, records }]) => ({
        codeVersion,
        from: isoTime(fromMs),
        to: isoTime(toMs),
        records,
        divergences: divergences.get(codeVersion) ?? 0,
      }));
  }
}
