// A plan with no tiles, since the page may ask nothing of the network. Rings round the pickup give the scale.
import { earthRadiusMeters, type Point, radiansPerDegree, wrapLongitude } from '../../../geo/distance.js';
import { distance } from '../../text.js';
import type { Reason, Round, WeighedCar } from '../story.js';
import { outcomeLabel, shownOutcome } from '../wording.js';
import { markup, type Markup } from './markup.js';

/** A place of note that is no car of a round. */
export interface Mark extends Point {
  readonly tone: 'chosen' | 'standing' | 'blocked';
  readonly text: string;
}

export interface MapContent {
  readonly label: string;
  readonly width: number;
  readonly height: number;
  readonly pickup: Point;
  /** What must be in view besides the pickup. */
  readonly fit: readonly Point[];
  /** Whose cars are drawn. */
  readonly round: Round | undefined;
  readonly marks?: readonly Mark[];
  readonly dropoff?: Point | null;
  readonly paths?: readonly {
    readonly kind: 'approach' | 'trip' | 'raw' | 'cell';
    readonly points: readonly Point[];
  }[];
}

export const toneOf: Record<
  Reason | 'proposed',
  'chosen' | 'proposed' | 'costlier' | 'rival' | 'blocked' | 'away'
> = {
  chosen: 'chosen',
  proposed: 'proposed',
  awaited: 'proposed',
  costlier: 'costlier',
  'too-far': 'costlier',
  'behind-in-queue': 'costlier',
  'not-in-queue': 'costlier',
  'kept-at-rank': 'costlier',
  'used-for-another-ride': 'rival',
  held: 'rival',
  stale: 'blocked',
  unsuitable: 'blocked',
  barred: 'blocked',
  busy: 'away',
  offered: 'away',
  offline: 'away',
};

const metersPerDegree = earthRadiusMeters * radiansPerDegree;
const paddingPixels = 44;
const minSpanMeters = 120;

interface MapProjection {
  readonly pixelsPerMeter: number;
  readonly place: (point: Point) => { x: number; y: number };
}

function project({ pickup, fit, width, height }: MapContent): MapProjection {
  const offset = ({ lat, lng }: Point): [east: number, south: number] => [
    wrapLongitude(lng - pickup.lng) * metersPerDegree * Math.cos(pickup.lat * radiansPerDegree),
    (pickup.lat - lat) * metersPerDegree,
  ];
  const extent = (axis: 0 | 1): { middle: number; span: number } => {
    const values = [0, ...fit.map((point) => offset(point)[axis])];
    const [least, most] = [Math.min(...values), Math.max(...values)];
    return { middle: (least + most) / 2, span: Math.max(minSpanMeters, most - least) };
  };
  const [across, down] = [extent(0), extent(1)];
  const pixelsPerMeter = Math.min(
    (width - 2 * paddingPixels) / across.span,
    (height - 2 * paddingPixels) / down.span,
  );
  const place: MapProjection['place'] = (point) => {
    const [east, south] = offset(point);
    return {
      x: width / 2 + (east - across.middle) * pixelsPerMeter,
      y: height / 2 + (south - down.middle) * pixelsPerMeter,
    };
  };
  return { pixelsPerMeter, place };
}

/** The least of 1, 2 or 5 times a power of ten that is at least this much. */
function roundUp(meters: number): number {
  const power = 10 ** Math.floor(Math.log10(meters));
  return power * ([1, 2, 5].find((step) => step * power >= meters) ?? 10);
}

function rings(plan: MapContent, { place, pixelsPerMeter }: MapProjection): Markup {
  const stepMeters = roundUp(60 / pixelsPerMeter);
  const stepPixels = stepMeters * pixelsPerMeter;
  const { x, y } = place(plan.pickup);
  const count = Math.ceil(Math.hypot(plan.width, plan.height) / stepPixels);
  const baseY = plan.height - 14;
  return markup`${Array.from({ length: count }, (_, ring) => markup`<circle class="ring" cx="${x}" cy="${y}" r="${(ring + 1) * stepPixels}"/>`)}
<path class="scale" d="M14 ${baseY - 5}v5h${stepPixels}v-5"/><text class="hint" x="14" y="${baseY - 10}">${distance(stepMeters)} a ring</text>
<text class="hint" x="${plan.width - 14}" y="22" text-anchor="end">N ↑</text>`;
}

