import type { Mesh, Object3D } from 'three';
import type { Sample } from '../room/index.js';
import { morphNames, type Trait } from './rig-traits.js';

/** Writes a pose's weights into the visibility and morph targets that they stand for. */
export class WeightWriter {
  /** A node has several weights when it is hidden by wrappers that only the sender has. */
  readonly #flags: { node: Object3D; weights: number[]; shown: boolean | undefined }[] = [];
  readonly #morphs: { mesh: Mesh; index: number; at: number; gain: number }[] = [];

  constructor(traits: readonly Trait[], weightOffset: number, nodesOf: (trait: Trait) => readonly Object3D[]) {
    const namesByNode = new Map<Object3D, string[]>();
    const flagsByNode = new Map<Object3D, number[]>();
    traits.forEach((trait, weight) => {
      const at = weightOffset + weight;
      for (const node of nodesOf(trait)) {
        if (trait.kind === 'visible') flagsByNode.set(node, [...(flagsByNode.get(node) ?? []), at]);
        if (trait.kind !== 'morph') continue;
        if (!namesByNode.has(node)) namesByNode.set(node, morphNames(node));
        const index = namesByNode.get(node)!.indexOf(trait.name);
        if (index >= 0) this.#morphs.push({ mesh: node as Mesh, index, at, gain: trait.value });
      }
    });
    for (const [node, weights] of flagsByNode) this.#flags.push({ node, weights, shown: undefined });
  }

  writeVisibility({ from, to, amount }: Sample): void {
    const pose = amount < 1 ? from : to;
    for (const flag of this.#flags) {
      let visible = true;
      for (const at of flag.weights) visible &&= pose[at]! > 0.5;
      // Only a change is written, so that the game can still hide a distant avatar.
      if (visible !== flag.shown) flag.node.visible = flag.shown = visible;
    }
  }

  writeMorphs({ from, to, amount }: Sample): void {
    // Weights are not extrapolated: a blink that overshoots turns the eyelid inside out.
    const share = Math.min(amount, 1);
    for (const { mesh, index, at, gain } of this.#morphs) {
      if (mesh.morphTargetInfluences)
        mesh.morphTargetInfluences[index] = (from[at]! + (to[at]! - from[at]!) * share) / gain;
    }
  }
}
