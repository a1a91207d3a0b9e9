import kafkajs from 'kafkajs';
import { Links } from '../../streams/log/kafka/links.js';
import { changeSettings } from '../../streams/log/kafka/requests.js';
import { until } from '../storm/caller.js';

export async function withAdmin<T>(
  broker: string,
  work: (admin: kafkajs.Admin) => Promise<T>,
  options: Partial<kafkajs.KafkaConfig> = {},
): Promise<T> {
  const admin = new kafkajs.Kafka({
    brokers: [broker],
    logLevel: kafkajs.logLevel.NOTHING,
    ...options,
  }).admin();
  try {
    await admin.connect();
    return await work(admin);
  } finally {
    await admin.disconnect();
  }
}

export async function topicSettings(broker: string, topic: string): Promise<Record<string, string>> {
  const request = {
    resources: [{ type: kafkajs.ConfigResourceTypes.TOPIC, name: topic }],
    includeSynonyms: false,
  };
  const { resources } = await withAdmin(broker, (admin) => admin.describeConfigs(request));
  return Object.fromEntries(
    resources
      .flatMap(({ configEntries }) => configEntries)
      .map((entry) => [entry.configName, entry.configValue]),
  );
}

/** As an operator would. kafkajs can only replace all of a topic's settings. */
export async function setTopicSetting(
  broker: string,
  topic: string,
  name: string,
  value: string,
): Promise<void> {
  const links = new Links({}, () => undefined);
  await links.exchange(broker, changeSettings(topic, { [name]: value })).finally(() => links.close());
  await until(
    `${topic} to have its ${name}`,
    async () => (await topicSettings(broker, topic))[name] === value,
  );
}
