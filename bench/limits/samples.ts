import assert from 'node:assert/strict';
import { createErrorMeter, defineRig, type Pose, type Rig } from 'posewire/codec';
import { createRandom } from '../../src/base/index.js';

const random = createRandom(1);

/** Bytes that do not deflate. */
export function noise(length: number): Uint8Array<ArrayBuffer> {
  const words = new Uint32Array(Math.ceil(length / 4)).map(() => random() * 2 ** 32);
  return new Uint8Array(words.buffer, 0, length);
}

/** Text of `bytes` in UTF-8, and fewer characters, so that a limit that counts the wrong one shows. */
export const text = (bytes: number): string => 'é'.repeat(bytes >> 1) + 'e'.repeat(bytes & 1);

/** An object whose JSON is `bytes` long, from 8 up. */
export const json = (bytes: number): { a: string } => ({ a: text(Math.max(0, bytes - 8)) });

interface RigSize {
  readonly bones?: number;
  readonly weights?: number;
  readonly nameBytes?: number;
  readonly scales?: boolean;
}

/** One chain, which is the deepest that a rig can be. No two are alike, and their names hardly deflate. */
export function chain({ bones = 1, weights = 0, nameBytes = 8, scales = false }: RigSize = {}): Rig {
  const name = (): string => String.fromCharCode(...noise(nameBytes).map((byte) => byte & 127));
  const names = Array.from({ length: bones }, name);
  return defineRig({
    names,
    parents: names.map((_, bone) => bone - 1),
    rest: names.flatMap(() => [0, 0.01, 0, 0, 0, 0, 1]),
    weights: Array.from({ length: weights }, name),
    scales,
  });
}

/** A pose in which every value has moved from rest. */
export function stir(rig: Rig): Pose {
  const pose = rig.rest.map((value, at) => {
    const isScale = at >= rig.scaleOffset && at < rig.weightOffset;
    return value + (random() - 0.5) * (isScale ? 0.01 : 0.2);
  });
  for (let at = 3; at < rig.scaleOffset; at += 7) {
    const rotation = pose.subarray(at, at + 4);
    const length = Math.hypot(...rotation);
    rotation.set(rotation.map((value) => value / length));
  }
  return pose;
}

/** Whether `shown` is within the default bound of `sent`. */
export function isNear(rig: Rig, sent: Pose, shown: Pose): boolean {
  const weightsAreNear = sent.subarray(rig.weightOffset).every((weight, i) => {
    return Math.abs(weight - shown[rig.weightOffset + i]!) <= 1 / 256;
  });
  return weightsAreNear && createErrorMeter(rig).measure(sent, shown) <= 0.001;
}

export function assertSameBytes(got: Uint8Array | undefined, sent: Uint8Array): void {
  assert(got && Buffer.compare(got, sent) === 0, 'other bytes arrived');
}
