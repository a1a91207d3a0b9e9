import { type ConnectionState, HailstreamError, hasCode } from '../../../api/client/index.js';

const maxOutageMs = 120_000;

/** Sorts what goes wrong against a live server: ordinary races, errors to count, and reasons to stop. */
export class ErrorTally {
  private readonly counts = new Map<string, number>();
  private fatal: Error | undefined;
  private offlineSinceMs: number | undefined;

  readonly note = (error: unknown): void => {
    if (hasCode(error, 'offer-closed', 'invalid-transition', 'not-found', 'outside-service-area', 'closed'))
      return;
    if (
      !(error instanceof HailstreamError) ||
      hasCode(error, 'unreachable', 'unauthenticated', 'forbidden')
    ) {
      this.fatal ??= error as Error;
    } else this.counts.set(error.code, (this.counts.get(error.code) ?? 0) + 1);
  };

  readonly noteConnection = (state: ConnectionState): void => {
    if (state === 'offline') this.offlineSinceMs ??= Date.now();
    if (state === 'live' || state === 'polling') this.offlineSinceMs = undefined;
  };

  get isFatal(): boolean {
    return this.fatal !== undefined;
  }

  throwIfFatal(): void {
    this.checkOutage();
    if (this.fatal) throw this.fatal;
  }

  report(): { errors: number; errorsByCode: Record<string, number> } {
    const errors = [...this.counts.values()].reduce((sum, count) => sum + count, 0);
    return { errors, errorsByCode: Object.fromEntries(this.counts) };
  }

  private checkOutage(): void {
    if (Date.now() - (this.offlineSinceMs ?? Infinity) < maxOutageMs) return;
    this.fatal ??= new Error(`The server has been away for ${maxOutageMs / 1000} s.`);
  }
}
