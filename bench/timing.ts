/**
 * Times rival pieces of work in turns, so that a busy machine slows them alike, and gives each one's fastest round
 * in microseconds. The first rounds double as the warm-up.
 */
export function fastestMicroseconds<Name extends string>(
  works: Record<Name, () => void>,
  rounds = 9,
): Record<Name, number> {
  const names = Object.keys(works) as Name[];
  const fastest = Object.fromEntries(names.map((name) => [name, Infinity])) as Record<Name, number>;
  for (let round = 0; round < rounds; round++) {
    for (const name of names) {
      const startMs = performance.now();
      works[name]();
      fastest[name] = Math.min(fastest[name], 1000 * (performance.now() - startMs));
    }
  }
  return fastest;
}
