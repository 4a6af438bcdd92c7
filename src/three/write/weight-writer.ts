import type { Mesh, Object3D } from 'three';
import type { Rig } from '../../pose/index.js';
import type { Sample } from '../../room/index.js';
import { influenceIn, type Morph, morphNames, readMorphs, type Trait } from '../tree/rig-traits.js';

/** Writes a pose's weights into the visibility and morph targets that they stand for. */
export class WeightWriter {
  /** A node has several weights when it is hidden by wrappers that only the sender has. */
  readonly #flags: { node: Object3D; weights: number[]; shown: boolean | undefined }[] = [];
  /**
   * The index in a pose of each visibility weight, stored as `~index` while that weight hides its node. Checking these
   * is enough to see that nothing has changed, as in nearly every frame.
   */
  readonly #flagWeights: number[];
  #isNew = true;
  readonly #morphs: { mesh: Mesh; index: number; morph: Morph }[] = [];

  constructor(
    rig: Rig,
    traits: readonly Trait[],
    nodesOf: (bone: number, kind: 'visible' | 'morph') => readonly Object3D[],
  ) {
    const namesByNode = new Map<Object3D, string[]>();
    for (const morph of readMorphs(rig, traits)) {
      for (const node of nodesOf(morph.bone, 'morph')) {
        if (!namesByNode.has(node)) namesByNode.set(node, morphNames(node));
        const index = namesByNode.get(node)!.indexOf(morph.name);
        if (index >= 0) this.#morphs.push({ mesh: node as Mesh, index, morph });
      }
    }
    const flagsByNode = new Map<Object3D, number[]>();
    traits.forEach(({ bone, kind }, weight) => {
      for (const node of kind === 'visible' ? nodesOf(bone, kind) : []) {
        flagsByNode.set(node, [...(flagsByNode.get(node) ?? []), rig.weightOffset + weight]);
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
    for (const { mesh, index, morph } of this.#morphs) {
      const start = influenceIn(from, morph);
      if (mesh.morphTargetInfluences)
        mesh.morphTargetInfluences[index] = start + (influenceIn(to, morph) - start) * share;
    }
  }
}
