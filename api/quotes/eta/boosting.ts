import { leafUnit, leavesPerTree, treeDepth, type Forest } from './forest.js';

const binCount = 64;
const defaultMaxTrees = 500;
const learningRate = 0.11;
/** Errors beyond this pull no harder, so that the fit follows the median and shrugs off dirty rows. */
const errorClip = 0.2;
/** A leaf is shrunk as if it held this many more examples with no error. */
const leafPrior = 20;
const featureShare = 0.3;
const maxRowsPerTree = 10_000;
/** With unseen examples to judge by, training ends after this many trees without a gain on them. */
const patienceTrees = 80;

export interface Example {
  readonly inputs: Float32Array;
  readonly target: number;
  /** About 1 on average. */
  readonly weight: number;
}

interface BinnedFeature {
  readonly index: number;
  readonly thresholds: readonly number[];
  /** For each example, how many thresholds its value exceeds. */
  readonly bins: Uint8Array;
}

export function median(values: readonly number[]): number {
  return Float64Array.from(values).sort()[values.length >> 1] ?? 0;
}

/** A fixed sequence in 0..1, so that the same trips always give the same model. */
export function fixedRandom(): () => number {
  let state = 1;
  return () => (state = (state * 48_271) % 0x7fffffff) / 0x7fffffff;
}

/** Fits the examples. The last `heldOut` of them are not learned from, and only say when to stop. */
export function fitForest(examples: readonly Example[], heldOut: number, maxTrees = defaultMaxTrees): Forest {
  const seen = examples.length - heldOut;
  const random = fixedRandom();
  const features = Array.from(examples[0]?.inputs ?? [], (_, index) => toBins(examples, index));
  const bias = median(examples.slice(0, seen).map(({ target }) => target));
  const errors = Float64Array.from(examples, ({ target }) => target - bias);
  const weights = Float64Array.from(examples, ({ weight }) => weight);
  const pulls = new Float64Array(seen);
  const leafOf = new Uint8Array(examples.length);
  const forest = { bias, features: [] as number[], thresholds: [] as number[], leaves: [] as number[] };
  let best = { trees: 0, error: Infinity };

  for (let tree = 0; tree <= maxTrees; tree++) {
    let error = 0;
    for (let row = seen; row < errors.length; row++)
      error += Math.abs(errors[row] ?? 0) * (weights[row] ?? 0);
    if (heldOut === 0 || error < best.error) best = { trees: tree, error };
    if (tree === maxTrees || tree - best.trees >= patienceTrees) break;

    for (let row = 0; row < seen; row++) {
      pulls[row] = Math.max(-errorClip, Math.min(errorClip, errors[row] ?? 0)) * (weights[row] ?? 0);
    }
    const sample = sampleRows(seen, random);
    leafOf.fill(0);
    for (let level = 0; level < treeDepth; level++) {
      const offered = features.filter((_, index) => index === 0 || random() < featureShare);
      const { feature, bin } = offered
        .map((candidate) => ({
          feature: candidate,
          ...bestCut(candidate.bins, sample, leafOf, pulls, level),
        }))
        .reduce((a, b) => (b.gain > a.gain ? b : a));
      forest.features.push(feature.index);
      forest.thresholds.push(feature.thresholds[bin] ?? 0);
      descend(leafOf, feature.bins, bin);
    }
    forest.leaves.push(...fitLeaves(leafOf, pulls, weights, errors));
  }
  forest.features.length = forest.thresholds.length = best.trees * treeDepth;
  forest.leaves.length = best.trees * leavesPerTree;
  return forest;
}

function toBins(examples: readonly Example[], index: number): BinnedFeature {
  const values = Float32Array.from(examples, ({ inputs }) => inputs[index] ?? 0);
  const sorted = values.toSorted();
  const thresholds = Array.from({ length: binCount - 1 }, (_, bin) => {
    // Crowded towards both ends, where the airports and the long trips are.
    const rank = (1 - Math.cos((Math.PI * (bin + 1)) / binCount)) / 2;
    return Number((sorted[Math.floor(rank * sorted.length)] ?? 0).toPrecision(5));
  });
  const bins = new Uint8Array(values.length);
  values.forEach((value, row) => {
    let bin = 0;
    for (let step = binCount / 2; step >= 1; step /= 2)
      if (value > (thresholds[bin + step - 1] ?? 0)) bin += step;
    bins[row] = bin;
  });
  return { index, thresholds, bins };
}

