export type { ConnectionState } from './connected-client.js';
export { DriverClient, type DriverEvents, type HeartbeatPace, type Locate } from './driver.js';
export { type ErrorCode, HailstreamError, hasCode, type ServerErrorCode } from './errors.js';
export { type DriverQuery, OperatorClient, type OperatorEvents } from './operator.js';
export { type ClientOptions, type KeyedCall, newIdempotencyKey, type RideCall } from './options.js';
export { RiderClient, type RiderEvents } from './rider.js';
export type * from './settings.js';
export * from './types.js';
