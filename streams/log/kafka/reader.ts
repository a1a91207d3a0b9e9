import { PositionLostError } from '../errors.js';
import type { Batch, OffsetRange, Position, Reader, TopicPartition } from '../log.js';
import { byTopic, groupBy } from './broker.js';
import type { Cluster } from './cluster.js';
import { decodeCommitted } from './decode-batches.js';
import { asError, errorCode, isRetriable, onTopic, refusal } from './failures.js';
import { type Links, requestTimeoutMs } from './links.js';
import { fetchCommitted, type FetchedPartition } from './requests.js';

const longPollMs = 5000;
const maxPartitionBytes = 1 << 20;
/** For each broker. */
const maxFetchBytes = 4 << 20;
/** The first retry waits only for the cluster's recheck, since a change of leader is the usual cause. */
const [firstRetryDelayMs, retryDelayMs] = [75, 200];
/** A change of leader passes unnoticed. A longer outage is reported to the caller this often. */
const quietOutageMs = 5000;
const maxTimerMs = 2 ** 31 - 1;

interface FetchCursor extends TopicPartition {
  offset: number;
  /** Sent with each fetch. Without it a broker that has become a follower would go on serving, and slowly. */
  leaderEpoch: number;
  /** In a fetch, finding its leader, or waiting to try again. */
  busy: boolean;
  failingSince?: number;
}

/**
 * Keeps one long poll open to each leader. A fetch outlives the `poll` that began it and leaves its
 * result for the next, so short waits cost the broker nothing. None begins while a result is unread.
 */
export class KafkaReader implements Reader {
  private readonly links: Links;
  private readonly cursors: FetchCursor[];
  private readonly fetches = new Map<string, readonly FetchCursor[]>();
  private ready: Batch[] = [];
  private failure: Error | undefined;
  /** Set while a poll waits. */
  private wake: (() => void) | undefined;
  private closed = false;

  constructor(
    private readonly cluster: Cluster,
    from: readonly Position[],
    private readonly owner: { bounds(of: TopicPartition): Promise<OffsetRange>; onClosed(): void },
  ) {
    this.links = cluster.newLinks();
    this.cursors = from.map(({ topic, partition, offset }) => ({
      topic,
      partition,
      offset,
      leaderEpoch: -1,
      busy: false,
    }));
  }

  async poll(waitMs: number): Promise<Batch[]> {
    if (this.wake) throw new Error('A reader takes one poll at a time.');
    if (!this.hasNews()) {
      let timer: NodeJS.Timeout | undefined;
      await new Promise<void>((resolve) => {
        this.wake = resolve;
        timer = setTimeout(resolve, Math.min(waitMs, maxTimerMs));
        this.advance();
      });
      clearTimeout(timer);
      this.wake = undefined;
    }
    if (this.closed) return [];
    const { failure, ready } = this;
    this.failure = undefined;
    if (failure) throw failure;
    this.ready = [];
    return ready;
  }

  async close(): Promise<void> {
    this.closed = true;
    this.links.close();
    this.wake?.();
    this.owner.onClosed();
  }

  private hasNews(): boolean {
    return this.closed || this.failure !== undefined || this.ready.length > 0;
  }

  /** Ends the waiting poll if there is something to tell it, and otherwise sets every idle cursor going. */
  private advance(): void {
    if (!this.wake) return;
    if (this.hasNews()) return this.wake();
    const idle = this.cursors.filter((cursor) => !cursor.busy);
    const byLeader = groupBy(idle, (cursor) => {
      const route = this.cluster.knownRoute(cursor);
      [cursor.busy, cursor.leaderEpoch] = [true, route?.leaderEpoch ?? -1];
      return route?.leader;
    });
    for (const [leader, cursors] of byLeader) {
      if (leader === undefined) void this.findLeaders(cursors);
      else void this.fetch(leader, cursors);
    }
  }

  private async findLeaders(cursors: readonly FetchCursor[]): Promise<void> {
    const found: FetchCursor[] = [];
    await Promise.all(
      cursors.map((cursor) =>
        this.cluster.findRoute(cursor).then(
          () => found.push(cursor),
          (error) => this.retryLater([cursor], error),
        ),
      ),
    );
    this.release(found);
  }

