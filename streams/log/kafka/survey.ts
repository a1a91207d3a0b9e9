import { type ClusterLayout, laterOf, layoutOf } from './cluster-layout.js';
import { KafkaError } from './failures.js';
import type { Links } from './links.js';
import { firstAnswers } from './quorum.js';
import { metadata } from './requests.js';

/** Any one broker may be cut off from the rest, so two must answer. A third is asked in case one is frozen. */
const [brokersAsked, answersNeeded] = [3, 2];
const secondAnswerWaitMs = 1000;

/** Finds the cluster's present layout by asking several brokers, and notes which of them are silent. */
export class Surveyor {
  private brokers: readonly string[] = [];
  private turn = 0;
  /** For each broker whose last survey failed, when its failures began and when the last one came. */
  private readonly silences = new Map<string, { fromMs: number; toMs: number }>();

  constructor(
    private readonly seeds: readonly string[],
    private readonly links: Links,
  ) {}

  async survey(topics: readonly string[]): Promise<ClusterLayout> {
    const layout = await this.askBrokers(topics).catch(async () => {
      // They may all have moved, and at the start none is known.
      const [first] = await firstAnswers(
        this.seeds.map((seed) => this.ask(seed, [])),
        1,
      );
      this.brokers = first?.brokers ?? [];
      return this.askBrokers(topics);
    });
    this.brokers = layout.brokers;
    for (const address of this.silences.keys()) {
      if (!this.brokers.includes(address)) this.silences.delete(address);
    }
    return layout;
  }

  /** A broker that counts as alive, and has not answered this process for that long. */
  silentFor(durationMs: number): string | undefined {
    return this.brokers.find((address) => {
      const silence = this.silences.get(address);
      return silence && silence.toMs - silence.fromMs >= durationMs;
    });
  }

  private async askBrokers(topics: readonly string[]): Promise<ClusterLayout> {
    const { brokers, silences } = this;
    if (brokers.length === 0) throw noBrokerIsReady();
    const first = this.turn++;
    const asked = brokers.filter(
      (address, at) => (at + first) % brokers.length < brokersAsked || silences.has(address),
    );
    const answers = asked.map(async (address) => {
      const askedAtMs = performance.now();
      try {
        const layout = await this.ask(address, topics);
        silences.delete(address);
        return layout;
      } catch (error) {
        silences.set(address, {
          fromMs: silences.get(address)?.fromMs ?? askedAtMs,
          toMs: performance.now(),
        });
        throw error;
      }
    });
    return (await firstAnswers(answers, answersNeeded, secondAnswerWaitMs)).reduce(laterOf);
  }

  private async ask(address: string, topics: readonly string[]): Promise<ClusterLayout> {
    const layout = layoutOf(await this.links.exchange(address, metadata(topics)), address);
    if (layout.brokers.length === 0) throw noBrokerIsReady();
    return layout;
  }
}

const noBrokerIsReady = (): Error => new KafkaError('No Kafka broker is ready.', { retriable: true });
