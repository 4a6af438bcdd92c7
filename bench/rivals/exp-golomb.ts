import { BitReader, BitWriter } from '../../src/bits/index.js';
import { type Coding, differs, type Group, SEQUENCE_BITS, usedGroups } from './coding.js';
import type { Frame } from './lattice.js';

/** The lattice is chosen with the first. */
const KEYFRAME_INTERVALS = [6, 2, 4, 8, 12, 20, Infinity];

const zigzag = (value: number): number => (value << 1) ^ (value >> 31);
const topBit = (value: number): number => 31 - Math.clz32(value);

/** With v = zigzag(value) + 2^order: a zero for each bit that v has over the order, a one, then v's other bits. */
function writeCode(out: BitWriter, value: number, order: number): void {
  const shifted = zigzag(value) + (1 << order);
  const width = topBit(shifted);
  out.bits(0, width - order).flag(true);
  out.bits(shifted, width);
}

function readCode(input: BitReader, order: number): number {
  let width = order;
  while (!input.flag() && !input.failed) width++;
  const folded = (1 << width) + input.bits(width) - (1 << order);
  return (folded >>> 1) ^ -(folded & 1);
}

/** The order that codes these values in the fewest bits. */
function bestOrder(values: readonly number[]): number {
  const folded = values.map(zigzag);
  const largest = folded.reduce((a, b) => Math.max(a, b), 0);
  const costs = Array.from({ length: topBit(largest) + 2 }, (_, order) => {
    let bits = 0;
    for (const value of folded) bits += 2 * topBit(value + (1 << order)) + 1 - order;
    return bits;
  });
  return costs.indexOf(Math.min(...costs));
}

function residualCoding(frames: readonly Frame[], groups: readonly Group[], interval: number, flags: boolean): Coding {
  const rest = new Int32Array(frames[0]!.length);
  const moving = groups.filter((group) => group.moves);
  const isKeyframe = (tick: number): boolean => tick % interval === 0;
  const baseOf = (sent: readonly Frame[], tick: number): Frame =>
    isKeyframe(tick) ? rest : sent[tick - (tick % interval)]!;
  // Each channel has one order for keyframes and one for residuals.
  const keyOrders = rest.slice();
  const residualOrders = rest.slice();
  let hasOrders = false;
  const chooseOrders = (): void => {
    hasOrders = true;
    for (const group of groups) {
      const ticks = [...frames.keys()];
      const keys = ticks.filter(isKeyframe);
      const others = ticks.filter(
        (tick) => !isKeyframe(tick) && (!flags || differs(group, frames[tick]!, baseOf(frames, tick))),
      );
      for (const { at } of group.channels) {
        const residual = (tick: number): number => frames[tick]![at]! - baseOf(frames, tick)[at]!;
        keyOrders[at] = bestOrder(keys.map(residual));
        residualOrders[at] = bestOrder(others.map(residual));
      }
    }
  };
  return {
    encode() {
      if (!hasOrders) chooseOrders();
      const out = new BitWriter();
      return frames.map((frame, tick) => {
        const base = baseOf(frames, tick);
        const orders = isKeyframe(tick) ? keyOrders : residualOrders;
        out.bits(tick, SEQUENCE_BITS);
        for (const group of isKeyframe(tick) ? groups : moving) {
          if (flags) out.flag(differs(group, frame, base));
          if (flags && !differs(group, frame, base)) continue;
          for (const { at } of group.channels) writeCode(out, frame[at]! - base[at]!, orders[at]!);
        }
        return out.take();
      });
    },
    decode(packets) {
      const received: Frame[] = [];
      packets.forEach((packet, tick) => {
        const input = new BitReader(packet);
        const frame = baseOf(received, tick).slice();
        const orders = isKeyframe(tick) ? keyOrders : residualOrders;
        input.bits(SEQUENCE_BITS);
        for (const group of isKeyframe(tick) ? groups : moving) {
          if (flags && !input.flag()) continue;
          for (const { at } of group.channels) frame[at]! += readCode(input, orders[at]!);
        }
        received.push(frame);
      });
      return received;
    },
  };
}

/** Exp-Golomb residuals against the last keyframe, at each keyframe interval, with and without a changed flag. */
export function expGolombCodings(frames: readonly Frame[]): Coding[] {
  const groups = usedGroups(frames);
  return KEYFRAME_INTERVALS.flatMap((interval) =>
    [true, false].map((flags) => residualCoding(frames, groups, interval, flags)),
  );
}