  private async fetch(leader: string, newcomers: readonly FetchCursor[]): Promise<void> {
    // A partition that has moved to this broker must not wait out its long poll.
    const superseded = this.fetches.get(leader);
    if (superseded) this.links.drop(leader, 'the request was abandoned');
    const cursors = [...(superseded ?? []), ...newcomers];
    this.fetches.set(leader, cursors);

    const answer = await this.request(leader, cursors).catch(asError);
    if (this.fetches.get(leader) !== cursors) return;
    this.fetches.delete(leader);
    if (answer instanceof Error) return this.retryLater(cursors, answer);
    for (const cursor of cursors) {
      const fetched = answer
        .get(this.cluster.qualify(cursor.topic))
        ?.find((p) => p.partition === cursor.partition);
      try {
        if (fetched?.errorCode === errorCode.offsetOutOfRange) void this.reportLost(cursor);
        else this.accept(cursor, fetched);
      } catch (error) {
        this.retryLater([cursor], error);
      }
    }
    this.advance();
  }

  private async request(
    leader: string,
    cursors: readonly FetchCursor[],
  ): Promise<Map<string, FetchedPartition[]>> {
    const topics = byTopic(cursors, ({ partition, leaderEpoch, offset }) => ({
      partition,
      leaderEpoch,
      offset,
    }));
    for (const entry of topics) entry.topic = this.cluster.qualify(entry.topic);
    const request = fetchCommitted({
      maxWaitMs: longPollMs,
      maxBytes: maxFetchBytes,
      maxPartitionBytes,
      topics,
    });
    const answer = await this.links.exchange(leader, request, longPollMs + requestTimeoutMs);
    if (answer.errorCode !== 0) throw refusal(answer.errorCode, 'serve a fetch');
    return groupBy(answer.partitions, ({ topic }) => topic);
  }

  private accept(cursor: FetchCursor, fetched: FetchedPartition | undefined): void {
    const { topic, partition } = cursor;
    if (fetched?.errorCode !== 0) {
      const name = this.cluster.qualify(topic);
      throw refusal(fetched?.errorCode ?? -1, `read ${name} partition ${partition}`, onTopic('Read', name));
    }
    const { records, nextOffset } = decodeCommitted(fetched.batches, fetched.aborted, cursor);
    if (nextOffset > cursor.offset) {
      this.ready.push({ topic, partition, records, nextOffset, endOffset: fetched.highWatermark });
    }
    cursor.offset = nextOffset;
    cursor.failingSince = undefined;
    cursor.busy = false;
  }

  private async reportLost(cursor: FetchCursor): Promise<void> {
    const { topic, partition, offset, leaderEpoch } = cursor;
    const bounds = await this.owner.bounds(cursor).catch(asError);
    if (bounds instanceof Error) return this.retryLater([cursor], bounds);
    // Only the present leader is believed, and the bounds came from that one.
    if (this.cluster.knownRoute(cursor)?.leaderEpoch !== leaderEpoch) return this.release([cursor]);
    // Records may have arrived since, but then they are not the ones that this position came after.
    this.failure = new PositionLostError({ topic, partition, offset }, bounds);
    this.release([cursor]);
  }

  private retryLater(cursors: readonly FetchCursor[], error: unknown): void {
    if (this.closed) return;
    const now = performance.now();
    const isFirst = cursors.every(({ failingSince }) => failingSince === undefined);
    this.cluster.recheck();
    for (const cursor of cursors) {
      cursor.failingSince ??= now;
      if (!isRetriable(error) || now - cursor.failingSince >= quietOutageMs) {
        this.failure ??= asError(error);
        cursor.failingSince = now;
      }
    }
    setTimeout(() => this.release(cursors), isFirst ? firstRetryDelayMs : retryDelayMs).unref();
    if (this.failure) this.wake?.();
  }

  private release(cursors: readonly FetchCursor[]): void {
    for (const cursor of cursors) cursor.busy = false;
    this.advance();
  }
}
