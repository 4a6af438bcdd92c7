import { createBouncingWorld, MAX_BALLS, type Sprite, TICK_RATE } from '../../demo/entities/bouncing-world.js';
import type { Carrier } from '../../demo/entities/ladder.js';
import { createRandom } from '../../src/base/index.js';

/** What a carrier did with a bouncing world. */
export interface LadderRun {
  /** For each tick in which the field was full. */
  readonly bytes: number[];
  readonly ackBytes: number[];
  /** Ticks, full or not, after which the receiver did not show exactly the sender's balls. */
  wrongTicks: number;
}

const picture = (sprites: readonly Sprite[]): string =>
  sprites
    .map(({ x, y, red, green, blue }) => `${x} ${y} ${red} ${green} ${blue}`)
    .sort()
    .join();

/** Carries one seeded world for each seed, `seconds` each. */
export function runLadder(create: () => Carrier, seeds: readonly number[], seconds: number): LadderRun {
  const run: LadderRun = { bytes: [], ackBytes: [], wrongTicks: 0 };
  for (const seed of seeds) {
    const world = createBouncingWorld(createRandom(seed));
    const carry = create();
    for (let tick = 0; tick < seconds * TICK_RATE; tick++) {
      world.step();
      const { bytes, ackBytes, sprites } = carry(world.balls);
      if (picture(sprites) !== picture(world.balls)) run.wrongTicks++;
      if (world.balls.length < MAX_BALLS) continue;
      run.bytes.push(bytes);
      run.ackBytes.push(ackBytes);
    }
  }
  return run;
}
