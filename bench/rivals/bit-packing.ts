import { BitReader, BitWriter } from '../../src/bits/index.js';
import { BONE_LENGTH } from '../../src/pose/index.js';
import { type Coding, differs, type Group, SEQUENCE_BITS, usedGroups } from './coding.js';
import type { Frame } from './lattice.js';

/** Bits for each of a 48-bit rotation's three components. Two more name the fourth, and one pads to six bytes. */
export const WIDE_COMPONENT_BITS = 15;

function packing(frames: readonly Frame[], groups: readonly Group[], flagsChanges: boolean): Coding {
  const moving = groups.filter((group) => group.moves);
  const width = (min: number, max: number): number => 32 - Math.clz32(max - min);
  return {
    encode() {
      const out = new BitWriter();
      return frames.map((frame, tick) => {
        out.bits(tick, SEQUENCE_BITS);
        for (const group of tick === 0 ? groups : moving) {
          if (flagsChanges && tick > 0) {
            const changed = differs(group, frame, frames[tick - 1]!);
            out.flag(changed);
            if (!changed) continue;
          }
          for (const { at, min, max } of group.channels) out.bits(frame[at]! - min, width(min, max));
        }
        return out.take();
      });
    },
    decode(packets) {
      const held = new Int32Array(frames[0]!.length);
      return packets.map((packet, tick) => {
        const input = new BitReader(packet);
        input.bits(SEQUENCE_BITS);
        for (const group of tick === 0 ? groups : moving) {
          if (flagsChanges && tick > 0 && !input.flag()) continue;
          for (const { at, min, max } of group.channels) held[at] = min + input.bits(width(min, max));
        }
        return held.slice();
      });
    },
  };
}

/** Smallest-three rotations and positions, each component in the fewest bits that span its range in the clip. */
export function smallestThreeCodings(frames: readonly Frame[]): Coding[] {
  const groups = usedGroups(frames);
  return [true, false].map((flagsChanges) => packing(frames, groups, flagsChanges));
}

/** Six bytes for every rotation that is sent. Positions are packed as tightly as above. */
export function wideRotationCodings(frames: readonly Frame[]): Coding[] {
  const half = 2 ** (WIDE_COMPONENT_BITS - 1);
  const groups = usedGroups(frames).map((group) => {
    if (!group.isRotation) return group;
    const first = BONE_LENGTH * Math.floor(group.channels[0]!.at / BONE_LENGTH) + 3;
    const components = [0, 1, 2].map((k) => ({ at: first + k, min: -half, max: half - 1 }));
    return { ...group, channels: [...components, { at: first + 3, min: 0, max: 7 }] };
  });
  return [true, false].map((flagsChanges) => packing(frames, groups, flagsChanges));
}
