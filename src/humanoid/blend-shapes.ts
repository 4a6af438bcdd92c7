import type { Mesh, Object3D } from 'three';
import { morphNames, plainName } from '../three/index.js';

/** A name without what tools add or respell: `blendShape1.eyeBlink_L`, `EyeBlinkLeft` and `eyeBlinkLeft` are one. */
export function shapeKey(name: string): string {
  const sided = name.replace(/[_. ]L$/i, 'Left').replace(/[_. ]R$/i, 'Right');
  return plainName(sided.replace(/^(?!lookAt\.).*\.(?=\p{L})/u, '')) || name;
}

/** False for a morph target that goes by its index, which means nothing on another model. */
export const isNamedShape = (name: string): boolean => !/^\d+$/.test(name);

/** The morph targets of one name, on all the meshes that have it. */
export class BlendShape {
  readonly name: string;
  readonly targets: { readonly mesh: Mesh; readonly index: number }[] = [];

  constructor(name: string) {
    this.name = name;
  }

  /** The strongest of the meshes' influences, since a game may move the face and leave the eyelashes. */
  get weight(): number {
    let strongest = 0;
    for (const { mesh, index } of this.targets) {
      const influence = mesh.morphTargetInfluences?.[index] ?? 0;
      if (!(Math.abs(influence) <= Math.abs(strongest))) strongest = influence;
    }
    return strongest;
  }

  set weight(weight: number) {
    for (const { mesh, index } of this.targets) {
      if (mesh.morphTargetInfluences) mesh.morphTargetInfluences[index] = weight;
    }
  }

  /** Whether its meshes disagree. */
  get isSplit(): boolean {
    const { weight } = this;
    return this.targets.some(({ mesh, index }) => (mesh.morphTargetInfluences?.[index] ?? 0) !== weight);
  }
}

export function listBlendShapes(nodes: readonly Object3D[]): BlendShape[] {
  const shapes = new Map<string, BlendShape>();
  for (const node of nodes) {
    morphNames(node).forEach((name, index) => {
      const key = shapeKey(name);
      if (!shapes.has(key)) shapes.set(key, new BlendShape(name));
      shapes.get(key)!.targets.push({ mesh: node as Mesh, index });
    });
  }
  return [...shapes.values()];
}

/**
 * Gives `standIn` a morph target for each of `names`, spelt as in `senderNames` where it is among those. Returns, for
 * each, whether it is.
 */
export function nameShapes(
  standIn: Object3D,
  names: readonly string[],
  senderNames: readonly string[] = [],
): boolean[] {
  const spellings = new Map(senderNames.map((name) => [shapeKey(name), name]));
  const spell = (name: string): string => {
    const spelling = spellings.get(shapeKey(name));
    return spelling === undefined || senderNames.includes(name) || names.includes(spelling) ? name : spelling;
  };
  const spelt = names.map(spell);
  Object.assign(standIn, { morphTargetDictionary: Object.fromEntries(spelt.map((name, index) => [name, index])) });
  return spelt.map((name) => senderNames.includes(name));
}
