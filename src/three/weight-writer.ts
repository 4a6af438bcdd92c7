import type { Mesh, Object3D } from 'three';
import type { Sample } from '../room/index.js';
import { morphNames, type Trait } from './rig-traits.js';

/** Writes a pose's weights into the visibility and morph targets that they stand for. */
export function createWeightWriter(
  traits: readonly Trait[],
  weightOffset: number,
  nodesOf: (bone: number) => readonly Object3D[],
): (sample: Sample) => void {
  const flags: { node: Object3D; at: number; shown: boolean | undefined }[] = [];
  const morphs: { mesh: Mesh; index: number; at: number; gain: number }[] = [];
  const namesByNode = new Map<Object3D, string[]>();
  traits.forEach(({ bone, kind, value, name }, weight) => {
    const at = weightOffset + weight;
    for (const node of nodesOf(bone)) {
      if (kind === 'visible') flags.push({ node, at, shown: undefined });
      if (kind !== 'morph') continue;
      if (!namesByNode.has(node)) namesByNode.set(node, morphNames(node));
      const index = namesByNode.get(node)!.indexOf(name);
      if (index >= 0) morphs.push({ mesh: node as Mesh, index, at, gain: value });
    }
  });

  return ({ from, to, amount }) => {
    for (const flag of flags) {
      const visible = (amount < 1 ? from : to)[flag.at]! > 0.5;
      // Only a change is written, so that the game can still hide a distant avatar.
      if (visible !== flag.shown) flag.node.visible = flag.shown = visible;
    }
    // Weights are not extrapolated: a blink that overshoots turns the eyelid inside out.
    const share = Math.min(amount, 1);
    for (const { mesh, index, at, gain } of morphs) {
      if (mesh.morphTargetInfluences)
        mesh.morphTargetInfluences[index] = (from[at]! + (to[at]! - from[at]!) * share) / gain;
    }
  };
}
