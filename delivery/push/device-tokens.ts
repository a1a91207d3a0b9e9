import type { Codec } from '../../schemas/codec.js';
import { topics } from '../../schemas/topics.js';
import type { DeviceToken } from '../../schemas/types.generated.js';
import { steadyMs } from '../../streams/clock/machine.js';
import { stopsReader } from '../../streams/dead-letters.js';
import { type Log, type LogRecord, tombstoneRetentionMs } from '../../streams/log/log.js';
import { readRange } from '../../streams/reading.js';

export interface Device {
  readonly platform: DeviceToken['platform'];
  readonly token: string;
  readonly registeredAtMs: number;
  /** Of the record that registered it. */
  readonly offset: number;
}

const dropsHeader = 'drops-offset';
const topic = topics.deviceTokens.name;

/** Each driver's device, read from the compacted topic when asked. */
export class DeviceTokens {
  private readonly devices = new Map<string, Device>();
  private readonly closing = new AbortController();
  private offset = 0;
  private readAtMs = 0;
  private reading: Promise<void> = Promise.resolve();
  private nextReading: Promise<void> | null = null;

  constructor(
    private readonly log: Log,
    private readonly codec: Codec,
  ) {}

  get(driverId: string | null): Device | undefined {
    return driverId === null ? undefined : this.devices.get(driverId);
  }

  /** Takes in whatever was registered before this call. Callers that wait together share one reading. */
  refresh(): Promise<void> {
    const read = (): Promise<void> => {
      this.nextReading = null;
      return this.readToEnd();
    };
    return (this.nextReading ??= this.reading = this.reading.then(read, read));
  }

  /**
   * The driver may register anew at any moment, and the log has no compare-and-set. So a drop names the
   * registration that it ends, and has a key of its own, lest compaction prefer it to a newer token.
   */
  async drop(driverId: string, device: Device): Promise<void> {
    const value = this.codec.encode({
      type: 'DeviceToken',
      driverId,
      platform: null,
      token: null,
    } as DeviceToken);
    const headers = { [dropsHeader]: String(device.offset) };
    await this.log.append([{ topic, partition: 0, key: `${driverId}\ndropped`, value, headers }]);
  }

  close(): void {
    this.closing.abort();
  }

  private async readToEnd(): Promise<void> {
    const { start, end } = await this.log.bounds(topic, 0);
    if (end > this.offset && steadyMs() - this.readAtMs > tombstoneRetentionMs) {
      // Compaction may have removed a deletion that this table never saw.
      this.devices.clear();
      [this.offset, this.readAtMs] = [0, steadyMs()];
    }
    const from = { topic, partition: 0, offset: Math.max(start, this.offset) };
    for await (const { records, nextOffset } of readRange(this.log, from, end, this.closing.signal)) {
      await this.codec.prepare(records);
      for (const record of records) this.apply(record);
      this.offset = nextOffset;
    }
    this.readAtMs = steadyMs();
  }

  private apply({ key, value, headers, offset, timeMs }: LogRecord): void {
    if (value === null) return void this.devices.delete(key ?? '');
    try {
      const { driverId, platform, token } = this.codec.decode(topics.deviceTokens, value);
      const drops = headers[dropsHeader];
      if (token !== null) this.devices.set(driverId, { platform, token, offset, registeredAtMs: timeMs });
      else if (drops === undefined || Number(drops) === this.get(driverId)?.offset)
        this.devices.delete(driverId);
    } catch (error) {
      // An unreadable record is passed over. It is no dead letter, since that topic is public.
      if (stopsReader(error)) throw error;
    }
  }
}
