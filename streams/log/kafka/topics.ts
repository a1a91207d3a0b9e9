import { LayoutMismatchError } from '../errors.js';
import { tombstoneRetentionMs, type TopicSpec } from '../log.js';
import { minInSync } from './cluster-layout.js';
import type { Cluster } from './cluster.js';
import { errorCode, KafkaError, onTopic, patienceMs, refusal, retrying } from './failures.js';
import type { Links } from './links.js';
import { Offsets } from './offsets.js';
import { changeSettings, type Outcome, topicResource } from './requests.js';

const dayMs = 24 * 3_600_000;
const minSegmentMs = 60_000;
const controllerTimeoutMs = 10_000;

type TopicSettings = Readonly<Record<string, string>>;

/** Creates what is missing, checks what is there, and waits until every partition's leader serves it. */
export async function ensureTopics(
  cluster: Cluster,
  links: Links,
  specs: readonly TopicSpec[],
): Promise<void> {
  await retrying(async () => {
    const found = await Promise.all(specs.map(({ name }) => cluster.lookUpRoutes(name)));
    specs.forEach((spec, index) => checkPartitions(spec, found[index]?.length ?? 0));
    const missing = specs.filter((_, index) => found[index]?.length === 0);
    if (missing.length > 0) await create(cluster, links, missing);
  }, 2 * patienceMs);

  const offsets = new Offsets(cluster, links);
  for (const spec of specs) {
    await retrying(() => checkServed(cluster, offsets, spec), 2 * patienceMs);
    await retrying(() => checkSettings(cluster, links, spec), 2 * patienceMs);
  }
}

/** Time must come from the log, and the wrong cleanup would lose either state or events. */
function requiredSettings({ retention }: TopicSpec): TopicSettings {
  return {
    'message.timestamp.type': 'LogAppendTime',
    'cleanup.policy': retention === 'compact' ? 'compact' : 'delete',
  };
}

function retentionSettings({ retention }: TopicSpec): TopicSettings {
  if (retention === 'compact') return { 'delete.retention.ms': String(tombstoneRetentionMs) };
  return { 'retention.ms': String(Number.isFinite(retention.ms) ? Math.ceil(retention.ms) : -1) };
}

/** Kafka cleans only closed segments, so they are closed by age too: erased data must leave a quiet topic. */
function segmentSettings({ retention }: TopicSpec): TopicSettings {
  if (retention === 'compact')
    return { 'max.compaction.lag.ms': String(dayMs), 'segment.bytes': String(64 << 20) };
  const segmentMs = Math.ceil(Math.max(minSegmentMs, Math.min(retention.ms, dayMs)));
  return { 'retention.bytes': '-1', 'segment.ms': String(segmentMs) };
}

function brokerSettings(replicationFactor: number): TopicSettings {
  return {
    'min.insync.replicas': String(minInSync(replicationFactor)),
    'unclean.leader.election.enable': 'false',
    'compression.type': 'producer',
    'max.message.bytes': String(1 << 20),
  };
}

/**
 * Managed brokers keep some settings to themselves. Each optional one that a refusal names is left out of
 * the next attempt, and all of them if it names none.
 */
async function withAllowedSettings(
  { logger }: Cluster,
  topic: string,
  [needed, optional]: readonly [TopicSettings, TopicSettings],
  attempt: (settings: TopicSettings) => Promise<Outcome>,
): Promise<Outcome> {
  const refusals: readonly number[] = [errorCode.invalidSetting, errorCode.policyViolation];
  let kept = Object.entries(optional);
  const reasons: string[] = [];
  for (;;) {
    const outcome = await attempt({ ...needed, ...Object.fromEntries(kept) });
    if (kept.length === 0 || !refusals.includes(outcome.errorCode)) {
      const leftOut = Object.keys(optional).filter((name) => !kept.some(([each]) => each === name));
      if (outcome.errorCode === 0 && leftOut.length > 0) {
        logger.warn(
          { topic, leftOut, reasons },
          "The brokers refused some of a topic's settings, so their own apply.",
        );
      }
      return outcome;
    }
    const reason = outcome.errorMessage ?? '';
    const unnamed = kept.filter(([name]) => !reason.includes(name));
    kept = unnamed.length < kept.length ? unnamed : [];
    reasons.push(reason);
  }
}

