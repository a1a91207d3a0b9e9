import { system } from '../../schemas/entities.js';
import { topics } from '../../schemas/topics.js';
import type * as Avro from '../../schemas/types.generated.js';
import type { DriverContext } from '../../topologies/drivers/state.js';
import { giveUp } from '../../topologies/rides/attempts.js';
import type { RideContext } from '../../topologies/rides/state.js';
import type { Sabotage } from './simulation.js';
import { Crash } from './worker.js';

/** Replaces one handler, which is given the real one. */
function around<M, Ctx>(
  type: string,
  handle: (message: M, ctx: Ctx, real: (message: M) => void) => void,
): Sabotage {
  return {
    topology(topology) {
      const real = topology.handlers.get(type);
      if (!real) return topology;
      const wrong = (message: never, ctx: never) =>
        handle(message, ctx, (given) => real(given as never, ctx));
      return { ...topology, handlers: new Map(topology.handlers).set(type, wrong) };
    },
  };
}

let counter = 0;

export const plantedBugs: Record<string, Sabotage> = {
  'writing LevelDB before the commit': {
    writer: (writer, disk) => ({
      ...writer,
      async commit(records) {
        const logged = records.filter(({ topic }) => topic.endsWith('.changelog'));
        await disk.write(logged.map(({ key, value }) => [key ?? '', value?.toString() ?? null]));
        return writer.commit(records);
      },
    }),
  },

  'going on after a commit that ended unknown': {
    writer: (writer) => ({
      ...writer,
      commit: (records) =>
        writer.commit(records).catch((error) => (error instanceof Crash ? [] : Promise.reject(error))),
    }),
  },

  'not fencing the previous owner': { writerId: (id) => `${id}-${counter++}` },

  'releasing on a repeated claim': around<Avro.DriverClaimed, RideContext>(
    'DriverClaimed',
    (claim, ctx, real) => {
      if (ctx.rides.get(claim.rideId)?.search) return real(claim);
      const release = { ...claim, wasAssigned: false, ride: null, actor: system, reason: null };
      ctx.send(topics.driversInbox, { ...release, type: 'ReleaseDriver' });
    },
  ),

  "taking any release for the driver's own": around<Avro.ReleaseDriver, DriverContext>(
    'ReleaseDriver',
    (release, ctx, real) => {
      const { rideId, attempt } = ctx.drivers.get(release.driverId)?.lock ?? release;
      real({ ...release, rideId, attempt });
    },
  ),

  "ignoring a claim's attempt": around<Avro.DriverClaimed, RideContext>('DriverClaimed', (claim, ctx, real) =>
    real({ ...claim, attempt: ctx.rides.get(claim.rideId)?.attempt ?? 0 }),
  ),

  "trusting the cell's view of a driver": around<Avro.OpenOffer, DriverContext>(
    'OpenOffer',
    (offer, ctx, real) => {
      const driver = ctx.drivers.get(offer.driverId);
      if (driver) ctx.drivers.put(driver.id, { ...driver, status: 'available' });
      real(offer);
    },
  ),

  'taking every busy driver for one who accepts a next ride': around<Avro.ConfirmRide, DriverContext>(
    'ConfirmRide',
    (confirmation, ctx, real) => {
      const driver = ctx.drivers.get(confirmation.driverId);
      if (driver && confirmation.itinerary) ctx.drivers.put(driver.id, { ...driver, acceptsNextRide: true });
      real(confirmation);
    },
  ),

  'starting a next ride before the drop-off': around<Avro.StartRide, RideContext>(
    'StartRide',
    (start, ctx, real) => real({ ...start, attemptInHand: ctx.rides.get(start.rideId)?.attempt ?? 0 }),
  ),

  'freeing a driver of the whole plan when one ride ends': around<Avro.ReleaseDriver, DriverContext>(
    'ReleaseDriver',
    (release, ctx, real) => {
      const driver = ctx.drivers.get(release.driverId);
      if (driver?.lock?.rideId === release.rideId) ctx.drivers.put(driver.id, { ...driver, nextLock: null });
      real(release);
    },
  ),

  'leaving a suggestion with a driver who takes a ride': around<Avro.AcceptOffer, DriverContext>(
    'AcceptOffer',
    (accept, ctx, real) => {
      const driver = ctx.drivers.get(accept.driverId);
      if (driver) ctx.drivers.put(driver.id, { ...driver, move: null });
      real(accept);
    },
  ),

  'forgetting idempotency keys': around<Avro.RequestRide, RideContext>('RequestRide', (request, ctx, real) =>
    real({ ...request, idempotencyKey: `${ctx.offset}` }),
  ),

  'forgetting the keys of commands': around<Avro.SetDriverStatus, DriverContext>(
    'SetDriverStatus',
    (command, _ctx, real) => real({ ...command, key: null }),
  ),

  'giving a booking up before its grace': around<Avro.SearchNoted, RideContext>(
    'SearchNoted',
    (note, ctx, real) => {
      const record = ctx.rides.get(note.rideId);
      if (record?.ride.pickupAt && record.search && !record.search.offer) giveUp(record, ctx);
      else real(note);
    },
  ),

  'never starting the search deadline': around('SearchNoted', () => undefined),

  'stamping the embedded log by the wall clock': { stampsByWall: true },

  "waiting for brokers' clocks to come back": { carriesNoTime: true },

  'deciding by something outside the log': around<Avro.RequestRide, RideContext>(
    'RequestRide',
    (request, _ctx, real) => real({ ...request, pricing: { ...request.pricing, price: counter++ } }),
  ),
};
