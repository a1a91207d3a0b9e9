// What has ended is kept for a day, so that a repeated command gets its first answer. A queue with
// one timer does that, where a timer each would hold a day of rides in memory.
import { idempotencyMs } from '../schemas/entities.js';
import { storedRecord } from '../schemas/stored.js';
import type { Retired, UsedKey } from '../schemas/types.generated.js';
import { durableStore } from '../streams/builder.js';
import type { Store, TaskContext } from '../streams/types.js';
import { Ledger, type LedgerStore } from './ledger.js';

export type RetirementContext = TaskContext<'forget'> & {
  readonly retired: LedgerStore<Retired>;
  readonly usedKeys: Store<UsedKey>;
};

export const retirementStores = {
  retired: durableStore(storedRecord('RetiredSlot')),
  /** By digest: the idempotency keys of commands. */
  usedKeys: durableStore(storedRecord('UsedKey')),
};

const gatherMs = 60_000;
const maxForgottenAtOnce = 1000;

export function retire(id: string, ctx: RetirementContext): void {
  const forgetAtMs = ctx.now + idempotencyMs;
  new Ledger(ctx.retired, '').append({ id, forgetAtMs });
  if (ctx.deadline('forget', '') === undefined) ctx.schedule('forget', '', forgetAtMs + gatherMs);
}

/** The handler of the `forget` timer. */
export function forgetRetired<Ctx extends RetirementContext>(
  forget: (id: string, ctx: Ctx) => void,
): (key: string, ctx: Ctx) => void {
  return (_key, ctx) => {
    const queue = new Ledger(ctx.retired, '');
    let forgotten = 0;
    for (const [entry, { id, forgetAtMs }] of queue.entries()) {
      if (forgetAtMs > ctx.now) return ctx.schedule('forget', '', forgetAtMs + gatherMs);
      if (forgotten++ === maxForgottenAtOnce) return ctx.schedule('forget', '', ctx.now);
      if (ctx.usedKeys.get(id)) ctx.usedKeys.delete(id);
      else forget(id, ctx);
      queue.remove(entry);
    }
  };
}
