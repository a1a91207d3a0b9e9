import { topics } from '../../schemas/topics.js';
import { topology } from '../../streams/builder.js';
import { streetMaps } from '../maps.js';
import { forgetRetired } from '../retirement.js';
import { changeSettings } from '../settings.js';
import { amendRide } from './amendments.js';
import { reassignRide, reserveRide } from './assignments.js';
import { recoverFromFailedOffer } from './attempts.js';
import { assignDriver, createHailedRide } from './claims.js';
import { cancelRide, completeRide, correctFare, markArrived, markNoShow, startRide } from './commands.js';
import {
  reapOffer,
  repeatSearch,
  startOfferDeadline,
  startSearchDeadline,
  timeOutSearch,
} from './deadlines.js';
import { eraseRider, removeErasedDriver } from './erasure.js';
import { onceCarIsAsked, takeProposal } from './next-rides.js';
import { attendBooking, requestRide } from './requests.js';
import { stores } from './state.js';
import { forgetRide } from './transitions.js';

/** Keyed by rider. The sole owner of a ride's life, its idempotency key, and who is assigned to it. */
export const rides = topology('rides')
  .source(topics.ridesInbox)
  .stores(stores)
  .attach(streetMaps)
  .on('SettingsChanged', changeSettings)
  .on('RequestRide', requestRide)
  .on('SearchNoted', startSearchDeadline)
  .on('DriverProposed', takeProposal)
  .on('OfferNoted', startOfferDeadline)
  .on('OfferFailed', recoverFromFailedOffer)
  .on('DriverClaimed', assignDriver)
  .on('RideHailed', createHailedRide)
  .on('MarkArrived', onceCarIsAsked(markArrived))
  .on('StartRide', onceCarIsAsked(startRide))
  .on('MarkNoShow', markNoShow)
  .on('CompleteRide', completeRide)
  .on('CancelRide', cancelRide)
  .on('AssignDriver', reassignRide)
  .on('ReserveRide', reserveRide)
  .on('AmendRide', amendRide)
  .on('CorrectFare', correctFare)
  .on('EraseRider', eraseRider)
  .on('DriverErased', removeErasedDriver)
  .onTimer('bookingDue', attendBooking)
  .onTimer('searchDeadline', timeOutSearch)
  .onTimer('offerDeadline', reapOffer)
  .onTimer('repeat', repeatSearch)
  .onTimer('forget', forgetRetired(forgetRide))
  .sinks(
    topics.rideEvents,
    topics.cellsInbox,
    topics.driversInbox,
    topics.ridesInbox,
    topics.replies,
    topics.erasures,
  );
