// docs/formats/clips.md, "A clip"
import { createHash } from 'node:crypto';
import { inflate, Reader, times } from './bytes.js';
import { demand } from './refusal.js';

export interface SpecClip {
  hash: number;
  duration: number;
  times: number[];
  /** By place: each key's value. */
  tracks: Map<number, number[][]>;
}

function upTo(reader: Reader, most: number): number {
  const value = reader.varint();
  demand(value <= most);
  return value;
}

function readComponent(reader: Reader, keys: number, order: number): number[] {
  const sums: number[] = [];
  for (let key = 0; key < keys; key++) {
    const coded = reader.varint();
    const bend = order === 2 && key >= 2 ? sums[key - 1] - sums[key - 2] : 0;
    sums.push((coded % 2 ? -(coded + 1) / 2 : coded / 2) + bend + (sums[key - 1] ?? 0));
    demand(Math.abs(sums[key]) < 2 ** 31);
  }
  return sums;
}

function toRotation([a, b, c]: number[]): number[] {
  const s = a * a + b * b + c * c;
  return [2 * a, 2 * b, 2 * c, 1 - s].map((part) => Math.fround(part / (1 + s)));
}

/** Throws a `Refusal` unless the bytes are a clip. */
export function readClip(bytes: Uint8Array): SpecClip {
  const outer = new Reader(bytes);
  demand(bytes.length <= 256 * 1024 && outer.unsigned(1) === 1);
  const size = upTo(outer, 2 * 1024 * 1024);
  const reader = new Reader(inflate(outer.take(outer.varint()), size));
  demand(outer.rest().length === 0);

  const duration = Buffer.from(reader.take(8)).readDoubleLE();
  const [keys, trackCount] = [upTo(reader, size), upTo(reader, 4096)];
  const stepBits = times(4, () => upTo(reader, 30));
  const keyTimes = times(keys, () => reader.float32());
  demand(duration >= 0 && duration <= 3600 && keys >= 1);
  demand(keyTimes.every((time, key) => time >= (keyTimes[key - 1] ?? 0) && time <= 3600));

  let last = -1;
  const places = times(trackCount, () => [(last += 1 + reader.varint()), upTo(reader, 2)]);
  demand(last < 4096);
  let memory = bytes.length + 4 * keys + 16 * trackCount;
  const tracks = new Map<number, number[][]>();
  for (const [place, order] of places) {
    const [kind, own] = [place >> 10, order === 0 ? 1 : keys];
    const components = times(kind === 3 ? 1 : 3, () => readComponent(reader, own, order));
    const values = times(own, (key) => components.map((sums) => Math.fround(sums[key] / 2 ** stepBits[kind])));
    tracks.set(place, kind === 0 ? values.map(toRotation) : values);
    memory += 4 * own * [4, 3, 3, 1][kind];
  }
  demand(reader.rest().length === 0 && memory <= 4 * 1024 * 1024);
  const hash = 2 ** 48 + createHash('sha256').update(bytes).digest().readUIntBE(0, 6);
  return { hash, duration, times: keyTimes, tracks };
}
