export const treeDepth = 6;
export const leavesPerTree = 1 << treeDepth;

/** Leaves are stored as whole multiples of this, which keeps the file small. */
export const leafUnit = 1e-4;

/**
 * Boosted symmetric trees: all nodes on one level of a tree ask the same question, so the answers
 * spell the leaf's number. That resists overfitting, and a prediction needs no branches.
 */
export interface Forest {
  readonly bias: number;
  /** `treeDepth` entries a tree, here and in `thresholds`. */
  readonly features: readonly number[];
  readonly thresholds: readonly number[];
  /** `leavesPerTree` entries a tree. */
  readonly leaves: readonly number[];
}

export function predict(forest: Forest, inputs: Float32Array): number {
  const { features, thresholds, leaves } = forest;
  let sum = 0;
  for (let question = 0, firstLeaf = 0; firstLeaf < leaves.length; firstLeaf += leavesPerTree) {
    let leaf = 0;
    for (let level = 0; level < treeDepth; level++, question++) {
      leaf = 2 * leaf + +((inputs[features[question] ?? 0] ?? 0) > (thresholds[question] ?? 0));
    }
    sum += leaves[firstLeaf + leaf] ?? 0;
  }
  return forest.bias + sum * leafUnit;
}
