import { type Driver, hasCode, type OperatorClient } from '../../../client/index.js';

const maxDrivers = 20_000;
const pageSize = 5000;
const freshForMs = 10_000;

/** Every driver, on duty or not. It is read only while something shows it, since a large fleet's is megabytes. */
export class Roster {
  onChange: () => void = () => undefined;
  private drivers = new Map<string, Driver>();
  private reading: Promise<void> | null = null;
  private readAtMs = -Infinity;

  constructor(private readonly desk: OperatorClient) {
    desk.on('driver', (driver) => {
      this.drivers.set(driver.id, driver);
      if (this.drivers.size > 2 * maxDrivers) this.drivers.delete(this.drivers.keys().next().value ?? '');
      if (performance.now() - this.readAtMs < 2 * freshForMs) this.onChange();
    });
  }

  get(driverId: string): Driver | undefined {
    return this.drivers.get(driverId);
  }

  all(): Driver[] {
    return [...this.drivers.values()];
  }

  /** Null if there is no such driver. */
  lookUp(driverId: string): Promise<Driver | null> {
    return this.desk.getDriver(driverId).catch((error: unknown) => {
      if (hasCode(error, 'not-found', 'invalid-request')) return null;
      throw error;
    });
  }

  /** Does nothing if it was read a moment ago. */
  async refresh(): Promise<void> {
    if (performance.now() - this.readAtMs < freshForMs) return;
    await (this.reading ??= this.read().finally(() => (this.reading = null)));
  }

  private async read(): Promise<void> {
    const drivers = new Map<string, Driver>();
    let cursor: string | undefined;
    do {
      const { items, nextCursor } = await this.desk.listAllDrivers({ cursor, limit: pageSize });
      for (const driver of items) drivers.set(driver.id, driver);
      cursor = nextCursor ?? undefined;
    } while (cursor !== undefined && drivers.size < maxDrivers);
    for (const [id, told] of this.drivers)
      if (told.version > (drivers.get(id)?.version ?? Infinity)) drivers.set(id, told);
    this.drivers = drivers;
    this.readAtMs = performance.now();
    this.onChange();
  }
}
