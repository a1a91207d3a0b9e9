import { parentCell, surgeCellOf } from '../../geo/cells.js';
import type { Point } from '../../geo/distance.js';
import { partitionOfKey } from '../../schemas/partitioning.js';
import type { Market } from '../../schemas/settings.js';
import { topics } from '../../schemas/topics.js';
import { steadyMs } from '../../streams/clock/machine.js';
import type { LogAccess } from '../log/access.js';
import type { ApiMetrics } from '../metrics.js';
import type { Limits } from '../options.js';
import { Problem } from '../problems.js';
import { Governor } from './governor.js';
import type { InboxLag, InboxLags } from './inbox-lag.js';
import { TokenBuckets } from './token-bucket.js';
import { Turnstile } from './turnstile.js';

export interface Applicant {
  readonly riderId: string;
  readonly pickup: Point;
  readonly market: Market;
}

type ShardLayout = Pick<LogAccess, 'partitions' | 'shardResolution'>;

export const maxQueueWaitMs = 15_000;

/**
 * Requests let in for each turn of the event loop. An idle loop turns so fast that this limits nothing. In a
 * saturated process, short turns keep another market's offers quick, and long ones share each commit among more.
 * Node also accepts only one connection in a turn, so long turns keep new callers out, whatever they came for.
 */
const entriesPerTurn = { fewest: 0.25, most: 32 };
const marketStaysActiveMs = 60_000;

export function cellsLagOf(
  lags: InboxLags,
  cell: string,
  { partitions, shardResolution }: ShardLayout,
): InboxLag {
  return lags.of(topics.cellsInbox.name, partitionOfKey(parentCell(cell, shardResolution), partitions));
}

/**
 * Decides which quotes and new requests to take. Rides are partitioned by rider, so a crowd in one market
 * would lengthen every inbox. It waits here instead, where other markets and rides under way can pass it.
 */
export class Admission {
  private readonly byCell: TokenBuckets;
  private readonly byMarket: TokenBuckets;
  private readonly governor: Governor;
  private readonly turnstiles = new Map<string, Turnstile>();
  private lastMarketId: string | null = null;
  private sharedUntilMs = 0;

  constructor(
    private readonly layout: ShardLayout,
    private readonly lags: InboxLags,
    private readonly limits: Limits,
    private readonly metrics: ApiMetrics,
  ) {
    this.governor = new Governor(limits.crowdBusyPercent / 100);
    this.byCell = new TokenBuckets({ perSecond: limits.cellRequestsPerSecond, burst: limits.cellBurst });
    this.byMarket = new TokenBuckets({
      perSecond: limits.marketRequestsPerSecond,
      burst: limits.marketBurst,
    });
  }

  admitQuote(applicant: Applicant): void {
    const delayMs = this.turnstileOf(applicant.market).delayMs(steadyMs());
    if (delayMs >= this.limits.shedRequestsLagMs) throw this.shed('quote', 'market-queue');
    this.shedIfLagging('quote', applicant, surgeCellOf(applicant.pickup));
  }

  admitRequest(applicant: Applicant): void {
    const { market } = applicant;
    const cell = surgeCellOf(applicant.pickup);
    const nowMs = steadyMs();
    // The cell first, so that calls refused there do not use up the rest of the market's share.
    this.limit('cell', market, this.byCell.take(cell, nowMs));
    this.limit('market', market, this.byMarket.take(market.id, nowMs));
    const line = this.turnstileOf(market);
    const { marketRequestsWaiting, shedRequestsLagMs } = this.limits;
    if (!line.hasRoom(marketRequestsWaiting, nowMs) || line.standstillMs(nowMs) >= shedRequestsLagMs) {
      throw this.shed('request', 'market-queue');
    }
    this.shedIfLagging('request', applicant, cell);
  }

  /** Runs `send` when it is an admitted request's turn in its market. */
  async inTurn<T>(market: Market, send: () => Promise<T>): Promise<T> {
    if ((this.lastMarketId ?? market.id) !== market.id) this.sharedUntilMs = steadyMs() + marketStaysActiveMs;
    this.lastMarketId = market.id;
    const turnstile = this.turnstileOf(market);
    if (!(await turnstile.enter())) throw this.shed('request', 'market-queue');
    try {
      return await send();
    } finally {
      turnstile.leave();
    }
  }

  private limit(limit: 'cell' | 'market', market: Market, retryAfterMs: number): void {
    if (retryAfterMs === 0) return;
    this.governor.noteRefusal();
    this.metrics.rateLimited.inc({ limit, market: market.id });
    const where = limit === 'cell' ? 'near this pickup' : `in the market ${market.id}`;
    throw new Problem('rate-limited', `There are too many new requests ${where}.`, { retryAfterMs });
  }

  private shedIfLagging(kind: 'quote' | 'request', { riderId }: Applicant, cell: string): void {
    const { lags, layout } = this;
    const nowMs = steadyMs();
    const rides = lags.of(topics.ridesInbox.name, partitionOfKey(riderId, layout.partitions));
    const cells = cellsLagOf(lags, cell, layout);
    if (!cells.admits(kind, nowMs) || !rides.admits(kind, nowMs)) throw this.shed(kind, 'lag');
  }

  private shed(kind: 'quote' | 'request', reason: 'lag' | 'market-queue'): Problem {
    if (kind === 'request') this.governor.noteRefusal();
    this.metrics.shed.inc({ kind, reason });
    return new Problem('overloaded', `Dispatch is behind, and takes no new ${kind} here for now.`);
  }

  private turnstileOf({ id }: Market): Turnstile {
    let turnstile = this.turnstiles.get(id);
    if (!turnstile) {
      const isShared = (): boolean => steadyMs() < this.sharedUntilMs;
      turnstile = new Turnstile(
        this.limits.marketRequestsInFlight,
        maxQueueWaitMs,
        // Counting turns keeps the loop spinning, which would hide its idle time from the governor.
        () => entriesPerTurn[isShared() && !this.governor.isCrowded ? 'fewest' : 'most'],
        () => (isShared() ? this.governor.take(id, steadyMs()) : 0),
      );
      this.turnstiles.set(id, turnstile);
    }
    return turnstile;
  }
}
