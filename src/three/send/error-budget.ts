import type { Object3D } from 'three';
import { WEIGHT_STEP } from '../../codec/index.js';
import { repeatedTargets } from './shared-shapes.js';

/** The share of `maxError` that is kept back for noise in scales, and at least as much again for steps in morph weights. */
const NOISE_SHARE = 0.02;
/**
 * A shared morph target needs a second weight for steps finer than the codec's own. To spare that, morph weights may
 * have up to this share instead.
 */
const SHARED_MORPH_SHARE = 0.17;
/** The least `maxError` that the codec takes. */
const FINEST_ERROR = 0.0001;
const MAX_MORPH_GAIN = 256;

/** How a published object's `maxError` is divided, in metres. Its stream keeps one division through every new rig. */
export interface ErrorBudget {
  readonly bones: number;
  readonly morphs: number;
}

export const scaleNoise = (maxError: number): number => NOISE_SHARE * maxError;

/** `morphs` has the most that each node's morph targets move a vertex. */
export function divideError(maxError: number, morphs: ReadonlyMap<Object3D, number>): ErrorBudget {
  const usual = NOISE_SHARE * maxError;
  const most = Math.min(SHARED_MORPH_SHARE * maxError, maxError - scaleNoise(maxError) - FINEST_ERROR);
  const reach = repeatedTargets(morphs.keys()).size > 0 ? Math.max(...morphs.values()) : 0;
  // The margin keeps the gain as it is when the meshes are measured again.
  const needed = most > usual ? (1.01 * roundingError(reach)) / morphGain(1.01 * reach, most) : 0;
  const metres = Math.max(usual, Math.min(needed, most));
  return { morphs: metres, bones: Math.max(maxError - scaleNoise(maxError) - metres, FINEST_ERROR) };
}

/** How many times finer than the codec's the steps must be, for morph targets of this reach to err by only `metres`. */
export function morphGain(reach: number, metres: number): number {
  return Math.min(Math.ceil(roundingError(reach) / metres) || 1, MAX_MORPH_GAIN);
}

const roundingError = (reach: number): number => (reach * WEIGHT_STEP) / 2;
