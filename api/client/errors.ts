export type ServerErrorCode =
  | 'wrong-region'
  | 'invalid-request'
  | 'unauthenticated'
  | 'forbidden'
  | 'suspended'
  | 'not-found'
  | 'offer-closed'
  | 'invalid-transition'
  | 'ride-in-progress'
  | 'quote-expired'
  | 'driver-unavailable'
  | 'version-conflict'
  | 'too-large'
  | 'idempotency-key-reused'
  | 'outside-service-area'
  | 'rate-limited'
  | 'internal'
  | 'overloaded'
  | 'unavailable'
  | 'outcome-unknown';

/** The client adds three: no answer came, the answer was not the API's, or the client was closed. */
export type ErrorCode = ServerErrorCode | 'unreachable' | 'unexpected-answer' | 'closed';

export class HailstreamError extends Error {
  override readonly name = 'HailstreamError';

  constructor(
    readonly code: ErrorCode,
    detail: string,
    /** Null if there was no HTTP answer. */
    readonly status: number | null = null,
    /** The server's `Retry-After`. */
    readonly retryAfterMs = 0,
  ) {
    super(detail);
  }
}

export function hasCode<C extends ErrorCode>(
  error: unknown,
  ...codes: C[]
): error is HailstreamError & { code: C } {
  return error instanceof HailstreamError && codes.includes(error.code as C);
}

export function closedError(): HailstreamError {
  return new HailstreamError('closed', 'The client is closed.');
}
