import { createHmac } from 'node:crypto';
import { InputError } from '../../schemas/input-error.js';
import { isoTime, offerJson, rideJson } from '../../schemas/presentation.js';
import { topics } from '../../schemas/topics.js';
import type { Logger } from '../../streams/logger.js';
import { httpUrl, type Tuning, type WebhookConfig } from '../config.js';
import type { DeliveryEvent, Destination, AttemptResult } from '../destination.js';
import { type DestinationAnswer, Endpoint, failedAnswer, failedCall } from '../http.js';

const advisedKeyBytes = 24;
/** Request Timeout, Too Early and Too Many Requests: the 4xx answers that invite another try. */
const passingStatuses = new Set([408, 425, 429]);

function keyOf(secret: string, subject: string): Buffer {
  const base64 = /^whsec_([A-Za-z0-9+/]{2,}={0,2})$/.exec(secret.trim())?.[1];
  if (base64 !== undefined) return Buffer.from(base64, 'base64');
  throw new InputError(
    `${subject} must be whsec_ and then base64. To make one: echo "whsec_$(openssl rand -base64 32)"`,
  );
}

function typeOf(event: DeliveryEvent): string {
  return event.type === 'RideEvent' ? `ride.${event.ride.status}` : `offer.${event.offer.status}`;
}

/** A full stop separates the signed parts, so some verifiers refuse an id that holds one. */
function idOf(event: DeliveryEvent): string {
  return event.id.replaceAll('.', '_');
}

function bodyOf(event: DeliveryEvent, nowMs: number): string {
  const data = event.type === 'RideEvent' ? rideJson(event.ride) : offerJson(event.offer, nowMs);
  return JSON.stringify({ id: idOf(event), type: typeOf(event), timestamp: isoTime(event.at), data });
}

function verdictOn(answer: DestinationAnswer): AttemptResult {
  const { status } = answer;
  if (status >= 200 && status < 300) return { kind: 'delivered' };
  if (status >= 500 || passingStatuses.has(status)) return failedAnswer(answer, `HTTP ${status}`);
  return { kind: 'refused', reason: `HTTP ${status}${status < 400 ? ': redirects are not followed' : ''}` };
}

/** A receiver of Standard Webhooks. */
export function webhookDestination(config: WebhookConfig, tuning: Tuning, logger: Logger): Destination {
  const { name, events = ['ride.*', 'offer.*'], startFrom = 'now' } = config;
  const endpoint = new Endpoint(httpUrl(config.url, `The url of webhook ${name}`));
  const keys = (['secret', 'previousSecret'] as const).flatMap((field) => {
    const secret = config[field];
    return secret === undefined ? [] : [keyOf(secret, `The ${field} of webhook ${name}`)];
  });
  if (keys.some((key) => key.length < advisedKeyBytes)) {
    logger.warn({ destination: name }, `a webhook secret is shorter than ${advisedKeyBytes} bytes`);
  }
  const isWanted = (type: string): boolean =>
    events.some(
      (wanted) => wanted === type || (wanted.endsWith('*') && type.startsWith(wanted.slice(0, -1))),
    );

  return {
    name,
    tuning,
    startFrom,
    sources: [topics.rideEvents, topics.dispatchEvents],
    select: async (candidates) => candidates.filter((event) => isWanted(typeOf(event))),
    send(event, deadline) {
      // Signed at each attempt, because receivers refuse an old timestamp.
      const nowMs = Date.now();
      const [id, body, timestamp] = [idOf(event), bodyOf(event, nowMs), String(Math.floor(nowMs / 1000))];
      const sign = (key: Buffer): string =>
        `v1,${createHmac('sha256', key).update(`${id}.${timestamp}.${body}`).digest('base64')}`;
      const headers = {
        'content-type': 'application/json',
        'webhook-id': id,
        'webhook-timestamp': timestamp,
        'webhook-signature': keys.map(sign).join(' '),
      };
      return endpoint.post(headers, body, deadline).then(verdictOn, (error) => failedCall(error, deadline));
    },
    close: () => endpoint.close(),
  };
}
