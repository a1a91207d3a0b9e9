import type { Codec } from '../schemas/codec.js';
import { InputError } from '../schemas/input-error.js';
import type { Log } from '../streams/log/log.js';
import type { Logger } from '../streams/logger.js';
import { type DeliveryConfig, tuningOf } from './config.js';
import type { Destination } from './destination.js';
import { openApns } from './push/apns.js';
import { DeviceTokens } from './push/device-tokens.js';
import { openFcm } from './push/fcm.js';
import { pushDestination } from './push/push.js';
import { webhookDestination } from './webhooks/webhook.js';

function refuseSharedNames({ webhooks = [] }: DeliveryConfig): void {
  // Without regard to case, since a name is also a folder's.
  const taken = new Set(['apns', 'fcm']);
  for (const { name } of webhooks) {
    if (taken.has(name.toLowerCase())) {
      throw new InputError(
        `The webhook name "${name}" is taken. Each needs its own, other than apns and fcm.`,
      );
    }
    taken.add(name.toLowerCase());
  }
}

/** Checks the configuration and reads its keys. It calls no outside service. */
export async function openDestinations(
  config: DeliveryConfig,
  { log, codec, now }: { readonly log: Log; readonly codec: Codec; readonly now: () => number },
  logger: Logger,
): Promise<Destination[]> {
  refuseSharedNames(config);
  const { webhooks = [], push: { apns, fcm } = {}, delivery } = config;
  const all = webhooks.map((hook) => webhookDestination(hook, tuningOf(delivery, hook.delivery), logger));
  const tokens = new DeviceTokens(log, codec);
  if (apns) all.push(pushDestination(await openApns(apns), tokens, tuningOf(delivery, apns.delivery), now));
  if (fcm) all.push(pushDestination(await openFcm(fcm), tokens, tuningOf(delivery, fcm.delivery), now));
  // Read ahead, so that the first offer does not wait. It will try again if this fails.
  if (apns || fcm) tokens.refresh().catch(() => undefined);
  return all;
}
