// What makes a search head for its goal: for each edge, a time that the rest of the way cannot beat.
import { radiansPerDegree } from '../distance.js';
import { metersPerMicrodegree } from './grid.js';
import { microdegrees } from './map-data.js';
import { type Aim, Search, unreached } from './search.js';
import type { Spot, StreetMap } from './street-map.js';

const landmarks = 8;
/** Each landmark costs a search of the whole map, at its first route. Up to here they take half a second in all. */
const maxEdgesForLandmarks = 400_000;

/** For each edge, its time from each landmark. */
const landmarkTimes = new WeakMap<StreetMap, Int32Array>();

/** It may use the map's search, so call it before beginning one. */
export function aimAt(map: StreetMap, goal: Spot): Aim {
  return map.edgeMs.length <= maxEdgesForLandmarks ? byLandmarks(map, goal) : byDistance(map, goal);
}

/** The goal is no nearer to an edge than it is farther than that edge from a landmark. */
function byLandmarks(map: StreetMap, goal: Spot): Aim {
  const times = landmarkTimes.get(map) ?? timeLandmarks(map);
  landmarkTimes.set(map, times);
  const goalEdges = [2 * goal.link, 2 * goal.link + 1].flatMap((arc) => map.edgesOf(arc));
  const goalMs = new Int32Array(landmarks).map((_zero, landmark) => {
    const ms = Math.min(...goalEdges.map((edge) => times[landmarks * edge + landmark] as number));
    return ms === unreached ? 0 : ms;
  });
  return (edge) => {
    let least = 0;
    for (let landmark = 0; landmark < landmarks; landmark++) {
      const ms = (goalMs[landmark] as number) - (times[landmarks * edge + landmark] as number);
      if (ms > least) least = ms;
    }
    return least;
  };
}

/** The landmarks are the map's outermost points, in evenly spread directions. */
function timeLandmarks(map: StreetMap): Int32Array {
  const { pointLat, pointLng } = map.data;
  const times = new Int32Array(landmarks * map.edgeMs.length);
  for (let landmark = 0; landmark < landmarks; landmark++) {
    const radians = (2 * Math.PI * landmark) / landmarks;
    const [east, north] = [Math.sin(radians), Math.cos(radians)];
    const outwards = (at: number): number =>
      east * (pointLng[at] as number) + north * (pointLat[at] as number);
    const point = pointLat.reduce((best, _lat, at) => (outwards(at) > outwards(best) ? at : best), 0);
    const link = map.pointLink[point] as number;
    const search = Search.from(map, { map: map.tag, link, decimeters: 0, direction: 0, percent: 100 });
    search.advance(Infinity, Infinity);
    for (let edge = 0; edge < map.edgeMs.length; edge++)
      times[landmarks * edge + landmark] = search.msOfEdge(edge);
  }
  return times;
}

function byDistance(map: StreetMap, goal: Spot): Aim {
  const { data, bounds } = map;
  const { lat, lng } = map.pointAt(goal.link, goal.decimeters);
  const narrowing = Math.cos(Math.max(-bounds.south, bounds.north) * radiansPerDegree);
  const msPerMicrodegree = 0.99 * metersPerMicrodegree * map.leastMsPerMeter;
  return (edge) => {
    const arc = map.arcOf(edge);
    const start = (data.linkFirstPoint[(arc + 1) >> 1] as number) - (arc & 1);
    const east = ((data.pointLng[start] as number) - lng * microdegrees) * narrowing;
    const north = (data.pointLat[start] as number) - lat * microdegrees;
    return Math.floor(Math.sqrt(east * east + north * north) * msPerMicrodegree);
  };
}
