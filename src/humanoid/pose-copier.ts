import { type Object3D, Quaternion, type Vector3 } from 'three';
import type { Body } from './body.js';
import type { HumanoidBones } from './bone-finder.js';
import { carryHelpers } from './helper-bones.js';
import { studyHumanoid } from './humanoid.js';
import { Retargeter } from './retargeter.js';

/** A model, and any of its bones that cannot be found by their names. */
export interface Performer {
  readonly model: Object3D;
  readonly bones?: HumanoidBones;
}

/** Poses one humanoid as another is posed, as a receiver would, with no network in between. */
export interface PoseCopier {
  /** The nodes that `copy` turns. It may also move them. */
  readonly nodes: readonly Object3D[];
  /** The target's root stays where it is. Its limbs take the directions that the source's have in the world. */
  copy(): void;
}

export function createPoseCopier(source: Performer, target: Performer): PoseCopier {
  const from = studyHumanoid(source.model, source.bones).body;
  const { body, reference } = studyHumanoid(target.model, target.bones);
  const offsets = new Map<Object3D, Vector3 | undefined>();
  for (const [bone, standIn] of body.standIns) offsets.set(standIn, from.build.offsets.get(bone));
  const sender = {
    size: from.build.size,
    // Any signature but the empty one tells the retargeter that the source has been straightened to the standard T.
    signature: reference.hash,
    driven: new Set(offsets.keys()),
    offsetOf: (node: Object3D): Vector3 | undefined => offsets.get(node),
  };
  const helpers = carryHelpers(body, reference, () => true);
  const follower = new Retargeter(body, sender).createFollower(helpers);
  return {
    nodes: [...body.build.bones.values(), ...helpers.map(({ link }) => link.node)],
    copy() {
      from.read();
      for (const [bone, { position, quaternion }] of from.standIns) {
        body.standIns.get(bone)!.position.copy(position);
        body.standIns.get(bone)!.quaternion.copy(quaternion);
      }
      const hips = body.standIns.get('hips')!;
      const turn = facingOf(body).invert().multiply(facingOf(from));
      hips.position.applyQuaternion(turn);
      hips.quaternion.premultiply(turn);
      follower.writeRest();
    },
  };
}

function facingOf({ model, build }: Body): Quaternion {
  return model.getWorldQuaternion(new Quaternion()).multiply(build.facing);
}
