import type { Object3D } from 'three';
import { listBlendShapes, nameShapes, shapeKey } from '../humanoid/index.js';
import type { VrmModel } from './vrm-model.js';

/** Degrees of gaze per unit of weight. Weights step by 1/256, so this resolves an eighth of a degree. */
const GAZE_DEGREES = 32;

const GAZE_EXPRESSION = /^look(Up|Down|Left|Right)$/;
/** How the keys of ARKit's 52 blend shapes start. */
const ARKIT_SHAPE = /^(eye(blink|look|squint|wide)|jaw|mouth|brow|cheek|nosesneer|tongueout)/;

/** Copies a model's expressions and gaze to and from a stand-in. */
export interface Face {
  /** Spells the stand-in's names as a sender does. */
  spellAs(senderNames: readonly string[]): void;
  read(): void;
  /** Returns whether the model's own `lookAt` now turns its eyes, in place of the sender's eye bones. */
  write(): boolean;
}

/** Gives `standIn` one morph target for each expression and gaze angle, which is how they travel. */
export function createFace(vrm: VrmModel, standIn: Object3D): Face {
  const { expressionManager, lookAt } = vrm;
  const declared = expressionManager?.expressions ?? [];
  const keys = new Set(declared.map(({ expressionName }) => shapeKey(expressionName)));
  // Many models have ARKit's shapes on their meshes, with no expression for them.
  const shapes = listBlendShapes(vrm.scene.getObjectsByProperty('isMesh', true)).filter(
    ({ name }) => ARKIT_SHAPE.test(shapeKey(name)) && !keys.has(shapeKey(name)),
  );
  const expressions = [...declared, ...shapes];
  const angles = lookAt ? (['yaw', 'pitch'] as const) : [];
  const names = [
    ...declared.map(({ expressionName }) => expressionName),
    ...shapes.map(({ name }) => name),
    ...angles.map((angle) => `lookAt.${angle}`),
  ];
  const weights = names.map(() => 0);
  Object.assign(standIn, { morphTargetInfluences: weights });

  // Only changes are written, so that the game can still drive what the sender's model does not have or use.
  const written = names.map(() => NaN);
  const followsGaze = names.map((name) => GAZE_EXPRESSION.test(name));
  return {
    spellAs: (senderNames) => void nameShapes(standIn, names, senderNames),
    read() {
      expressions.forEach(({ weight }, index) => (weights[index] = weight));
      angles.forEach((angle, index) => (weights[expressions.length + index] = lookAt![angle] / GAZE_DEGREES));
    },
    write() {
      const isGazing = Boolean(weights[expressions.length] || weights[expressions.length + 1]);
      for (let index = 0; index < weights.length; index++) {
        const isAngle = index >= expressions.length;
        // Models turn their eyes by bones or by expressions, and by different amounts, so only the angles count.
        const weight = isGazing && followsGaze[index] ? 0 : weights[index]!;
        // three-vrm applies a gaze only after it is set, and the eye bones are written every frame.
        if (written[index] === weight && !(isAngle && isGazing)) continue;
        written[index] = weight;
        if (isAngle) lookAt![angles[index - expressions.length]!] = weight * GAZE_DEGREES;
        else expressions[index]!.weight = weight;
      }
      return isGazing;
    },
  };
}
