import type { Mesh, Object3D } from 'three';
import type { Rig } from '../pose/index.js';
import { shortName } from './node-tree.js';

/**
 * What a weight in the plugin's rigs stands for. Its name is `<bone> <kind> <value> <name>`.
 * - `visible`: the weight is 1 while the node is visible, and 0 otherwise.
 * - `morph`: the weight is the named morph target's influence times `value`, which makes its steps finer.
 * - `scale`: the weight is unused. The node has a static scale of `value`, which is folded into positions.
 * - `size`: the weight is unused. `value` is the size of the model that an adapter stands in for, and `name` its signature.
 * - `unscaled`: the weight is unused. The node's scale is each screen's own.
 * - `spin`: the weight counts the node's turns about its own axis `name`. They come in threes: x, y and z.
 *
 * A page that does not know a kind takes it for a morph target that no mesh has.
 */
export interface Trait {
  readonly bone: number;
  readonly kind: 'visible' | 'morph' | 'scale' | 'size' | 'unscaled' | 'spin';
  readonly value: number;
  readonly name: string;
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

export function traitName({ bone, kind, value, name }: Trait): string {
  return `${bone} ${kind} ${value} ${name}`;
}

/** Reads the traits of any rig. It may come from a peer, so a number that could break a scene is not believed. */
export function readTraits(rig: Rig): RigTraits {
  const traits = rig.weights.map((name): Trait => {
    const [, bone, kind, value, rest] = /^(\d+) (visible|morph|scale|size|unscaled|spin) (\S+) (.*)$/s.exec(name) ?? [];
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
