import type { OffsetRange, Position } from './log.js';

export class FencedError extends Error {
  override readonly name = 'FencedError';

  constructor(writerId: string, options?: ErrorOptions) {
    super(`Writer ${writerId} was fenced: another process has taken over its work.`, options);
  }
}

export class PositionLostError extends Error {
  override readonly name = 'PositionLostError';

  constructor(
    readonly position: Position,
    readonly bounds: OffsetRange,
  ) {
    super(
      `Offset ${position.offset} of ${position.topic} partition ${position.partition} is outside the log, ` +
        `which holds ${bounds.start} to ${bounds.end}. Retention removed it, or the topic was recreated.`,
    );
  }
}

export class LayoutMismatchError extends Error {
  override readonly name = 'LayoutMismatchError';
}
