import { closed, maxLinks } from '../map-data.js';
import { lineDecimeters } from '../street-map.js';
import { type Extract, tooLarge } from './extract.js';
import { blocked, gateMs, type RoadRules } from './road-rules.js';

/** Roads cut at their junctions. A junction is numbered as its node is. */
export class Links {
  readonly pointLat: number[] = [];
  readonly pointLng: number[] = [];
  readonly firstPoint = [0];
  readonly from: number[] = [];
  readonly to: number[] = [];
  readonly road: number[] = [];
  readonly arcMs: number[] = [];
  /** By road. */
  readonly firstLink = [0];

  constructor(readonly extract: Extract) {
    const { roads, isPresent, delaysMs } = extract;
    const uses = new Uint8Array(isPresent.length);
    for (const node of roads.shapes.refs) uses[node] = Math.min(2, (uses[node] as number) + 1);
    const endsLink = (node: number): boolean =>
      uses[node] === 2 || delaysMs[node] === blocked || delaysMs[node] === gateMs;

    roads.rules.forEach((rules, road) => {
      const nodes = roads.shapes.at(road).filter((node, at, all) => node !== all[at - 1]);
      let start = 0;
      nodes.forEach((node, at) => {
        // An extract may leave out the nodes beyond its border.
        if (!isPresent[node]) start = at + 1;
        else if (at > start && (endsLink(node) || !isPresent[nodes[at + 1] ?? -1])) {
          this.add(nodes.slice(start, at + 1), road, rules);
          start = at;
        }
      });
      this.firstLink.push(this.from.length);
    });
  }

  startOf(arc: number): number {
    return (arc & 1 ? this.to : this.from)[arc >> 1] as number;
  }

  endOf(arc: number): number {
    return this.startOf(arc ^ 1);
  }

  rulesOf(arc: number): RoadRules {
    return this.extract.roads.rules[this.road[arc >> 1] as number] as RoadRules;
  }

  private add(nodes: readonly number[], road: number, rules: RoadRules): void {
    const { lats, lngs, delaysMs } = this.extract;
    let [decimeters, heldMs] = [0, 0];
    nodes.forEach((node, at) => {
      this.pointLat.push(lats[node] as number);
      const count = this.pointLng.push(lngs[node] as number);
      if (at > 0) decimeters += lineDecimeters(this.pointLat, this.pointLng, count - 2);
      if (at > 0 && at < nodes.length - 1) heldMs += delaysMs[node] as number;
    });
    this.firstPoint.push(this.pointLat.length);
    this.from.push(nodes[0] as number);
    this.to.push(nodes.at(-1) as number);
    for (const kmh of [rules.forwardKmh, rules.backwardKmh])
      this.arcMs.push(kmh > 0 ? Math.ceil((360 * decimeters) / kmh) + heldMs : closed);
    if (this.road.push(road) > maxLinks) throw tooLarge('pieces of street', maxLinks);
  }
}
