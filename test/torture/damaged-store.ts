import { Random } from '../../replay/simulator/random.js';
import { type LocalStore, UnreadableValueError } from '../../state/stores/local-store.js';

/** What has befallen one disk. It goes with the disk to a later owner. */
class StoreDamage {
  /** For the next start, as a task's loop would keep it. */
  unreadable: UnreadableValueError | undefined;
  private isDue = false;

  constructor(private readonly disk: LocalStore) {}

  /** Spoils the next value to be read, whether by a start or by a handler. Only a rebuild brings it back. */
  strike() {
    this.isDue = true;
  }

  /** Calls off a strike that has not landed yet. */
  spare() {
    this.isDue = false;
  }

  readonly get = (key: string) => {
    const json = this.disk.get(key);
    if (!this.isDue || this.unreadable || json === undefined) return json;
    this.isDue = false;
    void this.disk.write([[key, `${json}}`]]);
    return this.disk.get(key);
  };

  /** Whether the error is the task's noticing the damage. */
  explains(error: unknown) {
    if (error instanceof UnreadableValueError) this.unreadable = error;
    return error instanceof UnreadableValueError;
  }
}

const known = new WeakMap<LocalStore, StoreDamage>();

export function damageOf(disk: LocalStore): StoreDamage {
  const damage = known.get(disk) ?? new StoreDamage(disk);
  known.set(disk, damage);
  return damage;
}

/**
 * Gives a function that now and then damages a disk, and says so. It draws its own numbers, and spares runs with a
 * planted bug, so that it does not move the few seeds that find the rarest of those.
 */
export function storeDamager(seed: number, sabotage: object) {
  const random = new Random(String(seed), 'damage');
  return (disk: LocalStore) => {
    const strikes = Object.keys(sabotage).length === 0 && random.chance(0.003);
    if (strikes) damageOf(disk).strike();
    return strikes;
  };
}
