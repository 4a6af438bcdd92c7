export function mean(values: ArrayLike<number>): number {
  let sum = 0;
  for (let i = 0; i < values.length; i++) sum += values[i]!;
  return sum / values.length;
}

/** The nearest-rank percentile: `share` 0.99 is p99, and 1 is the maximum. */
export function percentile(values: ArrayLike<number>, share: number): number {
  const sorted = Float64Array.from(values).sort();
  return sorted[Math.max(0, Math.ceil(share * sorted.length) - 1)] ?? NaN;
}

/** Bytes of heap and array buffers still in use after a full collection. Needs `--expose-gc`. */
export function retainedBytes(): number {
  if (!globalThis.gc) throw new Error('measuring memory needs node --expose-gc');
  // Array buffers that one collection finds dead are only given back by the next.
  globalThis.gc();
  globalThis.gc();
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  return heapUsed + arrayBuffers;
}
