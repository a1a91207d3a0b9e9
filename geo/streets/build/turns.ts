import { radiansPerDegree } from '../../distance.js';
import { closed, linkFlags, microdegrees } from '../map-data.js';
import type { Links } from './links.js';
import { Restrictions } from './restrictions.js';
import { blocked } from './road-rules.js';

/** Edges and their turns, while a map is being built. The arcs come first. */
export interface Graph {
  readonly edgeArc: number[];
  readonly firstTurn: number[];
  readonly turnTo: number[];
  readonly turnMs: number[];
}

/** By angle: towards the kerb, and across the oncoming traffic. */
const turnCosts = [
  { degrees: 0, nearMs: 0, farMs: 0 },
  { degrees: 30, nearMs: 100, farMs: 600 },
  { degrees: 90, nearMs: 2000, farMs: 5500 },
  { degrees: 135, nearMs: 6000, farMs: 7500 },
  { degrees: 180, nearMs: 7500, farMs: 7500 },
] as const;
const uTurnMs = 27_500;
/** A street's direction is taken over this much of it, about 10 m, since its first line may be a kink. */
const sightMicrodegrees = 90;

/** Every turn that a car may make, with its cost. */
export function buildTurns(links: Links): Graph {
  const { arcMs, extract } = links;
  const arcsFrom = indexArcs(links);
  const restrictions = new Restrictions(links, arcsFrom);
  const headings = Int16Array.from(arcMs, (_ms, arc) => leavingDegrees(links, arc));
  const nearSide = drivesOnLeft(links) ? -1 : 1;
  const graph: Graph = { edgeArc: arcMs.map((_ms, arc) => arc), firstTurn: [0], turnTo: [], turnMs: [] };
  const memories: number[][] = [];
  const copies = new Map<string, number>();

  function edgeAfter(edge: number, arc: number): number | null {
    if (edge < arcMs.length && !restrictions.beginsAt(edge)) return arc;
    const memory = restrictions.after(memories[edge - arcMs.length] ?? [edge], arc);
    if (!memory || memory.length === 1) return memory && arc;
    if (!copies.has(memory.join())) {
      copies.set(memory.join(), graph.edgeArc.push(arc) - 1);
      memories.push(memory);
    }
    return copies.get(memory.join()) ?? null;
  }

  function costMs(arc: number, next: number, ways: number): number | null {
    const delayMs = extract.delaysMs[links.endOf(arc)] as number;
    if (next === (arc ^ 1)) return links.rulesOf(arc).kind & linkFlags.motorway ? null : uTurnMs;
    if (delayMs === blocked) return null;
    if (ways <= 2) return delayMs;
    const degrees = (((headings[next] as number) - (headings[arc ^ 1] as number) + 720) % 360) - 180;
    return delayMs + angleMs(Math.abs(degrees), degrees * nearSide > 0 ? 'nearMs' : 'farMs');
  }

  // Copies are added as it goes.
  for (const [edge, arc] of graph.edgeArc.entries()) {
    const onward = arcMs[arc] === closed ? [] : arcsFrom(links.endOf(arc));
    for (const next of onward) {
      const ms = arcMs[next] === closed ? null : costMs(arc, next, onward.length);
      const to = ms === null ? null : edgeAfter(edge, next);
      if (ms === null || to === null) continue;
      graph.turnTo.push(to);
      graph.turnMs.push(ms);
    }
    graph.firstTurn.push(graph.turnTo.length);
  }
  return graph;
}

function angleMs(degrees: number, side: 'nearMs' | 'farMs'): number {
  const upper = Math.max(
    1,
    turnCosts.findIndex((cost) => cost.degrees >= degrees),
  );
  const [from, to] = [turnCosts[upper - 1], turnCosts[upper]] as [
    (typeof turnCosts)[0],
    (typeof turnCosts)[1],
  ];
  const share = (degrees - from.degrees) / (to.degrees - from.degrees);
  return 100 * Math.round((from[side] + (to[side] - from[side]) * share) / 100);
}

/** The arcs that leave each junction, closed ones too. */
function indexArcs(links: Links): (junction: number) => Int32Array {
  const first = new Int32Array(links.extract.lats.length + 1);
  const arcs = new Int32Array(links.arcMs.length);
  for (let arc = 0; arc < arcs.length; arc++)
    first[links.startOf(arc)] = (first[links.startOf(arc)] as number) + 1;
  for (let at = 1; at < first.length; at++) first[at] = (first[at] as number) + (first[at - 1] as number);
  for (let arc = 0; arc < arcs.length; arc++)
    arcs[(first[links.startOf(arc)] = (first[links.startOf(arc)] as number) - 1)] = arc;
  return (junction) => arcs.subarray(first[junction], first[junction + 1]);
}

function leavingDegrees({ firstPoint, pointLat, pointLng }: Links, arc: number): number {
  const [first, last] = [firstPoint[arc >> 1] as number, (firstPoint[(arc >> 1) + 1] as number) - 1];
  const [start, end, step] = arc & 1 ? [last, first, -1] : [first, last, 1];
  const cosLat = Math.cos(((pointLat[start] as number) / microdegrees) * radiansPerDegree);
  for (let at = start + step; ; at += step) {
    const north = (pointLat[at] as number) - (pointLat[start] as number);
    const east = ((pointLng[at] as number) - (pointLng[start] as number)) * cosLat;
    if (at === end || Math.hypot(north, east) >= sightMicrodegrees)
      return Math.round(Math.atan2(east, north) / radiansPerDegree + 360) % 360;
  }
}

/** An extract does not say, but where traffic keeps left its roundabouts run clockwise. */
function drivesOnLeft(links: Links): boolean {
  const { firstPoint, pointLat, pointLng } = links;
  let leftBends = 0;
  for (let link = 0; link < links.from.length; link++) {
    if (!links.rulesOf(2 * link).isRoundabout) continue;
    for (let at = (firstPoint[link] as number) + 2; at < (firstPoint[link + 1] as number); at++) {
      const step = (column: number[], to: number): number =>
        (column[to] as number) - (column[to - 1] as number);
      leftBends += Math.sign(
        step(pointLng, at - 1) * step(pointLat, at) - step(pointLat, at - 1) * step(pointLng, at),
      );
    }
  }
  return leftBends < 0;
}
