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
  const rows = optionsByRow.map((_, id) => newNode(id));
  const columns = new Map<number, Node>();
  let [least, greatest] = [0, 0];
  for (const row of rows) {
    for (const { column: id, cost } of optionsByRow[row.id] ?? []) {
      if (cost === null || !Number.isFinite(cost)) continue;
      let column = columns.get(id);
      if (!column) columns.set(id, (column = newNode(id)));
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
    seeker.edges.push({ to: newNode(nobody), cost: unservedCost });
    place(seeker);
  }
  return rows.map(({ partner }) => (partner && partner.id !== nobody ? partner.id : undefined));
}

const nobody = -1;

interface Node {
  readonly id: number;
  readonly edges: { readonly to: Node; readonly cost: number }[];
  partner: Node | undefined;
  /** The dual variable, which keeps the reduced cost of every placed seeker's edges from going negative. */
  price: number;
  /** The remaining fields belong to the search made for `reachedFor`. */
  reachedFor: Node | undefined;
  reachedFrom: Node | undefined;
  distance: number;
  settled: boolean;
}

function newNode(id: number): Node {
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

/** One step of the Hungarian method: Dijkstra's search for the cheapest chain of swaps that ends at a free node. */
function place(seeker: Node): void {
  const queue = new Queue();
  const passed: Node[] = [];
  let end: Node | undefined;
  let endDistance = Infinity;
  let from: Node | undefined = seeker;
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
        queue.push({ node: to, distance: through });
      } else {
        end = to;
        endDistance = through;
      }
    }
    const next = queue.popUnsettled();
    if (!next || next.distance >= endDistance) break;
    next.settled = true;
    passed.push(next);
    from = next.partner;
    distance = next.distance;
  }

  seeker.price = endDistance;
  for (const node of passed) {
    node.price -= endDistance - node.distance;
    if (node.partner) node.partner.price += endDistance - node.distance;
  }
  while (end?.reachedFrom) {
    const taker: Node = end.reachedFrom;
    const vacated = taker.partner;
    taker.partner = end;
    end.partner = taker;
    end = vacated;
  }
}

interface Queued {
  readonly node: Node;
  readonly distance: number;
}

/** A binary heap by distance. A node is pushed again when a shorter way to it is found. */
class Queue {
  private readonly heap: Queued[] = [];

  push(item: Queued): void {
    const { heap } = this;
    let slot = heap.length;
    while (slot > 0) {
      const parent = heap[(slot - 1) >> 1];
      if (!parent || parent.distance <= item.distance) break;
      heap[slot] = parent;
      slot = (slot - 1) >> 1;
    }
    heap[slot] = item;
  }

  popUnsettled(): Node | undefined {
    const { heap } = this;
    for (let top = heap[0]; top; top = heap[0]) {
      const last = heap.pop();
      if (last && last !== top) this.sink(last);
      if (!top.node.settled) return top.node;
    }
    return undefined;
  }

  private sink(item: Queued): void {
    const { heap } = this;
    let slot = 0;
    for (let child = 1; child < heap.length; child = 2 * slot + 1) {
      if ((heap[child + 1]?.distance ?? Infinity) < (heap[child]?.distance ?? Infinity)) child++;
      const nearer = heap[child];
      if (!nearer || nearer.distance >= item.distance) break;
      heap[slot] = nearer;
      slot = child;
    }
    heap[slot] = item;
  }
}
