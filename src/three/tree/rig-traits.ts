import type { Mesh, Object3D } from 'three';
import type { Pose, Rig } from '../../pose/index.js';
import { shortName } from './node-tree.js';

/**
 * What a weight in the plugin's rigs stands for. Its name is `<bone> <kind> <value> <name>`.
 * - `visible`: the weight is 1 while the node is visible, and 0 otherwise.
 * - `morph`: the weight is the named morph target's influence times `value`, which makes its steps finer.
 * - `shares`: the weight is unused. `name` is a hexadecimal mask of the plainly named weights, lowest bit first, that
 *   are this node's morph targets. Such a weight is for no other node.
 * - `fine`: the weight is `value` times what the steps of the weight that is plainly named `name` leave out.
 * - `scale`: the weight is unused. The node has a static scale of `value`, which is folded into positions.
 * - `size`: the weight is unused. `value` is the size of the model that an adapter stands in for, and `name` its signature.
 * - `unscaled`: the weight is unused. The node's scale is each screen's own.
 * - `spin`: the weight counts the node's turns about its own axis `name`. They come in threes: x, y and z.
 *
 * A page that does not know a kind takes it for a morph target that no mesh has.
 */
export interface Trait {
  readonly bone: number;
  readonly kind: 'visible' | 'morph' | 'shares' | 'fine' | 'scale' | 'size' | 'unscaled' | 'spin';
  readonly value: number;
  readonly name: string;
}

/** A morph target. Its influence is the pose's value at `at` over `gain`, plus the same for `fine`. */
export interface Morph {
  /** -1 for whichever mesh has it. */
  readonly bone: number;
  readonly name: string;
  readonly at: number;
  readonly gain: number;
  readonly fine?: { readonly at: number; readonly gain: number };
}

/** What a rig says about the object that it was made from. */
export interface RigTraits {
  /** One for each weight. A name in any other form is a morph target of whichever mesh has it, and has bone -1. */
  readonly traits: readonly Trait[];
  /** Metres per unit of each bone's own space. Undefined when the rig was not made from an object. */
  readonly units: Float64Array | undefined;
}

/** Scales this close, as a ratio, are the same: exporters write 1 as anything from 0.99997 to 1.00003. */
export const SCALE_NOISE = 1e-4;

/** A peer's masks could multiply a thousand weights by a thousand nodes. */
export const MAX_MORPHS = 16_384;

const TRAIT_NAME = /^(\d+) (visible|morph|shares|fine|scale|size|unscaled|spin) (\S+) (.*)$/s;

export function traitName({ bone, kind, value, name }: Trait): string {
  return bone < 0 ? name : `${bone} ${kind} ${value} ${name}`;
}

/** Whether a weight of this name would be read as a morph target of that name. */
export const isPlainWeight = (name: string): boolean => !TRAIT_NAME.test(name);

/** Reads the traits of any rig. It may come from a peer, so a number that could break a scene is not believed. */
export function readTraits(rig: Rig): RigTraits {
  const traits = rig.weights.map((name): Trait => {
    const [, bone, kind, value, rest] = TRAIT_NAME.exec(name) ?? [];
    if (!(Number(bone) < rig.boneCount && isSaneScale(Number(value))))
      return { bone: -1, kind: 'morph', value: 1, name };
    return { bone: Number(bone), kind: kind as Trait['kind'], value: Number(value), name: rest! };
  });
  const scales = traits.filter(({ kind }) => kind === 'scale');
  if (scales.length === 0) return { traits, units: undefined };
  const units = new Float64Array(rig.boneCount).fill(1);
  for (const { bone, value } of scales) units[bone] = value;
  rig.parents.forEach((parent, bone) => {
    const unit = units[bone]! * (units[parent] ?? 1);
    units[bone] = isSaneScale(unit) ? unit : 1;
  });
  return { traits, units };
}

/** The morph targets that a rig's traits stand for, with a shared one listed for each node that shares it. */
export function readMorphs({ weightOffset }: Rig, traits: readonly Trait[]): Morph[] {
  const ofKind = (kind: Trait['kind']): Morph[] =>
    traits.flatMap(({ bone, name, value: gain, ...trait }, weight) =>
      trait.kind === kind ? [{ bone, name, at: weightOffset + weight, gain }] : [],
    );
  const morphs = ofKind('morph');
  const sharers = ofKind('shares').filter(({ name }) => /^[\da-f]+$/.test(name));
  if (sharers.length === 0) return morphs;
  const fine = new Map(ofKind('fine').map((morph) => [morph.name, morph]));
  const plain = morphs.filter(({ bone }) => bone < 0);
  const shared = sharers.flatMap(({ bone, name }) => {
    const mask = BigInt(`0x${name}`);
    return plain
      .filter((_, bit) => (mask >> BigInt(bit)) & 1n)
      .map((morph) => ({ ...morph, bone, fine: fine.get(morph.name) }));
  });
  return [...shared, ...morphs.filter(({ bone }) => bone >= 0)].slice(0, MAX_MORPHS);
}

export function influenceIn(pose: Pose, { at, gain, fine }: Morph): number {
  return pose[at]! / gain + (fine ? pose[fine.at]! / fine.gain : 0);
}

export function isSaneScale(scale: number): boolean {
  return scale >= 1e-9 && scale <= 1e9;
}

/** The names of a node's morph targets, in order. One that has none goes by its index. */
export function morphNames(node: Object3D | undefined): string[] {
  const { morphTargetInfluences = [], morphTargetDictionary = {} } = (node ?? {}) as Partial<Mesh>;
  const names = Array.from(morphTargetInfluences, (_, index) => String(index));
  for (const [name, index] of Object.entries(morphTargetDictionary)) {
    if (index < names.length) names[index] = shortName(name);
  }
  return names;
}
