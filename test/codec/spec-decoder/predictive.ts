// docs/formats/predictive.md, "The frame" and "Reading a frame"
import { times } from './bytes.js';
import { guessTriple, type Mode, pickMode } from './guesses.js';
import type { Header } from './header.js';
import { latticePose, latticeSteps, type Steps } from './lattice.js';
import { RangeDecoder } from './range-decoder.js';
import { demand } from './refusal.js';
import type { SpecRig } from './rig.js';
import { fine, FLAG_CHANCES, nearbyLevel, TOKEN_STARTS, tokenSize } from './tables.js';

type Triples = number[][];

export interface PredictiveFrame {
  /** Turns, lead moves, other moves, scales and weights. */
  parts: Triples[];
  refinement: number;
}

interface Part {
  kind: number;
  chance: number;
  fineness: Triples;
}

/** `steps` are those at refinement 0. */
export function listParts(rig: SpecRig, steps: Steps[]): Part[] {
  const turns = steps.map(({ swingStep, twistStep }) =>
    [swingStep, swingStep, twistStep].map((step) => fine(0.01 / step)),
  );
  const moves = steps.map(({ moveStep }, bone) =>
    times(3, () => (rig.bones[bone].parent < 0 ? fine(0.02 / moveStep) : 0)),
  );
  return [
    { kind: 2, chance: 128, fineness: turns },
    { kind: 0, chance: 512, fineness: moves.slice(0, 2) },
    { kind: 1, chance: 2048, fineness: moves.slice(2) },
    { kind: 3, chance: 4032, fineness: times(rig.hasScales ? rig.bones.length : 0, () => [8, 8, 8]) },
    { kind: 3, chance: 4032, fineness: times(Math.ceil(rig.weightNames.length / 3), () => [8, 8, 8]) },
  ];
}

/** `history` is this part in the base, and then in the other usable references. */
function readPart(decoder: RangeDecoder, { kind, fineness }: Part, mode: Mode, history: Triples[]): Triples {
  const recent = [0, 0, 0, 0];
  let nearby = 0;
  return history[0].map((base, index) => {
    const earlier = history.map((part) => part[index]);
    const { past, guesses, pastLevels } = guessTriple(mode, fineness[index], earlier);
    const changed = decoder.flag(FLAG_CHANCES[64 * mode.mode + 16 * kind + 4 * past + recent[past]]);
    recent[past] = (2 * recent[past] + changed) % 4;
    if (!changed) return base;
    return guesses.map((guess, axis) => {
      const slot = kind === 2 ? axis + 1 : 0;
      const context = ((4 * mode.mode + slot) * 24 + pastLevels[axis]) * 12 + nearbyLevel(nearby);
      const token = decoder.token(TOKEN_STARTS[context]);
      const size = tokenSize(token);
      const magnitude = size < 16 ? size : 2 ** (size - 12) + decoder.raw(size - 12);
      nearby = (nearby >> 1) + 8 * Math.min(magnitude, 64);
      return (guess + (token % 2 ? magnitude : -magnitude)) | 0;
    });
  });
}

/** The frame that a body codes against its references, newest first. */
export function readPredictiveFrame(
  rig: SpecRig,
  setting: number,
  header: Header,
  references: PredictiveFrame[],
): PredictiveFrame {
  const decoder = new RangeDecoder(header.body);
  const frame = readParts(decoder, listParts(rig, latticeSteps(rig, setting, 0)), header, references);
  decoder.end();
  return frame;
}

/** "Reading a frame", from wherever the decoder stands, and short of its last step. */
export function readParts(
  decoder: RangeDecoder,
  layout: Part[],
  { age, gap }: Header,
  references: PredictiveFrame[],
): PredictiveFrame {
  const refinement = decoder.flag(4088) ? decoder.raw(6) : (references[0]?.refinement ?? 0);
  demand(refinement <= 40);
  const firstOther = references.findIndex((frame) => frame.refinement !== refinement);
  const usable = firstOther < 0 ? references : references.slice(0, firstOther);
  const mode = pickMode(usable.length, age, gap);
  const parts = layout.map((part, index) => {
    const history =
      usable.length > 0 ? usable.map((frame) => frame.parts[index]) : [part.fineness.map(() => [0, 0, 0])];
    return part.fineness.length > 0 && decoder.flag(part.chance) ? readPart(decoder, part, mode, history) : history[0];
  });
  return { parts, refinement };
}

/** The pose that a frame names. */
export function predictivePose(rig: SpecRig, setting: number, { parts, refinement }: PredictiveFrame): Float32Array {
  const [turns, leadMoves, otherMoves, scales, weights] = parts;
  return latticePose(rig, setting, { turns, moves: [...leadMoves, ...otherMoves], scales, weights, refinement });
}
