import { BONE_LENGTH } from '../../src/pose/index.js';
import type { Frame } from './lattice.js';

/** Every live rival numbers its packets, as a pose stream must. */
export const SEQUENCE_BITS = 16;

/** One way to send one clip's frames. Both ends know its settings, and pay nothing for them. */
export interface Coding {
  encode(): Uint8Array[];
  decode(packets: readonly Uint8Array[]): Frame[];
}

/** One integer of a frame, and the range that it covers in a clip. */
export interface Channel {
  readonly at: number;
  readonly min: number;
  readonly max: number;
}

/** A bone's position or its rotation. */
export interface Group {
  readonly isRotation: boolean;
  /** Only those that ever leave the rest pose. */
  readonly channels: readonly Channel[];
  /** Whether it ever changes after the first frame. */
  readonly moves: boolean;
}

/** The positions and rotations that have to be sent at all. */
export function usedGroups(frames: readonly Frame[]): Group[] {
  const min = frames[0]!.slice();
  const max = frames[0]!.slice();
  for (const frame of frames) {
    for (let at = 0; at < frame.length; at++) {
      min[at] = Math.min(min[at]!, frame[at]!);
      max[at] = Math.max(max[at]!, frame[at]!);
    }
  }
  const all = Array.from(min, (least, at) => ({ at, min: least, max: max[at]! }));
  const groups: Group[] = [];
  for (let at = 0; at < all.length; at += BONE_LENGTH) {
    for (const isRotation of [false, true]) {
      const own = isRotation ? all.slice(at + 3, at + BONE_LENGTH) : all.slice(at, at + 3);
      const channels = own.filter((channel) => channel.min !== 0 || channel.max !== 0);
      const moves = channels.some((channel) => channel.min < channel.max);
      if (channels.length > 0) groups.push({ isRotation, channels, moves });
    }
  }
  return groups;
}

export function differs({ channels }: Group, a: Frame, b: Frame): boolean {
  return channels.some(({ at }) => a[at] !== b[at]);
}
