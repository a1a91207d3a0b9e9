// A topology with nothing of taxis in it, for testing the runtime.
import { durableStore, residentStore, topology, volatileStore } from '../../streams/builder.js';
import type { Codec, Topic } from '../../streams/types.js';

export type CounterMessage =
  | { type: 'Add'; key: string; fail?: boolean }
  | { type: 'Count'; key: string }
  | { type: 'Remove'; key: string }
  | { type: 'Alarm'; key: string; afterMs: number }
  | { type: 'Seen'; items: string[] }
  | { type: 'Ask'; key: string }
  | { type: 'Tick' };

const topicNamed = <M extends { type: string }>(name: string): Topic<M> => ({
  name,
  keyOf: () => null,
  partitionOf: () => 0,
});

export const jsonCodec: Codec = {
  encode: (message) => Buffer.from(JSON.stringify(message)),
  prepare: async () => undefined,
  decode(_topic, value) {
    const message = JSON.parse(value?.toString() ?? '');
    if (message.type === 'Newer')
      throw Object.assign(new Error('upgrade this process'), { stopsReader: true });
    return message;
  },
};

const count = { schema: 'long', read: Number };
const flag = { schema: 'boolean', read: Boolean };

export function counterTopology(name = 'counter') {
  const inbox = topicNamed<CounterMessage>(`${name}.inbox`);
  const said = topicNamed<{ type: 'Said'; text: string }>(`${name}.said`);
  const built = topology(name)
    .source(inbox)
    .stores({ counts: durableStore(count), keys: residentStore(flag), seenAt: volatileStore(count) })
    .on('Add', ({ key, fail }, ctx) => {
      ctx.counts.put(key, (ctx.counts.get(key) ?? 0) + 1);
      ctx.keys.put(key, true);
      ctx.send(said, { type: 'Said', text: `${key}=${ctx.counts.get(key)} of ${ctx.keys.size}` });
      if (!fail) return;
      ctx.seenAt.put(key, ctx.now);
      ctx.schedule('alarm', key, ctx.now);
      throw new Error('told to fail');
    })
    .on('Count', ({ key }, ctx) => ctx.counts.put(key, (ctx.counts.get(key) ?? 0) + 1))
    .on('Remove', ({ key }, ctx) => [ctx.counts, ctx.keys].forEach((store) => store.delete(key)))
    .on('Alarm', ({ key, afterMs }, ctx) => ctx.schedule('alarm', key, ctx.now + afterMs))
    .on('Ask', ({ key }, ctx) =>
      ctx.send(said, { type: 'Said', text: `${key} ${ctx.seenAt.get(key) ? 'seen' : 'unseen'}` }),
    )
    .onEach('Seen', (key, ctx) => {
      ctx.seenAt.put(key, ctx.now);
      ctx.counts.put('sightings', (ctx.counts.get('sightings') ?? 0) + 1);
      if (key === 'bad') throw new Error('a bad item');
    })
    .onTimer('alarm', (key, ctx) => {
      ctx.send(said, { type: 'Said', text: `alarm ${key}` });
      if (key === 'bad' && !ctx.keys.get('mended')) throw new Error('a bad timer');
    })
    .refill(() => 60_000)
    .sinks(said);
  return { topology: built, inbox, said };
}
