import { topics } from '../../schemas/topics.js';
import { topology } from '../../streams/builder.js';
import { forgetRetired } from '../retirement.js';
import { changeSettings } from '../settings.js';
import {
  offerToProposed,
  reapOffer,
  recoverFromFailedOffer,
  repeatSearch,
  startOfferDeadline,
  startSearchDeadline,
  timeOutSearch,
} from './attempts.js';
import { assignDriver, createHailedRide } from './claims.js';
import { cancelRide, completeRide, markArrived, markNoShow, reassignRide, startRide } from './commands.js';
import { eraseRider, removeErasedDriver } from './erasure.js';
import { dispatchBooking, requestRide } from './requests.js';
import { stores } from './state.js';
import { forgetRide } from './transitions.js';

/** Keyed by rider. The sole owner of a ride's life, its idempotency key, and who is assigned to it. */
export const rides = topology('rides')
  .source(topics.ridesInbox)
  .stores(stores)
  .on('SettingsChanged', changeSettings)
  .on('RequestRide', requestRide)
  .on('SearchNoted', startSearchDeadline)
  .on('DriverProposed', offerToProposed)
  .on('OfferNoted', startOfferDeadline)
  .on('OfferFailed', recoverFromFailedOffer)
  .on('DriverClaimed', assignDriver)
  .on('RideHailed', createHailedRide)
  .on('MarkArrived', markArrived)
  .on('StartRide', startRide)
  .on('MarkNoShow', markNoShow)
  .on('CompleteRide', completeRide)
  .on('CancelRide', cancelRide)
  .on('AssignDriver', reassignRide)
  .on('EraseRider', eraseRider)
  .on('DriverErased', removeErasedDriver)
  .onTimer('bookingDue', dispatchBooking)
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
