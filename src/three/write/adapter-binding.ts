import { type Object3D, Vector3 } from 'three';
import { BONE_LENGTH, type Rig } from '../../pose/index.js';
import type { Adapter, Follower, ShownSender } from '../tree/adapter.js';
import { readMorphs, type RigTraits } from '../tree/rig-traits.js';

/** Tells an adapter what a rig says of its sender. `nodes` has each bone's match. */
export function followRig(
  adapter: Adapter,
  rig: Rig,
  { traits, units }: RigTraits,
  nodes: readonly (Object3D | undefined)[],
  screen: Pick<ShownSender, 'driven' | 'isMasked'>,
): Follower {
  const size = traits.find(({ bone, kind }) => kind === 'size' && nodes[bone] === adapter.standIn);
  const morphs = readMorphs(rig, traits).filter(({ bone }) => bone < 0 || nodes[bone] === adapter.standIn);
  return adapter.follow({
    ...screen,
    size: size?.value ?? adapter.size,
    signature: size?.name ?? '',
    shapes: morphs.map(({ name }) => name),
    offsetOf(node) {
      const bone = nodes.indexOf(node);
      // Without a size, the rig was made by something else, whose axes may be any.
      if (bone < 0 || !size) return undefined;
      return new Vector3().fromArray(rig.rest, BONE_LENGTH * bone).divideScalar(units?.[size.bone] ?? 1);
    },
  });
}
