import { topics } from '../schemas/topics.js';
import type { Refusal, Reply, ReplyAddress } from '../schemas/types.generated.js';
import type { TaskContext } from '../streams/types.js';

export interface Command {
  readonly reply: ReplyAddress | null;
}

type Sender = Pick<TaskContext, 'send'>;
export type ReplyContent = Partial<Pick<Reply, 'ride' | 'offer' | 'driver' | 'refusal' | 'erasedAt'>>;

export function answer({ reply }: Command, content: ReplyContent, ctx: Sender): void {
  if (!reply) return;
  const { commandId, partition } = reply;
  const empty = { refusal: null, ride: null, offer: null, driver: null, erasedAt: null };
  ctx.send(topics.replies, { type: 'Reply', commandId, partition, ...empty, ...content });
}

export function refuse(command: Command, code: Refusal['code'], detail: string, ctx: Sender): void {
  answer(command, { refusal: { code, detail } }, ctx);
}

/** The length keeps two people's keys apart, whatever characters they hold. */
export function scopedKey(personId: string, idempotencyKey: string): string {
  return `${personId.length}:${personId}:${idempotencyKey}`;
}
