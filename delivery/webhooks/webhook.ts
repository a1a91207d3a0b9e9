import { createHmac } from 'node:crypto';
import { InputError } from '../../schemas/input-error.js';
import { topics } from '../../schemas/topics.js';
import type { Logger } from '../../streams/logger.js';
import { httpUrl, type Tuning, type WebhookConfig } from '../config.js';
import type { DeliveryEvent, Destination, AttemptResult } from '../destination.js';
import { type DestinationAnswer, Endpoint, failedAnswer, failedCall } from '../http.js';
import { listedOnlyTypes, messageBody, messageId, typesOf } from './messages.js';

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
    events.includes(type) || (!listedOnlyTypes.includes(type) && events.includes(type.replace(/\..*/, '.*')));
  const wantsDrivers = events.some((type) => type.startsWith('driver.'));

  function post(event: DeliveryEvent, type: string, deadline: AbortSignal): Promise<AttemptResult> {
    // Signed at each attempt, because receivers refuse an old timestamp.
    const nowMs = Date.now();
    const [id, body, timestamp] = [
      messageId(event, type),
      messageBody(event, type, nowMs),
      String(Math.floor(nowMs / 1000)),
    ];
    const sign = (key: Buffer): string =>
      `v1,${createHmac('sha256', key).update(`${id}.${timestamp}.${body}`).digest('base64')}`;
    const headers = {
      'content-type': 'application/json',
      'webhook-id': id,
      'webhook-timestamp': timestamp,
      'webhook-signature': keys.map(sign).join(' '),
    };
    return endpoint.post(headers, body, deadline).then(verdictOn, (error) => failedCall(error, deadline));
  }

  return {
    name,
    tuning,
    startFrom,
    sources: [topics.rideEvents, topics.dispatchEvents, ...(wantsDrivers ? [topics.driverEvents] : [])],
    select: async (candidates) => candidates.filter((event) => typesOf(event).some(isWanted)),
    // An event's messages are one job, so a retry may repeat one that has arrived.
    async send(event, deadline) {
      let result: AttemptResult = { kind: 'skipped' };
      for (const type of typesOf(event).filter(isWanted)) {
        const latest = await post(event, type, deadline);
        if (latest.kind === 'failed') return latest;
        if (result.kind !== 'refused') result = latest;
      }
      return result;
    },
    close: () => endpoint.close(),
  };
}
