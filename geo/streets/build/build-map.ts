import { closed, type Columns, linkFlags, type MapData, MapError } from '../map-data.js';
import { Extract } from './extract.js';
import { Links } from './links.js';
import type { OsmSource } from './osm-file.js';
import { partsOf } from './parts.js';
import { buildTurns, type Graph } from './turns.js';

const osmAttribution = '© OpenStreetMap contributors, ODbL';

export async function buildMap(
  source: OsmSource,
  { attribution = osmAttribution, onRead }: { attribution?: string; onRead?: () => void } = {},
): Promise<MapData> {
  const extract = await Extract.read(source);
  onRead?.();
  const links = new Links(extract);
  const graph = buildTurns(links);
  const { arcMs } = links;
  const parts = partsOf(graph, arcMs.length, (arc) => arcMs[arc] !== closed);
  const throughParts = partsOf(
    graph,
    arcMs.length,
    (arc) => parts[arc] !== 0 && !(links.rulesOf(arc).kind & linkFlags.local),
  );
  const kept = Int32Array.from(links.from.keys()).filter(
    (link) => !!(parts[2 * link] || parts[2 * link + 1]),
  );
  if (kept.length === 0) throw new MapError('has no roads on which a car could both come and go.');
  return {
    attribution,
    fit: null,
    texts: extract.texts,
    ...linkColumns(links, kept, parts),
    ...turnColumns(graph, kept, parts, throughParts),
    ...sceneryColumns(extract),
  };
}

type LinkColumns = Pick<Columns, keyof Columns & (`link${string}` | `point${string}` | 'arcMs')>;
type TurnColumns = Pick<Columns, 'copyArc' | 'edgeFirstTurn' | 'turnTo' | 'turnMs'>;

function arcsOf(kept: Int32Array): Int32Array {
  return new Int32Array(2 * kept.length).map((_zero, arc) => 2 * (kept[arc >> 1] as number) + (arc & 1));
}

function linkColumns(links: Links, kept: Int32Array, parts: Int32Array): LinkColumns {
  const points: number[] = [];
  const linkFirstPoint = new Int32Array(kept.length + 1);
  kept.forEach((link, at) => {
    for (
      let point = links.firstPoint[link] as number;
      point < (links.firstPoint[link + 1] as number);
      point++
    )
      points.push(point);
    linkFirstPoint[at + 1] = points.length;
  });
  return {
    pointLat: pick(links.pointLat, points),
    pointLng: pick(links.pointLng, points),
    linkFirstPoint,
    linkFrom: pick(links.from, kept),
    linkTo: pick(links.to, kept),
    linkKind: kept.map((link) => links.rulesOf(2 * link).kind),
    linkName: pick(links.extract.roads.names, pick(links.road, kept)),
    linkPart: kept.map((link) => parts[2 * link] || (parts[2 * link + 1] as number)),
    arcMs: arcsOf(kept).map((arc) => (parts[arc] ? (links.arcMs[arc] as number) : closed)),
  };
}

/**
 * Renumbers the edges that are kept. A road for local access gains a copy, which a car enters from a through
 * road and cannot leave for one. So a route may begin or end there, and never cuts through.
 */
function turnColumns(
  graph: Graph,
  kept: Int32Array,
  parts: Int32Array,
  throughParts: Int32Array,
): TurnColumns {
  const arcOf = (edge: number): number => graph.edgeArc[edge] as number;
  const isLocal = (edge: number): boolean => throughParts[arcOf(edge)] === 0;
  // A state is twice an edge, and one more once the car has entered local roads.
  const copies: number[] = [];
  graph.edgeArc.forEach((arc, edge) => {
    if (parts[arc] && edge !== arc) copies.push(2 * edge);
    if (parts[arc] && isLocal(edge)) copies.push(2 * edge + 1);
  });
  copies.sort((a, b) => arcOf(a >> 1) - arcOf(b >> 1) || a - b);
  const states = Array.from(arcsOf(kept), (arc) => 2 * arc).concat(copies);
  const numbers = new Int32Array(2 * graph.edgeArc.length);
  states.forEach((state, number) => (numbers[state] = number));

  const [turnTo, turnMs]: [number[], number[]] = [[], []];
  const edgeFirstTurn = new Int32Array(states.length + 1);
  states.forEach((state, number) => {
    const edge = state >> 1;
    for (let turn = graph.firstTurn[edge] as number; turn < (graph.firstTurn[edge + 1] as number); turn++) {
      const next = graph.turnTo[turn] as number;
      if (!parts[arcOf(edge)] || !parts[arcOf(next)] || (state & 1 && !isLocal(next))) continue;
      const hasEntered = isLocal(next) && (state & 1 || !isLocal(edge));
      turnTo.push(numbers[2 * next + (hasEntered ? 1 : 0)] as number);
      turnMs.push(graph.turnMs[turn] as number);
    }
    edgeFirstTurn[number + 1] = turnTo.length;
  });
  return {
    copyArc: Int32Array.from(copies, (state) => numbers[2 * arcOf(state >> 1)] as number),
    edgeFirstTurn,
    turnTo: Int32Array.from(turnTo),
    turnMs: Int32Array.from(turnMs),
  };
}

function sceneryColumns(extract: Extract): Omit<Columns, keyof LinkColumns | keyof TurnColumns> {
  const { places, waters, lats, lngs, isPresent } = extract;
  const placeColumn = (offset: number): Int32Array =>
    new Int32Array(places.length / 5).map((_zero, place) => places[5 * place + offset] as number);
  const shores = waters.first
    .slice(1)
    .map((_end, shape) => waters.at(shape))
    .filter((nodes) => nodes.every((node) => isPresent[node]));
  let shorePoints = 0;
  return {
    placeLat: placeColumn(0),
    placeLng: placeColumn(1),
    placeName: placeColumn(2),
    placeStreet: placeColumn(3),
    placeNumber: placeColumn(4),
    shoreLat: pick(lats, shores.flat()),
    shoreLng: pick(lngs, shores.flat()),
    waterFirstPoint: Int32Array.from([[], ...shores], (nodes) => (shorePoints += nodes.length)),
  };
}

function pick(column: ArrayLike<number>, indexes: ArrayLike<number>): Int32Array {
  return new Int32Array(indexes).map((at) => column[at] as number);
}
