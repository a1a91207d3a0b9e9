import { topics } from '../../schemas/topics.js';
import type { SettingsChanged } from '../../schemas/types.generated.js';
import { topology } from '../../streams/builder.js';
import { streetMaps } from '../maps.js';
import { changeSettings } from '../settings.js';
import { expireDemand, openDemand, withdrawDemand } from './demand.js';
import { gatherSummaries, placeSpareCars, planRound } from './repositioning/planner.js';
import { changeProspect, summarise } from './repositioning/summaries.js';
import { callRound, runRound, seekSoonerCar } from './round.js';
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
  .on('SoonerCarWanted', seekSoonerCar)
  .on('ProspectChanged', changeProspect)
  .on('DistrictsSummed', gatherSummaries)
  .onEach('SupplyFrame', updateSupply)
  .onTimer('round', runRound)
  .onTimer('reviewHeld', callRound)
  .onTimer('demandDeadline', expireDemand)
  .onTimer('holdEnd', endHold)
  .onTimer('queuesGathered', (_key, ctx) => callAllRounds(ctx))
  .onTimer('sweep', sweepSupply)
  .onTimer('slide', slideWindow)
  .onTimer('summarise', summarise)
  .onTimer('plan', planRound)
  .onTimer('place', placeSpareCars)
  .refill(supplyMemoryMs)
  .sinks(topics.ridesInbox, topics.driversInbox, topics.cellsInbox, topics.surgeOutputs);

/** New rules may put a car within reach of a ride that waits. */
function applySettings(message: SettingsChanged, ctx: CellsContext): void {
  changeSettings(message, ctx);
  callAllRounds(ctx);
}

function callAllRounds(ctx: CellsContext): void {
  for (const marketId of ctx.demand.index.pickupsByMarket.keys()) callRound(marketId, ctx);
}
