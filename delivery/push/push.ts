import { topics } from '../../schemas/topics.js';
import type { OfferEvent } from '../../schemas/types.generated.js';
import type { Tuning } from '../config.js';
import type { DeliveryEvent, Destination, AttemptResult } from '../destination.js';
import { failedCall } from '../http.js';
import type { Device, DeviceTokens } from './device-tokens.js';

/** All that a push says. The app fetches the rest over its own connection. */
export interface PushPayload {
  readonly offerId: string;
  readonly expiresAtMs: number;
  /** How long the offer has left, by the log's clock. */
  readonly lifeMs: () => number;
}

export interface PushService {
  readonly platform: 'apns' | 'fcm';
  /** Rejects if the service gave no answer. */
  send(
    device: Pick<Device, 'token' | 'registeredAtMs'>,
    wake: PushPayload,
    deadline: AbortSignal,
  ): Promise<AttemptResult>;
  close(): void;
}

export function pushDestination(
  service: PushService,
  tokens: DeviceTokens,
  tuning: Tuning,
  now: () => number,
): Destination {
  function isOpenOffer(event: DeliveryEvent): event is OfferEvent {
    return event.type === 'OfferEvent' && event.offer.status === 'offered' && event.offer.expiresAt > now();
  }

  function deviceFor({ offer }: OfferEvent): Device | undefined {
    const device = tokens.get(offer.driverId);
    return device?.platform === service.platform ? device : undefined;
  }

  return {
    name: service.platform,
    tuning,
    startFrom: 'now',
    sources: [topics.dispatchEvents],
    async select(events) {
      const open = events.filter(isOpenOffer);
      if (open.length > 0) await tokens.refresh();
      return open.filter(deviceFor);
    },
    async send(event, deadline) {
      if (!isOpenOffer(event)) return { kind: 'skipped' };
      // Jobs hold no token, so an erasure or a new phone takes effect on what is already queued.
      await tokens.refresh();
      const { id: offerId, expiresAt: expiresAtMs, driverId } = event.offer;
      const device = deviceFor(event);
      if (!device || driverId === null) return { kind: 'skipped' };
      const verdict = await service
        .send(device, { offerId, expiresAtMs, lifeMs: () => expiresAtMs - now() }, deadline)
        .catch((error: unknown) => failedCall(error, deadline));
      if (verdict.kind === 'gone') await tokens.drop(driverId, device);
      return verdict;
    },
    close() {
      service.close();
      tokens.close();
    },
  };
}
