import assert from 'node:assert/strict';
import { movePoint } from '../../geo/distance.js';
import type { Random } from '../../replay/simulator/random.js';
import type { Codec } from '../../schemas/codec.js';
import { topics } from '../../schemas/topics.js';
import type * as Avro from '../../schemas/types.generated.js';
import type { Log } from '../../streams/log/log.js';
import { asDriver, asRider, heartbeat, operator, requestRide, setStatus } from '../support/messages.js';
import type { Auditor } from './auditor.js';
import { unicodeIds, unicodeStem } from './ids.js';

type Message = Avro.RidesMessage | Avro.DriversMessage;
type Command = Extract<Message, { reply: unknown }>;

/** Few people in a small area, so that they get in one another's way. It straddles a shard border. */
const centre = { lat: 40.7536, lng: -73.9832 };
const crowd = 4;

export function pick<T>(random: Random, items: readonly T[]): T | undefined {
  return items[random.below(items.length)];
}

/** Riders, drivers and an operator who act at random, on news that may be old, and repeat themselves. */
export class People {
  readonly sent: Command[] = [];
  private readonly places = new Map<string, Avro.Point>();
  private readonly driverIds: string[];
  private readonly riderIds: string[];
  private readonly keyStem: string;

  constructor(
    private readonly world: { log: Log; codec: Codec; partitions: number; now: () => number },
    private readonly auditor: Auditor,
    private readonly random: Random,
  ) {
    const ids = unicodeIds(random, 2 * crowd);
    [this.driverIds, this.riderIds] = [ids.slice(0, crowd), ids.slice(crowd)];
    this.keyStem = unicodeStem(random);
    for (const id of this.driverIds) this.places.set(id, this.somewhere());
  }

  async startShifts() {
    for (const id of this.driverIds) await this.command(setStatus(id, 'available'));
    await this.reportPositions();
  }

  async reportPositions() {
    const { log, codec, partitions } = this.world;
    for (const [id, place] of this.places) {
      const { partition } = codec.record(topics.driversInbox, setStatus(id, 'available'), partitions);
      const frame = codec.record(
        topics.driversInbox,
        { type: 'HeartbeatFrame', items: [heartbeat(id, place)] },
        partitions,
      );
      await log.append([{ ...frame, partition }]);
    }
  }

  async act() {
    const message = this.choose();
    if (message) await ('reply' in message ? this.command(message) : this.send(message));
  }

  /** Drivers finish what they hold, as they would once the trouble is over. */
  async finishRides() {
    for (const { id: rideId, driverId } of this.auditor.liveRides) {
      if (driverId === null) continue;
      const common = { reply: null, actor: asDriver(driverId), rideId, reason: null };
      await this.command({ type: 'StartRide', ...common });
      await this.command({ type: 'CompleteRide', ...common, fare: null });
    }
  }

  /** Erasure forgets a person's keys, so it is the one thing that may make a repeat act again. */
  checkRepeatsActedOnce() {
    const erased = this.sent.flatMap((command) =>
      command.type.startsWith('Erase') ? personOf(command) : [],
    );
    const firstOutcomes = new Map<string, string>();
    for (const command of this.sent) {
      const reply = this.auditor.replies.get(command.reply?.commandId ?? '');
      assert(reply, `${command.type} ${command.reply?.commandId} was never answered`);
      if (!('idempotencyKey' in command) || !reply.ride || erased.includes(personOf(command))) continue;
      const key = `${personOf(command)} ${command.idempotencyKey}`;
      assert.equal(reply.ride.id, firstOutcomes.get(key) ?? reply.ride.id, `the key "${key}" made two rides`);
      firstOutcomes.set(key, reply.ride.id);
    }
  }

  private async command(command: Command) {
    const addressed = { ...command, reply: { commandId: `command-${this.sent.length}`, partition: 0 } };
    this.sent.push(addressed);
    await this.send(addressed);
  }

  private async send(message: Message) {
    const { log, codec, partitions } = this.world;
    const inbox = topics.ridesInbox.types.includes(message.type) ? topics.ridesInbox : topics.driversInbox;
    await log.append([codec.record(inbox as never, message as never, partitions)]);
  }

  private somewhere() {
    return movePoint(centre, this.random.below(360), this.random.below(2400));
  }

  private choose(): Message | undefined {
    const { random, auditor } = this;
    const fresh = random.chance(0.85);
    const ride = pick(random, fresh ? auditor.liveRides : [...auditor.rides.values()]);
    const offer = pick(random, fresh ? auditor.openOffers : [...auditor.offers.values()]);
    const driverId = pick(random, this.driverIds) ?? '';
    const riderId = pick(random, this.riderIds) ?? '';
    const idempotencyKey = `${this.keyStem}${this.sent.length}`;
    const onOffer = offer && { reply: null, driverId: offer.driverId ?? '', offerId: offer.id, reason: null };
    const onRide = ride && {
      reply: null,
      rideId: ride.id,
      reason: null,
      actor: asDriver(ride.driverId ?? driverId),
    };
    const connectionId = `socket-${random.below(2)}`;
    const request = (more: Partial<Avro.RequestRide>) =>
      requestRide(riderId, this.somewhere(), { idempotencyKey, ...more });

    const options: [weight: number, () => Message | undefined][] = [
      [12, () => request({})],
      [2, () => request({ actor: operator, dropoff: null })],
      [2, () => request({ pickupAt: this.world.now() + 20_000 + random.below(40_000) })],
      [30, () => onOffer && { type: 'AcceptOffer', ...onOffer }],
      [5, () => onOffer && { type: 'DeclineOffer', ...onOffer }],
      [
        2,
        () =>
          offer && { type: 'ExpireOffer', reply: null, actor: operator, offerId: offer.id, reason: 'test' },
      ],
      [5, () => onRide && { type: 'CancelRide', ...onRide, actor: asRider(ride.riderId ?? riderId) }],
      [5, () => onRide && { type: 'CancelRide', ...onRide }],
      [1, () => onRide && { type: 'CancelRide', ...onRide, actor: operator }],
      [5, () => onRide && { type: 'AssignDriver', ...onRide, actor: operator, driverId }],
      [6, () => onRide && { type: 'MarkArrived', ...onRide }],
      [3, () => onRide && { type: 'MarkNoShow', ...onRide }],
      [7, () => onRide && { type: 'StartRide', ...onRide }],
      [9, () => onRide && { type: 'CompleteRide', ...onRide, fare: null }],
      [1, () => ({ type: 'HailRide', reply: null, driverId, idempotencyKey })],
      [6, () => setStatus(driverId, 'available')],
      [2, () => setStatus(driverId, 'offline', { afterRide: random.chance(0.5) })],
      [2, () => ({ type: 'DriverConnected', driverId, connectionId })],
      [2, () => ({ type: 'DriverDisconnected', driverId, connectionId })],
      [0.5, () => ({ type: 'EraseRider', reply: null, actor: operator, riderId })],
      [0.5, () => ({ type: 'EraseDriver', reply: null, actor: operator, driverId })],
      [12, () => pick(random, fresh ? this.sent.slice(-5) : this.sent)],
    ];
    let roll = random.next() * options.reduce((sum, [weight]) => sum + weight, 0);
    return options.find(([weight]) => (roll -= weight) < 0)?.[1]();
  }
}

function personOf(command: Command) {
  return 'riderId' in command ? command.riderId : 'driverId' in command ? command.driverId : '';
}
