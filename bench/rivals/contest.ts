import { createDecoder, createEncoder, createErrorMeter, type EncoderOptions } from 'posewire/codec';
import type { PoseClip } from 'posewire/recording';
import { smallestThreeCodings, WIDE_COMPONENT_BITS, wideRotationCodings } from './bit-packing.js';
import type { Coding } from './coding.js';
import { colyseusCodings } from './colyseus.js';
import { expGolombCodings } from './exp-golomb.js';
import { coarsestLattice, type Frame, type Quantized, type Shape } from './lattice.js';
import { meshoptCodings } from './meshopt.js';

/** What one method made of one clip, measured on what its decoder gave back. */
export interface Score {
  readonly bytesPerUpdate: number;
  readonly maxErrorMm: number;
}

/** A score, and the settings that gave it: one of our own codecs' options, or a rival's lattice and coding. */
export type Entry = Score &
  ({ readonly options: EncoderOptions } | { readonly lattice: Quantized; readonly coding: Coding });

/** Each method's best entry on a clip, by name. It is undefined where the method cannot reach the error. */
export type Scores = Readonly<Record<string, Entry | undefined>>;

export const PREDICTIVE = 'posewire predictive';
export const OFFLINE = 'meshoptimizer (offline)';

const SHAPES: readonly Shape[] = [
  { leverPower: 0, positionShare: 1, holds: false },
  { leverPower: 0.5, positionShare: 1, holds: false },
  { leverPower: 1, positionShare: 1, holds: false },
  { leverPower: 0.75, positionShare: 2, holds: false },
  { leverPower: 0.75, positionShare: 1, holds: true },
];
const WIDE_SHAPES: readonly Shape[] = [0.5, 1].map((leverPower) => ({
  leverPower,
  positionShare: 1,
  holds: true,
  rotationBits: WIDE_COMPONENT_BITS,
}));
/** From the coarsest that `delta` takes down to none. */
const GRIDS = [...Array.from({ length: 16 }, (_, index) => 2 ** (-3 - index)), 0];

/** One of our own codecs' scores. It gives up at the first frame that is over the limit. */
function ownScore({ rig, frames }: PoseClip, options: EncoderOptions, limitMm: number): Entry | undefined {
  const encoder = createEncoder(rig, options);
  const decoder = createDecoder(rig);
  const meter = createErrorMeter(rig);
  const shown = new Float32Array(rig.poseLength);
  let bytes = 0;
  let maxErrorMm = 0;
  for (const pose of frames) {
    const packet = encoder.encode(pose);
    if (!decoder.decode(packet, shown).ok) throw new Error('a packet did not decode');
    bytes += packet.length;
    maxErrorMm = Math.max(maxErrorMm, 1000 * meter.measure(pose, shown));
    if (maxErrorMm > limitMm) return undefined;
  }
  return { bytesPerUpdate: bytes / frames.length, maxErrorMm, options };
}

function deltaScore(clip: PoseClip, limitMm: number): Entry | undefined {
  for (const grid of GRIDS) {
    const score = ownScore(clip, { codec: 'delta', grid, keyframeInterval: Infinity }, limitMm);
    if (score) return score;
  }
  return undefined;
}

function smallest<Item>(items: readonly Item[], size: (item: Item) => number): Item | undefined {
  const sizes = items.map(size);
  return items[sizes.indexOf(Math.min(...sizes))];
}

const totalBytes = (packets: readonly Uint8Array[]): number => packets.reduce((sum, { length }) => sum + length, 0);

/** Picks the lattice that suits a rival's first coding, then the best of its codings, and decodes that one. */
function rivalScore(
  { rig, frames: poses }: PoseClip,
  lattices: readonly Quantized[],
  codingsOf: (frames: readonly Frame[]) => Coding[],
): Entry | undefined {
  const lattice = smallest(lattices, ({ frames }) => totalBytes(codingsOf(frames)[0]!.encode()));
  if (!lattice) return undefined;
  const runs = codingsOf(lattice.frames).map((coding) => ({ coding, packets: coding.encode() }));
  const { coding, packets } = smallest(runs, (run) => totalBytes(run.packets))!;
  const received = coding.decode(packets);
  const meter = createErrorMeter(rig);
  const shown = new Float32Array(rig.poseLength);
  const worst = poses.reduce((largest, pose, tick) => {
    lattice.restore(received[tick]!, shown);
    return Math.max(largest, meter.measure(pose, shown));
  }, 0);
  return { bytesPerUpdate: totalBytes(packets) / poses.length, maxErrorMm: 1000 * worst, lattice, coding };
}

/** Scores every method on a clip, once for each bound. The rivals may be as far off as predictive was measured to be. */
export function holdContest(clip: PoseClip, boundsMm: readonly number[]): Scores[] {
  return boundsMm.map((boundMm) => {
    const predictive = ownScore(clip, { maxError: boundMm / 1000 }, Infinity)!;
    const limitMm = predictive.maxErrorMm;
    const search = (shapes: readonly Shape[]): Quantized[] =>
      shapes.flatMap((shape) => coarsestLattice(clip, shape, limitMm) ?? []);
    const lattices = search(SHAPES);
    const scores = {
      [PREDICTIVE]: predictive,
      [OFFLINE]: rivalScore(clip, lattices, meshoptCodings),
      'Exp-Golomb residuals': rivalScore(clip, lattices, expGolombCodings),
      'smallest-three': rivalScore(clip, lattices, smallestThreeCodings),
      '@colyseus/schema': rivalScore(clip, lattices, colyseusCodings),
      '48-bit rotations': rivalScore(clip, search(WIDE_SHAPES), wideRotationCodings),
      'posewire delta': deltaScore(clip, limitMm),
    };
    for (const [method, score] of Object.entries(scores)) {
      if (score && !(score.maxErrorMm <= limitMm)) throw new Error(`${method} decoded ${clip.name} wrongly`);
    }
    return scores;
  });
}
