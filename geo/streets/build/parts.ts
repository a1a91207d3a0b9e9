import type { Graph } from './turns.js';

/** The streets of a small town. Anything less that is cut off is a car park, or a scrap at the extract's border. */
const minPartEdges = 1000;

/**
 * For each arc, from 1, the part in which a car can get from anywhere to anywhere else by `isUsable` arcs. It is 0 for
 * an arc that would trap a car, or that no car could reach. The largest part counts whatever its size.
 */
export function partsOf(graph: Graph, arcCount: number, isUsable: (arc: number) => boolean): Int32Array {
  const components = componentsOf(graph, (edge) => isUsable(graph.edgeArc[edge] as number));
  const sizes = new Int32Array(components.length + 1);
  for (const component of components) if (component > 0) sizes[component] = (sizes[component] as number) + 1;
  const least = Math.max(
    2,
    Math.min(
      minPartEdges,
      sizes.reduce((a, b) => Math.max(a, b)),
    ),
  );
  let count = 0;
  const numbers = sizes.map((size) => (size >= least ? ++count : 0));
  const parts = new Int32Array(arcCount);
  components.forEach(
    (component, edge) => (parts[graph.edgeArc[edge] as number] ||= numbers[component] as number),
  );
  return parts;
}

/** Tarjan's strongly connected components, numbered from 1, with a stack of its own since a city is deep. */
function componentsOf({ firstTurn, turnTo }: Graph, isUsable: (edge: number) => boolean): Int32Array {
  const edges = firstTurn.length - 1;
  const [components, order, lowest] = [new Int32Array(edges), new Int32Array(edges), new Int32Array(edges)];
  const nextTurn = Int32Array.from(firstTurn);
  const [path, undecided]: [number[], number[]] = [[], []];
  let [visited, found] = [0, 0];
  const enter = (edge: number): void => {
    order[edge] = lowest[edge] = ++visited;
    path.push(edge);
    undecided.push(edge);
  };
  const lower = (edge: number, to: number): void =>
    void (lowest[edge] = Math.min(lowest[edge] as number, to));

  for (let root = 0; root < edges; root++) {
    if (order[root] === 0 && isUsable(root)) enter(root);
    for (let edge = path.at(-1); edge !== undefined; edge = path.at(-1)) {
      const turn = nextTurn[edge] as number;
      if (turn < (firstTurn[edge + 1] as number)) {
        nextTurn[edge] = turn + 1;
        const next = turnTo[turn] as number;
        if (order[next] === 0 && isUsable(next)) enter(next);
        else if (order[next] !== 0 && components[next] === 0) lower(edge, order[next] as number);
        continue;
      }
      path.pop();
      if (lowest[edge] !== order[edge]) lower(path.at(-1) as number, lowest[edge] as number);
      else for (found++; components[edge] === 0;) components[undecided.pop() as number] = found;
    }
  }
  return components;
}
