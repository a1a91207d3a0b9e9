import { topics } from '../../schemas/topics.js';
import type { SettingsChanged } from '../../schemas/types.generated.js';
import { topology } from '../../streams/builder.js';
import { streetMaps } from '../maps.js';
import { changeSettings } from '../settings.js';
import { expireDemand, openDemand, withdrawDemand } from './demand.js';
import { callRound, runRound } from './round.js';
import { stores, type CellsContext } from './stores.js';
import { endHold, supplyMemoryMs, sweepSupply, updateSupply } from './supply.js';
import { slideWindow } from './surge.js';

export const cells = topology('cells')
  .source(topics.cellsInbox)
  .stores(stores)
  .attach(streetMaps)
  .on('SettingsChanged', applySettings)
  .on('DemandOpened', openDemand)
  .on('DemandWithdrawn', withdrawDemand)
  .onEach('SupplyFrame', updateSupply)
  .onTimer('round', runRound)
  .onTimer('demandDeadline', expireDemand)
  .onTimer('holdEnd', endHold)
  .onTimer('queuesGathered', (_key, ctx) => callAllRounds(ctx))
  .onTimer('sweep', sweepSupply)
  .onTimer('slide', slideWindow)
  .refill(supplyMemoryMs)
  .sinks(topics.ridesInbox, topics.surgeOutputs);

/** New rules may put a car within reach of a ride that waits. */
function applySettings(message: SettingsChanged, ctx: CellsContext): void {
  changeSettings(message, ctx);
  callAllRounds(ctx);
}

function callAllRounds(ctx: CellsContext): void {
  for (const marketId of ctx.demand.index.pickupsByMarket.keys()) callRound(marketId, ctx);
}
