import { createRandom } from '../../../src/base/index.js';

/** Seeded choices. */
export class Dice {
  readonly random: () => number;

  constructor(seed: number) {
    this.random = createRandom(seed);
  }

  between(min: number, max: number): number {
    return min + (max - min) * this.random();
  }

  below(limit: number): number {
    return Math.floor(limit * this.random());
  }

  pick<T>(choices: readonly T[]): T {
    return choices[this.below(choices.length)]!;
  }

  /** Asked once a second, it is true once in `seconds` on average. */
  onceIn(seconds: number): boolean {
    return this.random() * seconds < 1;
  }
}
