import { Matrix4, Quaternion, Vector3 } from 'three';
import { createRandom } from '../../src/base/index.js';
import { defineRig, type Rig } from '../../src/pose/index.js';

type Random = () => number;
const spread = (random: Random, size: number) => (2 * random() - 1) * size;
const direction = (random: Random) => new Vector3(spread(random, 1), spread(random, 1), spread(random, 1)).normalize();
const turn = (random: Random, most: number) =>
  new Quaternion().setFromAxisAngle(direction(random), spread(random, most));

const H = Math.SQRT1_2;
/** Identity either way round, half turns, and a pitch of ±90° with and without yaw. */
export const AWKWARD_ROTATIONS = [
  [0, 0, 0, 1],
  [0, 0, 0, -1],
  [1, 0, 0, 0],
  [0, 1, 0, 0],
  [0, 0, 1, 0],
  [H, H, 0, 0],
  [0, H, 0, H],
  [0, -H, 0, H],
  [H, 0, 0, H],
  [0.5, 0.5, 0.5, 0.5],
  [0.5, -0.5, -0.5, 0.5],
];

/** A tree, or with `chain` one long limb, of bones from nothing to half a metre long. */
export function randomRig(seed: number, bones: number, traits: Record<string, boolean | number> = {}) {
  const random = createRandom(seed);
  const parents = Array.from({ length: bones }, (_, bone) =>
    traits.chain || random() < 0.6 ? bone - 1 : Math.floor(random() * (bone + 1)) - 1,
  );
  const rest = parents.flatMap(() => [
    ...direction(random).multiplyScalar(random() < 0.15 ? 0 : 0.5 * random() ** 2),
    ...(random() < 0.3 ? new Quaternion() : turn(random, Math.PI)),
  ]);
  if (traits.restScales) {
    for (let bone = 0; bone < bones; bone++) {
      const even = [1, 1, 1, 0.5, 1.5][Math.floor(random() * 5)]!;
      rest.push(random() < 0.1 ? -even : even, even, random() < 0.1 ? 1.2 * even : even);
    }
  }
  return defineRig({
    names: parents.map((_, bone) => `bone${bone}`),
    parents,
    rest,
    radii: traits.radii ? parents.map(() => (random() < 0.1 ? 0 : 1.2 * random() ** 3)) : undefined,
    scales: Boolean(traits.scales || traits.restScales),
    weights: Array.from({ length: Number(traits.weights ?? 0) }, (_, i) => `weight${i}`),
  });
}

/**
 * Smooth motion in which some bones rest. `wild` adds glitches, awkward rotations, flipped and unnormalised
 * quaternions, stretching, and roots that teleport up to `reach` metres. `scaling` animates scale.
 */
export function randomMotion(rig: Rig, seed: number, count: number, { wild = false, reach = 5, scaling = false } = {}) {
  const random = createRandom(seed + 1);
  const pose = rig.rest.slice();
  const spins = rig.names.map(() => (random() < 0.3 ? undefined : turn(random, 0.3 * random() ** 2)));
  const growers = rig.names.map(() => (scaling && random() < 0.2 ? Math.floor(random() * 3) : -1));
  const q = new Quaternion();
  return Array.from({ length: count }, (_, frame) => {
    spins.forEach((spin, bone) => {
      const at = 7 * bone;
      const isRoot = rig.parents[bone]! < 0;
      const rolls = (chance: number) => wild && random() < chance;
      if (spin)
        q.fromArray(pose, at + 3)
          .normalize()
          .multiply(spin.multiply(turn(random, 0.01)))
          .toArray(pose, at + 3);
      if (isRoot) pose[at]! += 0.04 * Math.cos(frame / 9);
      if (rolls(0.02)) turn(random, Math.PI).toArray(pose, at + 3);
      if (rolls(0.02)) pose.set(AWKWARD_ROTATIONS[Math.floor(random() * AWKWARD_ROTATIONS.length)]!, at + 3);
      if (rolls(0.05)) {
        const factor = [-1, 1.001, -0.5, 3][Math.floor(random() * 4)]!;
        q.fromArray(pose, at + 3).normalize();
        pose.set(
          [...q].map((part) => part * factor),
          at + 3,
        );
      }
      if (rolls(isRoot ? 0.1 : 0.01))
        direction(random)
          .multiplyScalar(isRoot ? reach : 20 * random() ** 4)
          .toArray(pose, at);
      for (let axis = 0; axis < 3 && growers[bone]! >= 0; axis++) {
        const k = rig.scaleOffset + 3 * bone + axis;
        const wave = Math.sin(frame / 7 + bone + (growers[bone] === 1 ? 2 * axis : 0));
        pose[k] = rig.rest[k]! * (growers[bone] === 2 ? Math.max(0, 2 * wave) : 1 + 0.4 * wave);
      }
    });
    rig.weights.forEach((_, i) => (pose[rig.weightOffset + i] = Math.min(1, Math.max(0, 2 * Math.sin(frame / 5 + i)))));
    return pose.slice();
  });
}

const PROBES = [-1, 0, 1].flatMap((x) =>
  [-1, 0, 1].flatMap((y) => [-1, 0, 1].map((z) => new Vector3(x, y, z).normalize())),
);

/** The error by three.js's matrices, at each origin and 26 points on each radius. It shares no code with the codec. */
export function probedError(rig: Rig, source: Float32Array, shown: Float32Array) {
  const scaleOf = (pose: Float32Array, bone: number) =>
    rig.scales ? new Vector3().fromArray(pose, rig.scaleOffset + 3 * bone) : new Vector3(1, 1, 1);
  const [a, b] = [source, shown].map((pose) => {
    const world: Matrix4[] = [];
    rig.parents.forEach((parent, bone) => {
      const position = new Vector3().fromArray(pose, 7 * bone);
      const local = new Matrix4().compose(
        position,
        new Quaternion().fromArray(pose, 7 * bone + 3).normalize(),
        scaleOf(pose, bone),
      );
      world.push(parent < 0 ? local : local.premultiply(world[parent]!));
    });
    return world;
  });
  const units: number[] = [];
  const [here, there] = [new Vector3(), new Vector3()];
  let worst = 0;
  rig.parents.forEach((parent, bone) => {
    units.push((units[parent] ?? 1) * (Math.max(...[...scaleOf(rig.rest, bone)].map(Math.abs)) || 1));
    for (const probe of PROBES) {
      here.copy(probe).multiplyScalar(rig.radii[bone]! / units[bone]!);
      there.copy(here).applyMatrix4(b![bone]!);
      worst = Math.max(worst, here.applyMatrix4(a![bone]!).distanceTo(there));
    }
  });
  return worst;
}
