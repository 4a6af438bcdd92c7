import { Decoder, defineTypes, Encoder, Schema } from '@colyseus/schema';
import { type Channel, type Coding, type Group, usedGroups } from './coding.js';
import type { Frame } from './lattice.js';

/** Under the 64 that a schema may have. */
const FIELDS_PER_SCHEMA = 60;
/** Colyseus starts every patch with one byte that says what the message is. */
const PATCH_CODE = 15;

type Fields = Record<string, number>;
type State = Schema & Record<string, Fields>;

/** Channels that share one unsigned field, as its digits. */
type Word = readonly Channel[];

const radixOf = ({ min, max }: Channel): number => max - min + 1;
const rangeOf = (word: Word): number => word.reduce((range, channel) => range * radixOf(channel), 1);

function wordsOf({ channels }: Group, largestRange: number): Word[] {
  const words: Channel[][] = [];
  for (const channel of channels) {
    const last = words.at(-1);
    if (last && rangeOf(last) * radixOf(channel) <= largestRange) last.push(channel);
    else words.push([channel]);
  }
  return words;
}

function narrowestType(word: Word): 'uint8' | 'uint16' | 'uint32' {
  if (rangeOf(word) <= 2 ** 8) return 'uint8';
  return rangeOf(word) <= 2 ** 16 ? 'uint16' : 'uint32';
}

/** Flat schemas cost one byte a changed field, where an object for each bone or an array would cost more. */
function schemaCoding(frames: readonly Frame[], words: readonly Word[]): Coding {
  const fields = words.map((word, index) => ({
    word,
    part: `part${Math.floor(index / FIELDS_PER_SCHEMA)}`,
    name: `field${index % FIELDS_PER_SCHEMA}`,
  }));
  const parts = [...new Set(fields.map(({ part }) => part))].map((part) => {
    const types = fields.filter((field) => field.part === part).map(({ name, word }) => [name, narrowestType(word)]);
    return [part, defineTypes(class extends Schema {}, Object.fromEntries(types))] as const;
  });
  const Root = defineTypes(class extends Schema {}, Object.fromEntries(parts));
  return {
    encode() {
      const state = new Root() as State;
      Object.assign(state, Object.fromEntries(parts.map(([part, Part]) => [part, new Part()])));
      const encoder = new Encoder(state);
      return frames.map((frame) => {
        for (const { word, part, name } of fields) {
          let value = 0;
          for (const channel of word) value = value * radixOf(channel) + frame[channel.at]! - channel.min;
          state[part]![name] = value;
        }
        const changes = encoder.encode();
        const packet = new Uint8Array(1 + changes.length).fill(PATCH_CODE);
        packet.set(changes, 1);
        encoder.discardChanges();
        return packet;
      });
    },
    decode(packets) {
      const state = new Root() as State;
      const decoder = new Decoder(state);
      return packets.map((packet) => {
        decoder.decode(Buffer.from(packet), { offset: 1 });
        const frame = new Int32Array(frames[0]!.length);
        for (const { word, part, name } of fields) {
          let value = state[part]![name]!;
          for (let k = word.length - 1; k >= 0; k--) {
            frame[word[k]!.at] = word[k]!.min + (value % radixOf(word[k]!));
            value = Math.floor(value / radixOf(word[k]!));
          }
        }
        return frame;
      });
    },
  };
}

/** The real @colyseus/schema, with a bone's components packed into fields of up to 32 bits, of 16, or one to a field. */
export function colyseusCodings(frames: readonly Frame[]): Coding[] {
  const groups = usedGroups(frames);
  return [2 ** 32, 2 ** 16, 1].map((largestRange) =>
    schemaCoding(
      frames,
      groups.flatMap((group) => wordsOf(group, largestRange)),
    ),
  );
}
