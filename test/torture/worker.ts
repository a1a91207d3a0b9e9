import type { Random } from '../../replay/simulator/random.js';
import type { LocalStore } from '../../state/stores/local-store.js';
import { MemoryLocalStore } from '../../state/stores/memory-store.js';
import { FencedError } from '../../streams/log/errors.js';
import type { Log, Reader, Writer } from '../../streams/log/log.js';
import { Task, type TaskOptions } from '../../streams/task.js';
import { overriding } from '../support/overriding.js';
import { damageOf } from './damaged-store.js';

export const commitFaults = [
  'before the transaction',
  'with the transaction still under way',
  'with the reply lost',
  'before the disk write',
  'after the disk write',
] as const;

export type CommitFault = (typeof commitFaults)[number];

export class Crash extends Error {}

/** One process's hold on one task, with everything that can go wrong between it and the log. */
export class Worker {
  task: Task | null = null;
  /** Strikes the next commit, which may be a start's. */
  fault: CommitFault | null = null;
  /** A transaction that its dead writer left behind. It lands unless a new writer fences it first. */
  straggler: (() => Promise<unknown>) | null = null;

  constructor(
    private readonly options: Omit<TaskOptions, 'openStore'>,
    private readonly random: Random,
    private readonly sabotage: (writer: Writer, disk: LocalStore) => Writer,
    public disk = new MemoryLocalStore(),
  ) {}

  /** Starts the task if it is down, or else lets it take one step. */
  async step() {
    const damage = damageOf(this.disk);
    try {
      if (this.task) return void (await this.task.step(0));
      this.task = await Task.start({
        ...this.options,
        log: this.faultyLog(),
        openStore: async () => this.faultyDisk(),
        unreadable: damage.unreadable,
      });
      damage.unreadable = undefined;
    } catch (error) {
      if (!(error instanceof Crash || error instanceof FencedError || damage.explains(error))) throw error;
      await this.crash();
    }
  }

  async crash() {
    await this.task?.close();
    this.task = null;
  }

  private strike(fault: CommitFault) {
    if (this.fault !== fault) return;
    this.fault = null;
    throw new Crash(fault);
  }

  private faultyDisk(): LocalStore {
    const { disk } = this;
    return overriding(disk, {
      get: damageOf(disk).get,
      write: async (changes) => {
        this.strike('before the disk write');
        await disk.write(changes);
        this.strike('after the disk write');
      },
    });
  }

  private faultyLog(): Log {
    const { log } = this.options;
    return overriding(log, {
      openReader: (from) => this.choppy(log.openReader(from)),
      openWriter: async (id) => this.sabotage(this.faultyWriter(await log.openWriter(id)), this.disk),
    });
  }

  private faultyWriter(writer: Writer): Writer {
    return {
      close: async () => undefined,
      commit: async (records) => {
        this.strike('before the transaction');
        if (this.fault === 'with the transaction still under way')
          this.straggler = () => writer.commit(records);
        this.strike('with the transaction still under way');
        const ends = await writer.commit(records);
        this.strike('with the reply lost');
        return ends;
      },
    };
  }

  /** Cuts batches at random, since no event may depend on how records were batched. */
  private choppy(reader: Reader): Reader {
    let held: Awaited<ReturnType<Reader['poll']>>[number] | undefined;
    return {
      close: () => reader.close(),
      poll: async () => {
        const batch = held ?? (await reader.poll(0))[0];
        if (!batch) return [];
        const count = this.random.chance(0.3) ? 1 + this.random.below(batch.records.length) : Infinity;
        const next = batch.records[count];
        held = next && { ...batch, records: batch.records.slice(count) };
        return [next ? { ...batch, records: batch.records.slice(0, count), nextOffset: next.offset } : batch];
      },
    };
  }
}
