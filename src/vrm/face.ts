import type { Object3D } from 'three';
import type { VrmModel } from './vrm-model.js';

/** Degrees of gaze per unit of weight. Weights step by 1/256, so this resolves an eighth of a degree. */
const GAZE_DEGREES = 32;

/** Copies a model's expressions and gaze to and from a stand-in. */
export interface Face {
  read(): void;
  write(): void;
}

/** Gives `standIn` one morph target for each expression and gaze angle, which is how they travel. */
export function createFace(vrm: VrmModel, standIn: Object3D): Face {
  const { expressionManager, lookAt } = vrm;
  const expressions = [...(expressionManager?.expressions ?? [])];
  const angles = lookAt ? (['yaw', 'pitch'] as const) : [];
  const names = [
    ...expressions.map(({ expressionName }) => expressionName),
    ...angles.map((angle) => `lookAt.${angle}`),
  ];
  const weights = names.map(() => 0);
  const morphTargetDictionary = Object.fromEntries(names.map((name, index) => [name, index]));
  Object.assign(standIn, { morphTargetInfluences: weights, morphTargetDictionary });

  // Only changes are written, so that the game can still drive what the sender's model does not have or use.
  const written = names.map(() => NaN);
  return {
    read() {
      expressions.forEach(({ weight }, index) => (weights[index] = weight));
      angles.forEach((angle, index) => (weights[expressions.length + index] = lookAt![angle] / GAZE_DEGREES));
    },
    write() {
      for (let index = 0; index < weights.length; index++) {
        if (written[index] === weights[index]) continue;
        const weight = (written[index] = weights[index]!);
        if (index < expressions.length) expressions[index]!.weight = weight;
        else lookAt![angles[index - expressions.length]!] = weight * GAZE_DEGREES;
      }
    },
  };
}
