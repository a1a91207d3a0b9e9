import { randomBytes, randomInt } from 'node:crypto';
import { type TopicDefinition, topics } from '../../schemas/topics.js';
import type { DriversMessage, Reply, ReplyAddress, RidesMessage } from '../../schemas/types.generated.js';
import { steadyMs } from '../../streams/clock/machine.js';
import type { Batch, TopicPartition } from '../../streams/log/log.js';
import type { InboxLags } from '../limits/inbox-lag.js';
import type { ApiMetrics } from '../metrics.js';
import type { Limits } from '../options.js';
import { Problem } from '../problems.js';
import type { Recent } from '../reads/recent.js';
import { withinDeadline } from './deadline.js';
import { handleEach, type ReaderAccess } from './follower.js';

/** A command before it has a reply address. */
type Unaddressed<M> = M extends { readonly reply: unknown } ? Omit<M, 'reply'> : never;
export type RideCommand = Unaddressed<RidesMessage>;
export type DriverCommand = Unaddressed<DriversMessage>;

/** Appends commands and waits for their replies. A refusal is thrown as a `Problem`, unless it asks for a price. */
export class Commands {
  readonly replies: TopicPartition;
  private readonly idPrefix = `${randomBytes(9).toString('base64url')}/`;
  private readonly waiting = new Map<string, (reply: Reply) => void>();
  private sent = 0;

  constructor(
    private readonly reading: ReaderAccess,
    private readonly lags: InboxLags,
    private readonly recent: Recent,
    private readonly limits: Limits,
    private readonly metrics: ApiMetrics,
    private readonly now: () => number,
  ) {
    this.replies = { topic: topics.replies.name, partition: randomInt(reading.partitions) };
  }

  toRides(command: RideCommand): Promise<Reply> {
    return this.send(topics.ridesInbox, (reply) => ({ ...command, reply }));
  }

  toDrivers(command: DriverCommand): Promise<Reply> {
    return this.send(topics.driversInbox, (reply) => ({ ...command, reply }));
  }

  async receive({ records }: Batch): Promise<void> {
    const ours = records.filter(({ key }) => key?.startsWith(this.idPrefix));
    await handleEach(this.reading, topics.replies, ours, (reply) => {
      const [, inbox = '', partition, sentAtMs, logTimeMs] = reply.commandId.split('/');
      const nowMs = steadyMs();
      this.lags.of(inbox, Number(partition)).answered(nowMs - Number(sentAtMs), nowMs);
      if (reply.ride) this.recent.noteRide(reply.ride);
      if (reply.driver) this.recent.noteDriver(reply.driver, Number(logTimeMs));
      this.waiting.get(reply.commandId)?.(reply);
    });
  }

  private async send<M extends RidesMessage | DriversMessage>(
    inbox: TopicDefinition<M>,
    addressed: (reply: ReplyAddress | null) => M,
  ): Promise<Reply> {
    const { log, codec, partitions } = this.reading;
    const nowMs = steadyMs();
    const partition = inbox.partitionOf(addressed(null), partitions);
    const lag = this.lags.of(inbox.name, partition);
    if (this.waiting.size >= this.limits.commandsInFlight) throw this.shed('in-flight');
    if (!lag.admits('command', nowMs)) throw this.shed('lag');

    // The id says where and when it was sent, so that a reply which nobody awaits any longer still shows the lag.
    const commandId = `${this.idPrefix}${inbox.name}/${partition}/${nowMs}/${this.now()}/${this.sent++}`;
    const record = codec.record(
      inbox,
      addressed({ commandId, partition: this.replies.partition }),
      partitions,
    );
    const replied = new Promise<Reply>((resolve, reject) => {
      this.waiting.set(commandId, resolve);
      log.append([record]).catch(reject);
    });
    lag.sent(nowMs);
    const reply = await withinDeadline(replied).finally(() => this.waiting.delete(commandId));
    const { refusal } = reply;
    if (refusal && refusal.code !== 'price-needed') throw new Problem(refusal.code, refusal.detail);
    return reply;
  }

  private shed(reason: 'lag' | 'in-flight'): Problem {
    this.metrics.shed.inc({ kind: 'command', reason });
    return new Problem('overloaded', 'Dispatch is too far behind to take this command. Repeat it shortly.');
  }
}

/** An entity that a successful reply to this command always carries. */
export function carried<K extends 'ride' | 'offer' | 'driver'>(reply: Reply, name: K): NonNullable<Reply[K]> {
  const entity = reply[name];
  if (!entity) throw new Error(`The reply to ${reply.commandId} has no ${name}.`);
  return entity;
}
