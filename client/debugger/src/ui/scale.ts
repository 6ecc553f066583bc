/** Round numbers from `min` to `max`: about `count` of them, 1, 2 or 5 times a power of ten apart. */
export function roundTicks(min: number, max: number, count: number): number[] {
  const rough = (max - min) / count;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => power * factor >= rough) ?? 10);
  const first = Math.ceil(min / step);
  const length = Math.floor(max / step) - first + 1;
  return length > 0 ? Array.from({ length }, (_, i) => (first + i) * step) : [];
}

/** The least and the greatest of the finite values. With none, the first is the greater. */
export function extent(values: Iterable<number>): [min: number, max: number] {
  let [min, max] = [Infinity, -Infinity];
  for (const value of values) {
    if (Number.isFinite(value)) [min, max] = [Math.min(min, value), Math.max(max, value)];
  }
  return [min, max];
}
