// Bodies that the reference offers to send. Left to itself, it makes up text from the schemas' patterns.

const pickup = { lat: 40.758, lng: -73.9855, label: 'Times Square' };
const trip = { pickup, dropoff: { lat: 40.7527, lng: -73.9772, label: 'Grand Central' } };
const byRadio = { reason: 'Reported by radio' };
const fix = { lat: 40.757, lng: -73.986 };

/** By operation and then by title. The first is the one shown. */
export const bodyExamples: Readonly<Record<string, Readonly<Record<string, object>>>> = {
  requestRide: {
    "With a rider's token": trip,
    "With an operator's token": { riderId: 'account-17', ...trip, passenger: { phone: '+1 555 0100' } },
  },
  amendRide: { 'A note': { note: 'By the side door' } },
  cancelRide: { 'With a reason': { reason: 'No longer needed' } },
  markArrived: { 'With a reason': byRadio },
  startRide: { 'With a reason': byRadio },
  markNoShow: { 'With a reason': byRadio },
  completeRide: { 'At the fare that is due': {}, 'At another fare': { fare: 1250 } },
  correctFare: { 'In minor units': { fare: 1250, reason: 'A zero too many' } },
  assignDriver: { Now: { driverId: 'car-7' }, 'When it is due': { driverId: 'car-7', reserve: true } },
  acceptOffer: { Plain: {} },
  declineOffer: { Plain: {} },
  expireOffer: { Plain: {} },
  setOwnStatus: {
    'Start a shift': { status: 'available' },
    'End it': { status: 'offline', afterRide: true },
  },
  setDriverStatus: { 'Start a shift': { status: 'available' } },
  setDriverProfile: { 'Set the car': { vehicle: { class: 'van', seats: 7 } }, Suspend: { suspended: true } },
  setDevice: { Android: { platform: 'fcm', token: 'the-token-from-firebase' } },
  sendOwnHeartbeats: { 'One fix': { heartbeats: [fix] } },
  sendHeartbeats: { 'One fix': { heartbeats: [{ driverId: 'car-7', ...fix }] } },
  moveInRank: { 'To the head': { driverId: 'car-7', place: 1, reason: 'Sent on an errand' } },
};