function sampleRows(rows: number, random: () => number): Int32Array {
  const sample = new Int32Array(Math.min(maxRowsPerTree, Math.ceil(rows / 2)));
  const stride = rows / sample.length;
  for (let at = 0; at < sample.length; at++) sample[at] = Math.floor((at + random()) * stride);
  return sample;
}

const histogram = new Float64Array(leavesPerTree * binCount);
const gains = new Float64Array(binCount - 1);

/** The threshold that best splits all of a level's leaves at once. */
function bestCut(
  bins: Uint8Array,
  sample: Int32Array,
  leafOf: Uint8Array,
  pulls: Float64Array,
  level: number,
): { bin: number; gain: number } {
  // A running pull and a count for each leaf and bin, side by side.
  const used = 2 * binCount * (1 << level);
  histogram.fill(0, 0, used);
  for (let at = 0; at < sample.length; at++) {
    const row = sample[at] ?? 0;
    const slot = 2 * ((leafOf[row] ?? 0) * binCount + (bins[row] ?? 0));
    histogram[slot] = (histogram[slot] ?? 0) + (pulls[row] ?? 0);
    histogram[slot + 1] = (histogram[slot + 1] ?? 0) + 1;
  }
  gains.fill(0);
  for (let first = 0; first < used; first += 2 * binCount) {
    const last = first + 2 * binCount - 2;
    for (let slot = first + 2; slot <= last + 1; slot++) {
      histogram[slot] = (histogram[slot] ?? 0) + (histogram[slot - 2] ?? 0);
    }
    for (let bin = 0; bin < binCount - 1; bin++) {
      const pullBelow = histogram[first + 2 * bin] ?? 0;
      const countBelow = histogram[first + 2 * bin + 1] ?? 0;
      const pullAbove = (histogram[last] ?? 0) - pullBelow;
      const countAbove = (histogram[last + 1] ?? 0) - countBelow;
      gains[bin] =
        (gains[bin] ?? 0) +
        (pullBelow * pullBelow) / (countBelow + leafPrior) +
        (pullAbove * pullAbove) / (countAbove + leafPrior);
    }
  }
  let bin = 0;
  for (let other = 1; other < binCount - 1; other++) if ((gains[other] ?? 0) > (gains[bin] ?? 0)) bin = other;
  return { bin, gain: gains[bin] ?? 0 };
}

function descend(leafOf: Uint8Array, bins: Uint8Array, bin: number): void {
  for (let row = 0; row < leafOf.length; row++)
    leafOf[row] = 2 * (leafOf[row] ?? 0) + +((bins[row] ?? 0) > bin);
}

/** Gives each leaf its value, and takes that off the errors. */
function fitLeaves(
  leafOf: Uint8Array,
  pulls: Float64Array,
  weights: Float64Array,
  errors: Float64Array,
): number[] {
  const pullSums = new Float64Array(leavesPerTree);
  const weightSums = new Float64Array(leavesPerTree).fill(leafPrior);
  for (let row = 0; row < pulls.length; row++) {
    const leaf = leafOf[row] ?? 0;
    pullSums[leaf] = (pullSums[leaf] ?? 0) + (pulls[row] ?? 0);
    weightSums[leaf] = (weightSums[leaf] ?? 0) + (weights[row] ?? 0);
  }
  // Clipping halves a typical pull, hence the 2.
  const leaves = Int32Array.from(pullSums, (pull, leaf) =>
    Math.round((2 * learningRate * pull) / (weightSums[leaf] ?? 1) / leafUnit),
  );
  for (let row = 0; row < errors.length; row++) {
    errors[row] = (errors[row] ?? 0) - (leaves[leafOf[row] ?? 0] ?? 0) * leafUnit;
  }
  return [...leaves];
}
