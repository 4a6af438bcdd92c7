import { deepStrictEqual } from 'node:assert';
import { defineMessage, field, type Infer, type Message } from 'posewire/schema';
import { createRandom } from '../../src/base/index.js';
import { createCatalogue } from '../../src/schema/index.js';
import { mutate } from './support/mutation.js';

const Packed = defineMessage('everything', {
  on: field.boolean(),
  count: field.integer(-5, 1000),
  stamp: field.integer(0, 2 ** 45),
  at: field.vector3(field.float(-100, 100, 0.001)),
  floats: field.struct({ half: field.float16(), single: field.float32(), double: field.float64() }),
  heading: field.angle(),
  turn: field.quaternion(),
  mood: field.enum(['calm', 'cross', 'asleep']),
  name: field.string(40),
  data: field.optional(field.bytes(2 ** 23)),
  rows: field.array(field.array(field.boolean(), 2 ** 23), 2 ** 23),
});
const Padded = Packed.extend('padded', {}, { channel: 'large', compress: true });

function sample(random: () => number): Infer<typeof Packed> {
  const below = (limit: number): number => Math.floor(random() * limit);
  return {
    on: random() < 0.5,
    count: below(1000),
    stamp: below(2 ** 45),
    at: { x: random(), y: -100 * random(), z: 100 },
    floats: { half: random() * 65504, single: random() * 3e38, double: random() * 1.7e308 },
    heading: 7 * random(),
    turn: { x: random(), y: random(), z: random() - 0.5, w: 0.3 },
    mood: 'cross',
    name: 'é😀a'.repeat(below(5)),
    data: random() < 0.5 ? undefined : new Uint8Array(below(9)),
    rows: Array.from({ length: below(3) }, () => Array.from({ length: below(5) }, () => random() < 0.5)),
  };
}

/** Whatever is accepted must fit its declaration, so writing it again cannot throw. */
function checkDecoding<T>(message: Message<T>, bytes: Uint8Array): void {
  const result = message.decode(bytes);
  if (result.ok) deepStrictEqual(message.encode(result.value).length, bytes.length);
}

/** Feeds damaged messages to their decoders, and damaged descriptions to a catalogue. Throws on a fault. */
export function fuzz(seed: number, inputs: number): number {
  const random = createRandom(seed);
  const ours = createCatalogue([Packed]);
  const theirs = createCatalogue([Packed.extend('everything', { more: field.boolean() }), Padded]);
  const descriptions = [theirs.describe(1000), theirs.describe(16)];
  let input = 0;
  for (; input < inputs; input++) {
    try {
      if (input % 8 === 0) {
        const words = ours.explain(mutate(descriptions[(input >> 3) & 1]!, random)) ?? '';
        if (words.length > 500 || words.includes('\n')) throw new Error('an explanation is not one short line');
        continue;
      }
      const message = random() < 0.5 ? Packed : Padded;
      const bytes = message.encode(sample(random));
      checkDecoding(message, mutate(bytes, random));
      if (!message.decode(bytes).ok) throw new Error('a valid message was refused');
    } catch (cause) {
      throw new Error(`schema fuzz failed at seed ${seed}, input ${input}`, { cause });
    }
  }
  return input;
}