export function mapOf(plan: MapContent): Markup {
  const { width, height, pickup, dropoff, round, marks = [], paths = [] } = plan;
  const cars = round?.cars ?? [];
  const routes = cars.flatMap(({ outcome, route }) =>
    route ? { isChosen: outcome === 'chosen', route } : [],
  );
  const projection = project({
    ...plan,
    fit: [...plan.fit, ...(routes.find(({ isChosen }) => isChosen)?.route ?? [])],
  });
  const { place } = projection;
  const home = place(pickup);
  const corners = (points: readonly Point[]): Markup[] =>
    points.map(place).map(({ x, y }) => markup`${x},${y} `);
  const lines = [
    ...routes.map(
      ({ isChosen, route }) =>
        markup`<polyline class="route${isChosen && ' of-chosen'}" points="${corners(route)}"/>`,
    ),
    ...paths.map(({ kind, points }) =>
      kind === 'cell'
        ? markup`<polygon class="cell" points="${corners(points)}"/>`
        : markup`<polyline class="${kind}" points="${corners(points)}"/>`,
    ),
  ];
  const credit = round?.map && markup`<text class="hint" x="14" y="22">${round.map.attribution}</text>`;
  const dot = (car: WeighedCar): Markup | undefined => {
    if (!round) return undefined;
    const { x, y } = place(car);
    const title = `${car.driverId}: ${outcomeLabel(car, round)}, ${distance(car.pickupMeters)}`;
    return markup`<circle class="car ${toneOf[shownOutcome(car, round)]}" cx="${x}" cy="${y}" r="${car.outcome === 'chosen' ? 7.5 : 5}"><title>${title}</title></circle>`;
  };
  const tag = (point: Point, text: string, isBelow: boolean): Markup => {
    const { x, y } = place(point);
    return markup`<text class="tag" x="${x}" y="${y + (isBelow ? 24 : -15)}" text-anchor="middle">${text.slice(0, 24)}</text>`;
  };
  // Beside the mark and towards the middle, clear of the tags above and below. Close ones take a line each.
  const labelYs: number[] = [];
  const marked = marks.map((mark) => {
    const { x, y } = place(mark);
    let labelY = y + 4;
    while (labelYs.some((taken) => Math.abs(taken - labelY) < 14)) labelY += 14;
    labelYs.push(labelY);
    const isLeft = x > width / 2;
    return markup`<circle class="car ${mark.tone}" cx="${x}" cy="${y}" r="7.5"/><text class="tag" x="${x + (isLeft ? -12 : 12)}" y="${labelY}" text-anchor="${isLeft ? 'end' : 'start'}">${mark.text}</text>`;
  });
  const chosen = cars.find(({ outcome }) => outcome === 'chosen');
  const isCarBelow = chosen !== undefined && place(chosen).y > home.y;
  const end = dropoff && place(dropoff);
  return markup`<svg class="map" viewBox="0 0 ${width} ${height}" role="img" aria-label="${plan.label}">
${rings(plan, projection)}${lines}${cars.filter((car) => car !== chosen).map(dot)}
${end && markup`<rect class="pin" x="${end.x - 6}" y="${end.y - 6}" width="12" height="12"/>${tag(dropoff, 'dropoff', end.y > home.y)}`}
<path class="pin" d="M${home.x} ${home.y - 9}l9 9l-9 9l-9-9z"/>${tag(pickup, 'pickup', chosen !== undefined && !isCarBelow)}
${chosen && [dot(chosen), tag(chosen, chosen.driverId, isCarBelow)]}${marked}${credit}</svg>`;
}
