import type { Pose } from '../../pose/index.js';

type Vector = readonly [x: number, y: number, z: number];
type Quaternion = readonly [x: number, y: number, z: number, w: number];

/** A place and a rotation in the room. It has no scale, so that metres relative to it stay metres. */
export interface RigidFrame {
  readonly position: Vector;
  readonly rotation: Quaternion;
}

const NO_TURN: Quaternion = [0, 0, 0, 1];

export function translation([x = 0, y = 0, z = 0]: readonly number[]): RigidFrame {
  return { position: [x, y, z], rotation: NO_TURN };
}

/** Takes the bone at `pose[at]`, which is relative to `frame`, into the room's axes, measured from `origin`. */
export function moveIntoFrame(pose: Pose, at: number, { position, rotation }: RigidFrame, origin: Vector): void {
  const [x, y, z, w] = rotation;
  const turned = multiply(multiply(rotation, [pose[at]!, pose[at + 1]!, pose[at + 2]!, 0]), [-x, -y, -z, w]);
  for (let k = 0; k < 3; k++) pose[at + k] = position[k]! - origin[k]! + turned[k]!;
  pose.set(multiply(rotation, [pose[at + 3]!, pose[at + 4]!, pose[at + 5]!, pose[at + 6]!]), at + 3);
}

/** The frame of the affine matrix at `world[at]`, which is measured from `origin`. */
export function rigidFrameOf(world: Float64Array, at: number, origin: Vector): RigidFrame {
  const column = (first: number): Vector => [world[at + first]!, world[at + first + 1]!, world[at + first + 2]!];
  const [x, y, z] = column(9);
  const position: Vector = [origin[0] + x, origin[1] + y, origin[2] + z];
  return { position, rotation: rotationOf(column(0), column(3), column(6)) };
}

/** The rotation of three axes, as three.js finds it: a mirror counts as a flip of x, and flat axes have no rotation. */
function rotationOf(a: Vector, b: Vector, c: Vector): Quaternion {
  const volume =
    a[0] * (b[1] * c[2] - b[2] * c[1]) + a[1] * (b[2] * c[0] - b[0] * c[2]) + a[2] * (b[0] * c[1] - b[1] * c[0]);
  if (volume === 0) return NO_TURN;
  const [xx, xy, xz] = unit(a, Math.sign(volume));
  const [yx, yy, yz] = unit(b, 1);
  const [zx, zy, zz] = unit(c, 1);
  // Each row is the quaternion times one of its own components. That of a large component is the exact one to use.
  const rows: Quaternion[] = [
    [1 + xx - yy - zz, xy + yx, xz + zx, yz - zy],
    [xy + yx, 1 - xx + yy - zz, yz + zy, zx - xz],
    [xz + zx, yz + zy, 1 - xx - yy + zz, xy - yx],
    [yz - zy, zx - xz, xy - yx, 1 + xx + yy + zz],
  ];
  const [x, y, z, w] = rows[xx + yy + zz > 0 ? 3 : xx > yy && xx > zz ? 0 : yy > zz ? 1 : 2]!;
  const length = Math.hypot(x, y, z, w);
  return [x / length, y / length, z / length, w / length];
}

function unit([x, y, z]: Vector, sign: number): Vector {
  const length = sign * Math.hypot(x, y, z);
  return [x / length, y / length, z / length];
}

function multiply([ax, ay, az, aw]: Quaternion, [bx, by, bz, bw]: Quaternion): Quaternion {
  return [
    aw * bx + ax * bw + ay * bz - az * by,
    aw * by - ax * bz + ay * bw + az * bx,
    aw * bz + ax * by - ay * bx + az * bw,
    aw * bw - ax * bx - ay * by - az * bz,
  ];
}
