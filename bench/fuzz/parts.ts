import { createRandom } from '../../src/base/index.js';
import { createStreamFramer, Joiner, splitPayload } from '../../src/net/index.js';
import { mutate } from './support/mutation.js';
import { noise } from '../soak/payloads.js';

const MAX_BYTES = 2000;

/** Feeds `inputs` damaged parts to a joiner and damaged streams to a framer, and throws on a fault. */
export function fuzz(seed: number, inputs: number): number {
  const random = createRandom(seed);
  const below = (limit: number): number => Math.floor(random() * limit);
  const joiner = new Joiner(MAX_BYTES);
  const check = (holds: boolean, what: string): void => {
    if (!holds) throw new Error(`parts fuzz, seed ${seed}: ${what}`);
  };
  let done = 0;
  for (let id = 0; done < inputs; id++) {
    const payload = noise(below(MAX_BYTES + 1), id);
    const parts = splitPayload(id, payload, 30 + below(300)).sort(() => random() - 0.5);
    for (const part of parts) {
      const result = joiner.add(mutate(part, random));
      check(
        !result.ok || (result.receivedBytes <= result.totalBytes && result.totalBytes <= MAX_BYTES),
        'past a limit',
      );
      const framer = createStreamFramer(400);
      check(
        framer.read(mutate(framer.frame(part), random))?.some((packet) => packet.length > 400) !== true,
        'too long',
      );
      done++;
    }
    // A damaged part can pass for a sound one, so the clean copy starts afresh.
    joiner.drop(id);
    const last = [...parts.slice(1, 3), ...parts.slice(1), parts[0]!].map((part) => joiner.add(part)).at(-1)!;
    check(
      last.ok && last.payload !== undefined && Buffer.compare(last.payload, payload) === 0,
      `payload ${id} is wrong`,
    );
  }
  return done;
}