async function create(cluster: Cluster, links: Links, specs: readonly TopicSpec[]): Promise<void> {
  const replicationFactor = cluster.options.replicationFactor ?? Math.min(3, cluster.brokers.length);
  cluster.logger.info(
    { topics: specs.map(({ name }) => cluster.qualify(name)), replicationFactor },
    'Creating topics.',
  );
  for (const spec of specs) {
    const topic = cluster.qualify(spec.name);
    const needed = { ...requiredSettings(spec), ...retentionSettings(spec) };
    const optional = { ...segmentSettings(spec), ...brokerSettings(replicationFactor) };
    const { errorCode: code, errorMessage: detail } = await withAllowedSettings(
      cluster,
      topic,
      [needed, optional],
      async (settings) => {
        const configEntries = Object.entries(settings).map(([name, value]) => ({ name, value }));
        const topics = [{ topic, numPartitions: spec.partitions, replicationFactor, configEntries }];
        const { topicErrors } = await cluster.askAny(
          (broker) => broker.createTopics({ topics, timeout: controllerTimeoutMs }),
          2 * controllerTimeoutMs,
          links,
        );
        return topicErrors[0] ?? { errorCode: errorCode.unexpected, errorMessage: null };
      },
    );
    // Another process that is starting may have been first.
    if (code !== 0 && code !== errorCode.topicExists)
      throw refusal(code, `create ${topic}`, { detail, ...onTopic('Create', topic) });
  }
}

function checkPartitions({ name, partitions }: TopicSpec, found: number): void {
  if (found === 0 || found === partitions) return;
  throw new LayoutMismatchError(
    `The topic ${name} has ${found} partitions, not ${partitions}. The count is fixed when the data is created: ` +
      `use ${found}, or another namespace.`,
  );
}

async function checkServed(cluster: Cluster, offsets: Offsets, spec: TopicSpec): Promise<void> {
  const { length: found } = await cluster.lookUpRoutes(spec.name);
  if (found === 0) {
    throw new KafkaError(`The new topic ${cluster.qualify(spec.name)} has not reached the brokers.`, {
      retriable: true,
    });
  }
  checkPartitions(spec, found);
  for (let partition = 0; partition < found; partition++) await offsets.end({ topic: spec.name, partition });
}

async function readSettings(cluster: Cluster, topic: string, configNames: string[]): Promise<TopicSettings> {
  const request = { resources: [{ type: topicResource, name: topic, configNames }] };
  const [found] = (await cluster.askAny((broker) => broker.describeConfigs(request))).resources;
  if (found?.errorCode !== 0) {
    throw refusal(
      found?.errorCode ?? errorCode.unexpected,
      `show the settings of ${topic}`,
      onTopic('DescribeConfigs', topic),
    );
  }
  return Object.fromEntries(
    found.configEntries.map(({ configName, configValue }) => [configName, configValue]),
  );
}

async function checkSettings(cluster: Cluster, links: Links, spec: TopicSpec): Promise<void> {
  const topic = cluster.qualify(spec.name);
  const required = requiredSettings(spec);
  const found = await readSettings(cluster, topic, [...Object.keys(required), 'retention.ms']);
  for (const [name, value] of Object.entries(required)) {
    if ((found[name] ?? value) === value) continue;
    throw new LayoutMismatchError(`The topic ${topic} has ${name}=${found[name]}. Set it to ${value}.`);
  }

  const retention = retentionSettings(spec);
  const [fromMs, toMs] = [found['retention.ms'], retention['retention.ms']];
  if (toMs === undefined || fromMs === toMs || cluster.options.keepsRetention) return;
  const { errorCode: code, errorMessage: detail } = await withAllowedSettings(
    cluster,
    topic,
    [retention, segmentSettings(spec)],
    (settings) =>
      cluster.askAny(
        (broker) => broker.exchange(changeSettings(topic, settings)),
        controllerTimeoutMs,
        links,
      ),
  );
  const change = `the retention of ${topic} from ${fromMs} ms to ${toMs} ms`;
  if (code !== 0) throw refusal(code, `change ${change}`, { detail, ...onTopic('AlterConfigs', topic) });
  cluster.logger.info({ topic }, `Changed ${change}.`);
}
