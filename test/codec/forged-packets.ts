// Packets for a one-bone rig with any header, including those that the encoder never writes.
import { deflateRawSync } from 'node:zlib';
import { defineRig } from 'posewire/codec';

export const ONE_BONE = defineRig({ names: ['bone'], parents: [-1], rest: [0, 0, 0, 0, 0, 0, 1] });

const littleEndian = (value: number, length: number) => Array.from({ length }, (_, i) => (value >>> (8 * i)) & 255);
const lead = (sequence: number, kind: number) => littleEndian(4 * (sequence % 16_384) + kind, 2);
const lapOf = (sequence: number) => Math.floor(sequence / 16_384);

/** A varint. */
export const varint = (n: number): number[] => (n < 128 ? [n] : [128 + (n % 128), ...varint(Math.floor(n / 128))]);

/** With setting 0, a `delta` body that adds to each channel. Otherwise a `predictive` one that changes nothing. */
function body(setting: number, sequence: number, isKeyframe: boolean): number[] {
  if (setting > 0) return [8];
  const deltas = Float32Array.from({ length: 6 }, (_, channel) => ((sequence + channel) % 7) / 8);
  const deflated = deflateRawSync(Buffer.concat([Buffer.alloc(isKeyframe ? 12 : 0), new Uint8Array(deltas.buffer)]));
  return [...littleEndian(deflated.length, 3), ...deflated];
}

function maskedBody(setting: number, sequence: number): number[] {
  const [first, ...others] = body(setting, sequence, false);
  return [first ^ ((lapOf(sequence) * 157) % 256), ...others];
}

export function keyframe(sequence: number, setting = 0): number[] {
  const format = [setting > 0 ? 17 : 16, ...littleEndian(ONE_BONE.hash, 4), ...littleEndian(setting, 2)];
  return [...lead(sequence, 0), ...format, ...varint(lapOf(sequence)), ...body(setting, sequence, true)];
}

export function steady(sequence: number, setting = 0): number[] {
  return [...lead(sequence, 1), ...maskedBody(setting, sequence)];
}

export function planned(sequence: number, { age = 1, shape = 0, gap = 1, count = 3 }, setting = 0): number[] {
  const plan = shape === 3 ? [4 * age + 3, 4 * gap + count] : [4 * age + shape];
  return [...lead(sequence, 2), ...plan, ...maskedBody(setting, sequence)];
}

export function repeat(sequence: number, inner: number[], setting = 0): number[] {
  return [...lead(sequence, 3), ...varint(inner.length), ...inner, ...maskedBody(setting, sequence)];
}
