export type RefusalCode = 'malformed' | 'wrong-rig' | 'wrong-version' | 'missing-reference' | 'stale' | 'needs-clips';

/** Thrown from wherever a packet turns out to be unusable, and caught in `decode`. */
export class Refusal {
  readonly code: RefusalCode;
  constructor(code: RefusalCode) {
    this.code = code;
  }
}

/** Refuses the packet unless the condition holds. */
export function demand(condition: unknown, code: RefusalCode = 'malformed'): asserts condition {
  if (!condition) throw new Refusal(code);
}
