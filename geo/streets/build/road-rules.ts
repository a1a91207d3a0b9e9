// What OpenStreetMap's tags mean for a car. A taxi's privileges differ by town and licence, so none is assumed.
import { linkFlags, type RoadClass, roadClasses } from '../map-data.js';
import type { OsmRelation, Tags } from './osm-file.js';

export interface RoadRules {
  /** As in `linkKind`. */
  readonly kind: number;
  /** 0 where cars may not go that way. */
  readonly forwardKmh: number;
  readonly backwardKmh: number;
  readonly isRoundabout: boolean;
}

/** With the usual speed in free traffic, for a road that states no limit. */
const highways = new Map<string, readonly [RoadClass, kmh: number]>([
  ['motorway', ['motorway', 90]],
  ['motorway_link', ['motorway', 45]],
  ['trunk', ['trunk', 85]],
  ['trunk_link', ['trunk', 40]],
  ['primary', ['primary', 65]],
  ['primary_link', ['primary', 30]],
  ['secondary', ['secondary', 55]],
  ['secondary_link', ['secondary', 25]],
  ['tertiary', ['tertiary', 40]],
  ['tertiary_link', ['tertiary', 20]],
  ['unclassified', ['street', 25]],
  ['residential', ['street', 25]],
  ['living_street', ['street', 10]],
  ['service', ['service', 15]],
]);

const shareOfLimit = 0.8;
const speedRangeKmh = { least: 3, most: 115 };
const zoneLimitsKmh = new Map([
  ['urban', 50],
  ['rural', 90],
  ['trunk', 100],
  ['motorway', 130],
  ['none', 140],
  ['walk', 7],
  ['living_street', 10],
]);
const roughSurfaces =
  /^(unpaved|gravel|fine_gravel|dirt|ground|earth|grass|sand|mud|(unhewn_)?cobblestone|sett)$/;
const roughKmh = 35;

/** The most particular comes first. */
const carKeys = ['motorcar', 'motor_vehicle', 'vehicle', 'access'];
const refusals = /^(no|agricultural|forestry|emergency|military|psv|bus|taxi|foot|restricted)$/;
const localUses = /^(private|destination|customers?|delivery|residents|permit)$/;

function accessOf(tags: Tags, suffix = ''): 'open' | 'local' | 'closed' | undefined {
  const value = carKeys.map((key) => tags[key + suffix] ?? tags[key]).find((each) => each !== undefined);
  const uses = value?.split(';').map((use) => use.trim());
  if (!uses) return undefined;
  if (uses.every((use) => refusals.test(use))) return 'closed';
  return uses.every((use) => refusals.test(use) || localUses.test(use)) ? 'local' : 'open';
}

function limitKmh(text: string | undefined): number | undefined {
  const [, number, unit] = /^\s*(\d+(?:\.\d+)?)\s*(mph)?/.exec(text ?? '') ?? [];
  if (number !== undefined) return Number(number) * (unit ? 1.609 : 1) || undefined;
  return zoneLimitsKmh.get(text?.split(':').at(-1) ?? '');
}

