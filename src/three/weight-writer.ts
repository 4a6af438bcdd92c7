import type { Mesh, Object3D } from 'three';
import type { Sample } from '../room/index.js';
import { morphNames, type Trait } from './rig-traits.js';

/** Writes a pose's weights into the visibility and morph targets that they stand for. */
export class WeightWriter {
  /** A node has several weights when it is hidden by wrappers that only the sender has. */
  readonly #flags: { node: Object3D; weights: number[]; shown: boolean | undefined }[] = [];
  /** Where each of those weights is, or its complement while it hides. Nearly every frame needs no more than this. */
  readonly #flagWeights: number[];
  #isNew = true;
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
    this.#flagWeights = [...new Set([...flagsByNode.values()].flat())];
  }

  writeVisibility({ from, to, amount }: Sample): void {
    const pose = amount < 1 ? from : to;
    const flagWeights = this.#flagWeights;
    let hasChanged = this.#isNew;
    for (let i = 0; i < flagWeights.length; i++) {
      const known = flagWeights[i]!;
      if (known >= 0 ? pose[known]! > 0.5 : pose[~known]! <= 0.5) continue;
      flagWeights[i] = ~known;
      hasChanged = true;
    }
    if (!hasChanged) return;
    this.#isNew = false;
    for (const flag of this.#flags) {
      const visible = flag.weights.every((at) => pose[at]! > 0.5);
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
