// docs/formats/clips.md, "The steps" and "From frame to pose"
import { times } from './bytes.js';
import type { SpecClip } from './clip.js';
import type { Header } from './header.js';
import { latticePose, latticeSteps } from './lattice.js';
import { type Entry, type Mix, readMix } from './mix.js';
import { listParts, type PredictiveFrame, readParts } from './predictive.js';
import { RangeDecoder } from './range-decoder.js';
import { readRoot } from './root.js';
import type { SpecRig } from './rig.js';
import { inverse, multiply, normalise } from './vectors.js';

/** Its parts lack the first bone, whose turn and move are `root`. */
export interface LayeredFrame extends PredictiveFrame {
  mix: Mix;
  root: number[];
}

const follows = (rig: SpecRig, mix: Mix, bone: number) =>
  rig.bones[bone].parent >= 0 && mix.entries.length > 0 && !mix.free[bone];

/** The bone of the first triple in each part that has turns or moves. */
const FIRST_BONES = [1, 1, 2];

function adjust(rig: SpecRig, mix: Mix, references: LayeredFrame[]): PredictiveFrame[] {
  const adjusted: PredictiveFrame[] = [];
  for (const { parts, refinement, mix: own } of references) {
    const replace = (triple: number[], part: number, index: number) => {
      const bone = FIRST_BONES[part] + index;
      if (part > 2 || follows(rig, own, bone) === follows(rig, mix, bone)) return triple;
      return adjusted.at(-1)?.parts[part][index] ?? [0, 0, 0];
    };
    adjusted.push({
      refinement,
      parts: parts.map((triples, part) => triples.map((triple, i) => replace(triple, part, i))),
    });
  }
  return adjusted;
}

export function readLayeredFrame(
  rig: SpecRig,
  setting: number,
  header: Header,
  references: LayeredFrame[],
): LayeredFrame {
  const decoder = new RangeDecoder(header.body);
  const mix = readMix(decoder, rig.bones.length, header, references[0]?.mix, references[1]?.mix);
  const [A, B] = adjust(rig, mix, references);
  const parts = listParts(rig, latticeSteps(rig, setting, 0, true)).map((part, index) => {
    const older = B?.parts[index].flat();
    const isSame = A?.parts[index].flat().every((value, at) => value === (older?.[at] ?? 0));
    return { ...part, fineness: part.fineness.slice(index < 2 ? 1 : 0), chance: !A ? 2048 : isSame ? 4000 : 256 };
  });
  const frame = readParts(decoder, parts, header, adjust(rig, mix, references));
  const firstOther = references.findIndex(({ refinement }) => refinement !== frame.refinement);
  const root = readRoot(decoder, header, mix, firstOther < 0 ? references : references.slice(0, firstOther));
  decoder.end();
  return { mix, root, ...frame };
}

function blend(a: number[], b: number[], t: number): number[] {
  if (a.length < 4) return a.map((value, axis) => value * (1 - t) + b[axis] * t);
  const dot = a.reduce((sum, value, axis) => sum + value * b[axis], 0);
  const d = 1 - Math.abs(dot);
  const f = (share: number) => {
    let r = 1;
    for (let i = d < 0.0005 ? 0 : d < 0.03 ? 2 : d < 0.25 ? 5 : 16; i >= 1; i--) {
      r = 1 + (d / (i * (2 * i + 1))) * (i * i - share * share) * r;
    }
    return r * share;
  };
  const sum = a.map((value, axis) => value * f(1 - t) + b[axis] * f(t) * (dot < 0 ? -1 : 1));
  return sum.reduce((square, value) => square + value * value, 0) > 1e-12 ? normalise(sum) : a;
}

function sample({ duration: D, times: keys }: SpecClip, values: number[][], { key, time }: Entry): number[] {
  const loop = (key >> 8) % 4;
  let t = time / 72_000;
  if (loop !== 1 && D > 0) {
    const period = loop === 2 ? 2 * D : D;
    t -= period * Math.floor(t / period);
    if (t > D) t = 2 * D - t;
  }
  t = Math.min(t, D);
  const last = keys.findLastIndex((each) => each <= t);
  if (last < 0 || values.length === 1) return values[0];
  if (last === keys.length - 1) return values[last];
  return blend(values[last], values[last + 1], (t - keys[last]) / (keys[last + 1] - keys[last]));
}

/** "The base", for the one rotation, position, scale or weight at `place`. */
function base(clips: SpecClip[], { entries }: Mix, place: number, rest: number[]): number[] {
  const samples = (wanted: number) =>
    entries.flatMap((entry) => {
      const clip = clips[entry.key % 64];
      const values = (entry.key >> 6) % 4 === wanted && clip.tracks.get(place);
      return values ? [{ w: entry.weight / 16_384, given: sample(clip, values, entry) }] : [];
    });
  let [value, total] = [rest, 0];
  const add = (given: number[], w: number) => {
    value = total === 0 ? given : blend(value, given, w / (total + w));
    total += w;
  };
  for (const { given, w } of samples(0)) add(given, w);
  for (const { given } of samples(1)) if (total < 1) add(given, 1 - total);
  if (total > 0 && total < 1) value = blend(value, rest, 1 - total);
  for (const { given, w } of samples(2)) {
    value = place < 1024 ? blend(value, multiply(value, given), w) : value.map((part, axis) => part + w * given[axis]);
  }
  return value;
}

export function layeredPose(rig: SpecRig, setting: number, frame: LayeredFrame, clips: SpecClip[]): Float32Array {
  const { mix, root, refinement } = frame;
  const [otherTurns, leadMoves, otherMoves, scales, weights] = frame.parts;
  const [turns, moves] = [
    [root.slice(0, 3), ...otherTurns],
    [root.slice(3), ...leadMoves, ...otherMoves],
  ];
  const P = latticePose(rig, setting, { turns, moves, scales, weights, refinement }, true);
  if (mix.entries.length === 0) return P;

  let at = 0;
  const take = (count: number) => times(count, () => P[at++]);
  const shifted = (B: number[], rest: number[], own: number[]) =>
    own.map((value, axis) => B[axis] - rest[axis] + value);
  const bones = rig.bones.flatMap(({ position, rotation }, bone) => {
    const [p, q] = [take(3), take(4)];
    if (!follows(rig, mix, bone)) return [...p, ...normalise(q)];
    const [turn, place] = [base(clips, mix, bone, rotation), base(clips, mix, 1024 + bone, position)];
    if ([...turns[bone], ...moves[bone]].every((value) => value === 0)) return [...place, ...turn];
    return [...shifted(place, position, p), ...normalise([turn, inverse(rotation), q].reduce(multiply))];
  });
  const sizes = rig.bones.flatMap(({ scale, parent }, bone) =>
    rig.hasScales ? shifted(parent < 0 ? scale : base(clips, mix, 2048 + bone, scale), scale, take(3)) : [],
  );
  const values = rig.restWeights.flatMap((rest, index) =>
    shifted(base(clips, mix, 3072 + index, [rest]), [rest], take(1)),
  );
  return Float32Array.from([...bones, ...sizes, ...values]);
}
