import { Box3, Vector3 } from 'three';
import { type Pose, type Rig, worldMatrices } from '../pose/index.js';
import type { Axis } from './motion.js';

/** The direction of each axis. */
export const AXES: Readonly<Record<Axis, readonly [number, number, number]>> = {
  y: [0, 1, 0],
  z: [0, 0, 1],
  x: [1, 0, 0],
  '-y': [0, -1, 0],
  '-z': [0, 0, -1],
  '-x': [-1, 0, 0],
};

const median = (values: readonly number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1]!;

/**
 * Which way is up, going by `poses` from all over a file. A body that stays along another axis than Y may be upright in
 * a turned world, or lying down in this one. Three signs tell them apart, and two must agree: its rest pose points the
 * same way, its feet are at that axis's zero, and it does not lie on the floor at y = 0. If the format is `stated` to have
 * Y up, the first sign must be one of them. If no names say which joints are the head and the feet, all three must agree.
 */
export function inferUp(rig: Rig, poses: readonly Pose[], stated: boolean): Axis {
  const rest = jointPlaces(rig, rig.rest);
  const frames = poses.length > 0 ? poses.map((pose) => jointPlaces(rig, pose)) : [rest];
  const size = median(frames.map((places) => Math.max(...extent(places))));
  const lowest = (up: Vector3): number =>
    median(frames.map((places) => Math.min(...places.map((place) => place.dot(up))))) / size;
  const byLimbs = uprightByLimbs(rig);
  const isUpright = byLimbs ?? isTallInZ;
  const height = lowest(new Vector3(0, 1, 0));
  const isOffTheFloor = height < -0.03 || height > 0.1;

  const found = (Object.keys(AXES) as Axis[]).find((axis) => {
    const up = new Vector3(...AXES[axis]);
    if (frames.filter((places) => isUpright(places, up)).length <= frames.length / 2) return false;
    const signs = [isUpright(rest, up), Math.abs(lowest(up)) < 0.12, isOffTheFloor];
    return signs.filter(Boolean).length >= (byLimbs ? 2 : 3) && (signs[0] || !stated);
  });
  return found ?? 'y';
}

type UprightTest = (places: readonly Vector3[], up: Vector3) => boolean;

/** Both the trunk and the legs must point along the axis, which those of an animal on four legs never do. */
function uprightByLimbs({ names, parents }: Rig): UprightTest | undefined {
  const isIk = (name: string): boolean => /(^|[^a-z])ik/i.test(name);
  const [head, foot] = [/head|neck/i, /foot|ankle/i].map((pattern) =>
    names.findIndex((name) => pattern.test(name) && !isIk(name)),
  ) as [number, number];
  const ancestors = (bone: number): number[] => (bone < 0 ? [] : [bone, ...ancestors(parents[bone]!)]);
  const aboveHead = ancestors(head);
  const hips = ancestors(foot).find((bone) => aboveHead.includes(bone));
  if (hips === undefined) return undefined;
  return (places, up) => {
    const rises = (from: number, to: number): boolean =>
      places[to]!.clone().sub(places[from]!).normalize().dot(up) > 0.6;
    return rises(hips, head) && rises(foot, hips);
  };
}

function isTallInZ(places: readonly Vector3[], up: Vector3): boolean {
  const { x, y, z } = extent(places);
  return up.z === 1 && z > 1.5 * y && z > 0.8 * x;
}

function extent(places: readonly Vector3[]): Vector3 {
  return new Box3().setFromPoints([...places]).getSize(new Vector3());
}

function jointPlaces(rig: Rig, pose: Pose): Vector3[] {
  const world = worldMatrices(rig, pose, new Float64Array(12 * rig.boneCount));
  return rig.names.map((_, bone) => new Vector3().fromArray(world, 12 * bone + 9));
}
