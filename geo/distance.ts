/** A place in WGS 84 degrees. */
export interface Point {
  readonly lat: number;
  readonly lng: number;
}

export const earthRadiusMeters = 6_371_008.8;
export const radiansPerDegree = Math.PI / 180;

/** The same meridian, written within -180..180. */
export function wrapLongitude(lng: number): number {
  return lng >= -180 && lng <= 180 ? lng : lng - 360 * Math.round(lng / 360);
}

/** Great-circle distance. */
export function distanceMeters(a: Point, b: Point): number {
  const north = Math.sin(((b.lat - a.lat) * radiansPerDegree) / 2);
  const east = Math.sin(((b.lng - a.lng) * radiansPerDegree) / 2);
  const narrowing = Math.cos(a.lat * radiansPerDegree) * Math.cos(b.lat * radiansPerDegree);
  return 2 * earthRadiusMeters * Math.asin(Math.min(1, Math.sqrt(north * north + narrowing * east * east)));
}

/** The direction in which to leave `from` for `to`, clockwise from north, within 0..360. */
export function headingDegrees(from: Point, to: Point): number {
  const fromLat = from.lat * radiansPerDegree;
  const toLat = to.lat * radiansPerDegree;
  const turn = (to.lng - from.lng) * radiansPerDegree;
  const east = Math.sin(turn) * Math.cos(toLat);
  const north = Math.cos(fromLat) * Math.sin(toLat) - Math.sin(fromLat) * Math.cos(toLat) * Math.cos(turn);
  return (Math.atan2(east, north) / radiansPerDegree + 360) % 360;
}

/** Where a great circle leads from `from`, given a heading in degrees clockwise from north. */
export function movePoint(from: Point, heading: number, meters: number): Point {
  const lat = from.lat * radiansPerDegree;
  const arc = meters / earthRadiusMeters;
  const north = Math.sin(arc) * Math.cos(heading * radiansPerDegree);
  const east = Math.sin(arc) * Math.sin(heading * radiansPerDegree);
  const outward = Math.cos(lat) * Math.cos(arc) - Math.sin(lat) * north;
  const up = Math.sin(lat) * Math.cos(arc) + Math.cos(lat) * north;
  return {
    lat: Math.atan2(up, Math.sqrt(outward * outward + east * east)) / radiansPerDegree,
    lng: wrapLongitude(from.lng + Math.atan2(east, outward) / radiansPerDegree),
  };
}

/** The point `fraction` of the way from `from` to `to`, the short way round. Linear, so for city distances. */
export function interpolate(from: Point, to: Point, fraction: number): Point {
  if (fraction === 1) return { lat: to.lat, lng: to.lng };
  return {
    lat: from.lat + (to.lat - from.lat) * fraction,
    lng: wrapLongitude(from.lng + wrapLongitude(to.lng - from.lng) * fraction),
  };
}
