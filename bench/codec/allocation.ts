import { createDecoder, createEncoder, type EncoderOptions } from 'posewire/codec';
import type { PoseClip } from 'posewire/recording';
import { percentile } from '../statistics.js';

export const UPDATES_PER_ROUND = 500;
export const ROUNDS = 15;
const WARM_UP_ROUNDS = 15;

/** Bytes allocated an update by the codec, and by a control that only makes what the codec returns. */
export interface Allocation {
  readonly encode: number;
  readonly packetOnly: number;
  readonly decode: number;
  readonly resultOnly: number;
}

/** Keeps each returned object alive, so that the optimiser cannot leave it unmade. */
const kept: unknown[] = Array.from({ length: UPDATES_PER_ROUND }, () => ({}));

function usedBytes(): number {
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  return heapUsed + arrayBuffers;
}

/** How much the heap and array buffers grow for each call, starting from an empty young generation. Needs `gc()`. */
export function growthPerCall(call: (index: number) => unknown): number {
  if (!globalThis.gc) throw new Error('measuring allocation needs node --expose-gc');
  kept.fill(undefined);
  // The second collection waits until the first has given back its dead array buffers.
  globalThis.gc({ type: 'minor' });
  globalThis.gc({ type: 'minor' });
  const before = usedBytes();
  for (let index = 0; index < UPDATES_PER_ROUND; index++) kept[index] = call(index);
  return (usedBytes() - before) / UPDATES_PER_ROUND;
}

/** Measures one long stream, in which the clip repeats, round by round. Each figure is the median round's. */
export function measureAllocation({ rig, frames }: PoseClip, options: EncoderOptions): Allocation {
  const encoder = createEncoder(rig, options);
  const decoder = createDecoder(rig);
  const shown = new Float32Array(rig.poseLength);
  const packets: Uint8Array[] = Array.from(kept, () => new Uint8Array(0));
  let tick = 0;
  const encodeNext = (index: number): unknown => (packets[index] = encoder.encode(frames[tick++ % frames.length]!));
  const makePacket = (index: number): unknown => new Uint8Array(packets[index]!.length);
  const makeResult = (sequence: number): unknown => ({ ok: true, sequence });
  const decodeNext = (index: number): unknown => {
    const result = decoder.decode(packets[index]!, shown);
    if (!result.ok) throw new Error(`a packet did not decode: ${result.code}`);
    return result;
  };
  const rounds = Array.from({ length: WARM_UP_ROUNDS + ROUNDS }, () => ({
    encode: growthPerCall(encodeNext),
    packetOnly: growthPerCall(makePacket),
    decode: growthPerCall(decodeNext),
    resultOnly: growthPerCall(makeResult),
  })).slice(WARM_UP_ROUNDS);
  const median = (name: keyof Allocation): number => {
    const values = rounds.map((round) => round[name]);
    return percentile(values, 0.5);
  };
  return {
    encode: median('encode'),
    packetOnly: median('packetOnly'),
    decode: median('decode'),
    resultOnly: median('resultOnly'),
  };
}
