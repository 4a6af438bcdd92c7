/** The promises that the soak checks. */
export type FaultKind = 'bound' | 'liveness' | 'departure' | 'rest' | 'reliable' | 'asset' | 'entity' | 'error';

/** The soak's clock, what it has checked and what it has found. It stays small however much goes wrong. */
export class Findings {
  nowMs = 0;
  readonly faults: Partial<Record<FaultKind, number>> = {};
  /** The first fault of each wording. */
  readonly examples: string[] = [];
  readonly counts = {
    poses: 0,
    posesWithMixer: 0,
    restingPoses: 0,
    restingObjects: 0,
    ownedProps: 0,
    messages: 0,
    calls: 0,
    assets: 0,
    worlds: 0,
    troubles: 0,
    joins: 0,
    leaves: 0,
    crashes: 0,
    reconnections: 0,
  };
  readonly worstErrorMetres = { predictive: 0, delta: 0 };
  /** The longest that a screen's newest pose of an avatar had been out of date. */
  worstLagMs = 0;
  readonly #wordings = new Set<string>();

  fault(kind: FaultKind, words: string): void {
    this.faults[kind] = (this.faults[kind] ?? 0) + 1;
    const wording = words.replace(/\S*\d\S*/g, '');
    if (this.#wordings.has(wording)) return;
    this.#wordings.add(wording);
    this.examples.push(`${(this.nowMs / 1000).toFixed(1)} s, ${kind}: ${words}`);
  }
}
