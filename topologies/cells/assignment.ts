import FlatQueue from 'flatqueue';

/** A column that a row may take. One whose cost is not a finite number is ignored. */
export interface Option {
  readonly column: number;
  readonly cost: number | null;
}

/**
 * Gives as many rows as possible a column of their own, and does that at the least total cost.
 * Returns each row's column. The same lists always give the same answer.
 */
export function solveAssignment(optionsByRow: readonly (readonly Option[])[]): (number | undefined)[] {
  const rows = optionsByRow.map((_, id) => newVertex(id));
  const columns = new Map<number, Vertex>();
  let [least, greatest] = [0, 0];
  for (const row of rows) {
    for (const { column: id, cost } of optionsByRow[row.id] ?? []) {
      if (cost === null || !Number.isFinite(cost)) continue;
      let column = columns.get(id);
      if (!column) columns.set(id, (column = newVertex(id)));
      row.edges.push({ to: column, cost });
      least = Math.min(least, cost);
      greatest = Math.max(greatest, cost);
    }
  }

  // A search that finds nothing free walks the whole graph, so the scarcer side does the searching.
  const rowsSeek = rows.length <= columns.size;
  if (!rowsSeek) {
    for (const row of rows) for (const { to, cost } of row.edges) to.edges.push({ to: row, cost });
  }
  const seekers = rowsSeek ? rows : [...columns.values()];
  // Going without is a private option, dearer than any rearrangement of the others.
  const unservedCost = (greatest - least + 1) * (seekers.length + 1);
  // Any order gives a best answer. Last first is quicker for widened lists, whose late rows have few rivals.
  for (const seeker of seekers.toReversed()) {
    seeker.edges.push({ to: newVertex(nobody), cost: unservedCost });
    place(seeker);
  }
  return rows.map(({ partner }) => (partner && partner.id !== nobody ? partner.id : undefined));
}

const nobody = -1;

interface Vertex {
  readonly id: number;
  readonly edges: { readonly to: Vertex; readonly cost: number }[];
  partner: Vertex | undefined;
  /** The dual variable, which keeps the reduced cost of every placed seeker's edges from going negative. */
  price: number;
  /** The remaining fields belong to the search made for `reachedFor`. */
  reachedFor: Vertex | undefined;
  reachedFrom: Vertex | undefined;
  distance: number;
  settled: boolean;
}

function newVertex(id: number): Vertex {
  return {
    id,
    edges: [],
    partner: undefined,
    price: 0,
    reachedFor: undefined,
    reachedFrom: undefined,
    distance: 0,
    settled: false,
  };
}

/** One step of the Hungarian method: Dijkstra's search for the cheapest chain of swaps that ends at a free vertex. */
function place(seeker: Vertex): void {
  const queue = new FlatQueue<Vertex>();
  const passed: Vertex[] = [];
  let end: Vertex | undefined;
  let endDistance = Infinity;
  let from: Vertex | undefined = seeker;
  let distance = 0;
  while (from) {
    for (const { to, cost } of from.edges) {
      const through = distance + cost - from.price - to.price;
      if (through >= endDistance) continue;
      if (to.reachedFor === seeker && (to.settled || through >= to.distance)) continue;
      to.reachedFor = seeker;
      to.reachedFrom = from;
      to.distance = through;
      to.settled = false;
      if (to.partner) {
        queue.push(to, through);
      } else {
        end = to;
        endDistance = through;
      }
    }
    const next = popUnsettled(queue);
    if (!next || next.distance >= endDistance) break;
    next.settled = true;
    passed.push(next);
    from = next.partner;
    distance = next.distance;
  }

  seeker.price = endDistance;
  for (const vertex of passed) {
    vertex.price -= endDistance - vertex.distance;
    if (vertex.partner) vertex.partner.price += endDistance - vertex.distance;
  }
  while (end?.reachedFrom) {
    const taker: Vertex = end.reachedFrom;
    const vacated = taker.partner;
    taker.partner = end;
    end.partner = taker;
    end = vacated;
  }
}

/** A vertex is queued again when a shorter way to it is found, which leaves its earlier entry behind. */
function popUnsettled(queue: FlatQueue<Vertex>): Vertex | undefined {
  let next = queue.pop();
  while (next?.settled) next = queue.pop();
  return next;
}
