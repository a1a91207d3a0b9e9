import type { ClientOptions, OperatorClient } from '../../client/index.js';
import { find, setText } from './dom.js';
import { serverNowMs } from './model/clock.js';
import { report } from './notices.js';
import { type Poll, poll } from './timing.js';
import { clockText } from './words/times.js';

/** Somebody is waiting at the desk, who must hear of a failure at once. Forms and lists do their own repeating. */
export const impatience: Partial<ClientOptions> = {
  retryForMs: 0,
  probeAfterMs: 1000,
  pollAfterMs: 1500,
  pollMs: 1500,
};
export const longSilenceMs = 3500;
const checkEveryMs = 250;

export function isConnected({ state, silentForMs }: OperatorClient): boolean {
  return (state === 'live' || state === 'polling') && silentForMs < longSilenceMs;
}

/** A poll that also reads as soon as a connection is made. */
export function keepReading(
  desk: OperatorClient,
  everyMs: number,
  read: () => Promise<unknown>,
  evenHidden = false,
): Poll {
  const reading = poll(
    everyMs,
    async () => void (desk.state === 'offline' || (await read())),
    report,
    evenHidden,
  );
  const stopListening = desk.on('connection', () => isConnected(desk) && reading.now());
  return {
    now: reading.now,
    stop() {
      reading.stop();
      stopListening();
    },
  };
}

export function showConnection(desk: OperatorClient, timeZone: () => string): void {
  let silentChecks = 0;
  let lastDataMs: number | null = null;

  function check(): void {
    const { state, silentForMs } = desk;
    // A page that was itself held up has messages waiting, so one look proves nothing.
    silentChecks = silentForMs < longSilenceMs || document.hidden ? 0 : silentChecks + 1;
    if (isConnected(desk)) lastDataMs = serverNowMs() - silentForMs;
    const isLost = state === 'offline' || silentChecks > 1;
    const shown = isLost ? 'lost' : state;
    const names: Readonly<Record<string, string>> = { live: 'Live', polling: 'Polling', lost: 'Offline' };
    const lastData = (): string =>
      lastDataMs === null
        ? 'No data has come yet.'
        : `The last data came at ${clockText(lastDataMs, timeZone())}.`;
    const { dataset } = find('#workspace');
    if (dataset.connection !== shown) dataset.connection = shown;
    setText(find('#connection'), names[shown] ?? 'Connecting');
    setText(find('#outage'), isLost ? `Connection lost. ${lastData()} Trying again…` : '');
    setText(
      find('#polling'),
      shown === 'polling' ? `Live updates do not get through, so the page keeps asking. ${lastData()}` : '',
    );
  }

  desk.on('error', report);
  desk.on('connection', check);
  setInterval(check, checkEveryMs);
}
