/**
 * What training produces. Strings hold one small number a character, its code minus 48, since every game downloads
 * these. A weight is such a number n standing for (4 + n mod 4) × 2^(n div 4): four steps to a doubling.
 */
export interface Tables {
  /** Per mode with several references, per trust: the weights of velocity and acceleration, in 64ths. */
  readonly weights: readonly number[];
  /** Per flag context: the weight of "unchanged", against a weight of 36 for "changed". */
  readonly flags: string;
  /** Per residual context: the index of its distribution. */
  readonly choices: string;
  /** Per distribution, per size: the weight of each token of that size. Sizes past the end have none. */
  readonly distributions: readonly string[];
}

/** The numbers in a table's string. */
export function numbersOf(text: string): number[] {
  return Array.from(text, (character) => character.charCodeAt(0) - 48);
}

export function weightOf(number: number): number {
  return (4 + (number & 3)) << (number >> 2);
}