/** Null for a way that is no road for cars. */
export function roadRules(tags: Tags): RoadRules | null {
  const [roadClass, usualKmh = 0] = highways.get(tags.highway ?? '') ?? [];
  if (!roadClass || tags.area === 'yes' || tags.impassable === 'yes' || tags.smoothness === 'impassable')
    return null;
  if (tags.service === 'emergency_access') return null;
  if (roadClass === 'service' && carKeys.map((key) => tags[key]).find(Boolean) === 'private') return null;

  const isRoundabout = tags.junction === 'roundabout' || tags.junction === 'circular';
  const stated = carKeys.map((key) => tags[`oneway:${key}`]).find(Boolean) ?? tags.oneway;
  const oneway = stated ?? (isRoundabout || tags.highway === 'motorway' ? 'yes' : 'no');
  // Its direction changes with the hour, so neither can be relied on.
  if (oneway === 'reversible') return null;

  function speedKmh(direction: 'forward' | 'backward', isAgainstFlow: boolean): number {
    if (isAgainstFlow || accessOf(tags, `:${direction}`) === 'closed') return 0;
    const limit = limitKmh(tags['maxspeed:advisory'] ?? tags[`maxspeed:${direction}`] ?? tags.maxspeed);
    const most = roughSurfaces.test(tags.surface ?? '') ? roughKmh : speedRangeKmh.most;
    return Math.max(
      speedRangeKmh.least,
      Math.min(most, limit === undefined ? usualKmh : limit * shareOfLimit),
    );
  }
  const forwardKmh = speedKmh('forward', oneway === '-1' || oneway === 'reverse');
  const backwardKmh = speedKmh('backward', ['yes', 'true', '1'].includes(oneway));
  if (forwardKmh + backwardKmh === 0) return null;

  const isTunnel = tags.tunnel !== undefined && tags.tunnel !== 'no' && tags.tunnel !== 'building_passage';
  const isLocal =
    accessOf(tags) === 'local' || /^(parking_aisle|driveway|drive-through)$/.test(tags.service ?? '');
  const kind =
    roadClasses.indexOf(roadClass) |
    (roadClass === 'motorway' || tags.motorroad === 'yes' ? linkFlags.motorway : 0) |
    (isTunnel ? linkFlags.tunnel : 0) |
    (isLocal ? linkFlags.local : 0);
  return { kind, forwardKmh, backwardKmh, isRoundabout };
}

/** For a node that no car gets past. */
export const blocked = -1;
export const gateMs = 60_000;
const signDelaysMs = new Map([
  ['traffic_signals', 2000],
  ['stop', 2000],
  ['give_way', 1000],
]);
const passable = /^(no|entrance|arch|cattle_grid|toll_booth|border_control|sally_port|height_restrictor)$/;
const gates = /^(gate|(lift|swing|sliding)_gate)$/;

/** How long a node on a road holds a car up, or `blocked`. */
export function nodeDelayMs(tags: Tags): number {
  const { barrier } = tags;
  if (barrier === undefined) return signDelaysMs.get(tags.highway ?? '') ?? 0;
  const access = accessOf(tags);
  if (access === 'closed') return blocked;
  if (gates.test(barrier)) return access === 'open' ? 0 : gateMs;
  const isLowered = tags.bollard === 'rising' || (barrier === 'kerb' && tags.kerb !== 'raised');
  return access !== undefined || isLowered || passable.test(barrier) ? 0 : blocked;
}

export interface Restriction {
  /** Whether it names the only way on, and not a forbidden one. */
  readonly isOnly: boolean;
  readonly isUTurn: boolean;
  readonly fromWays: readonly number[];
  readonly viaNode: number | undefined;
  readonly viaWays: readonly number[];
  readonly toWays: readonly number[];
}

/** One that holds at some hours is obeyed at all of them. One for long or heavy vehicles is not for cars. */
export function restrictionOf({ tags = {}, members }: OsmRelation): Restriction | null {
  if (!tags.type?.startsWith('restriction')) return null;
  if (tags.except?.split(';').some((vehicle) => carKeys.includes(vehicle.trim()))) return null;
  const keys = [...carKeys.map((key) => `restriction:${key}`), 'restriction'];
  const conditional = keys.map((key) => tags[`${key}:conditional`]).find(Boolean);
  const isBySize = /\b(length|weight|height|width)\s*>/.test(conditional ?? '');
  const value = keys.map((key) => tags[key]).find(Boolean) ?? (isBySize ? undefined : conditional);
  if (value === undefined || !/^(no|only)_/.test(value) || value.includes('_on_red')) return null;
  const refsOf = (role: string, type: string): number[] =>
    members.filter((member) => member.role === role && member.type === type).map(({ ref }) => ref);
  return {
    isOnly: value.startsWith('only_'),
    isUTurn: value.includes('u_turn'),
    fromWays: refsOf('from', 'way'),
    viaNode: refsOf('via', 'node')[0],
    viaWays: refsOf('via', 'way'),
    toWays: refsOf('to', 'way'),
  };
}
