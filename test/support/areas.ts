import { movePoint, type Point } from '../../geo/distance.js';
import type { Area } from '../../schemas/settings.js';

/** A GeoJSON polygon whose corners are this far from the centre. */
export function disc(center: Point, radiusMeters: number, corners = 16): Area {
  const ring = Array.from({ length: corners }, (_, at) => {
    const { lat, lng } = movePoint(center, (360 * at) / (corners - 1), radiusMeters);
    return [lng, lat];
  });
  return { type: 'Polygon', coordinates: [ring] };
}
