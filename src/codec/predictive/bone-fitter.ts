import type { Pose } from '../../pose/index.js';
import type { Frame } from '../frame-codec.js';
import { T } from './bone-steps.js';
import { FINEST_ROOT_FACTOR, type Lattice, refinementFactor } from './lattice.js';

/** No frame value is further from zero. */
export const LARGEST_VALUE = 2 ** 30;
/** How far a bone may be from its parent along any axis, in units of `maxError`. Float32 gives out soon after. */
export const RANGE_IN_MAX_ERRORS = 4e6;

export class BoneFitter {
  readonly #lattice: Lattice;
  /** Per bone, after one slot for the world: the origin's miss (3) and the rotation's (4), in the source bone's space. */
  readonly #misses: Float64Array;
  readonly #traits: Float64Array;
  readonly #anchors: Float32Array;
  /** Per bone, after the world: metres per unit of source and of shown space, and the sign of each scale axis. */
  readonly spaces: Float64Array;

  constructor(lattice: Lattice) {
    const { boneCount } = lattice.rig;
    this.#lattice = lattice;
    this.#misses = new Float64Array(8 * (boneCount + 1));
    this.#misses[6] = 1;
    this.#anchors = new Float32Array(4 * boneCount);
    this.spaces = new Float64Array(8 * (boneCount + 1)).fill(1);
    this.#traits = new Float64Array(8 * boneCount);
    const E = lattice.maxErrorMetres;
    lattice.shapes.forEach(({ axis, length, width, radius, isRoot }, bone) => {
      const lean =
        isRoot || length < 0.02
          ? 0
          : (0.5 * T.lean * length) / (length * length + T.leanPad ** 2 + T.leanRadius * radius * radius);
      this.#traits.set(
        [
          ...axis.map((v) => v * lean),
          radius,
          ((isRoot ? T.rootKeep : T.keepMove) * E) ** 2,
          (T.holdTip * E) / (length + 1e-9),
          (T.holdTip * E) / (width + 1e-9),
          lean,
        ],
        8 * bone,
      );
    });
  }

  /** Returns the first bone that cannot be brought within the bound, or -1. */
  fit(pose: Pose, previous: Frame, refinement: number, scaled: boolean, out: Frame): number {
    const { rig, bones, maxErrorMetres } = this.#lattice;
    const { boneCount, parents } = rig;
    const misses = this.#misses,
      traits = this.#traits,
      anchors = this.#anchors,
      spaces = this.spaces;
    const factor = refinementFactor(refinement);
    const limit = 0.99 * maxErrorMetres;
    const range = RANGE_IN_MAX_ERRORS * maxErrorMetres;
    const sticky = 0.5 + T.sticky,
      stillShare = T.still;
    for (let bone = 0; bone < boneCount; bone++) {
      const at = 7 * bone,
        f = 6 * bone,
        row = 22 * bone,
        t = 8 * bone,
        up = 8 * parents[bone]! + 8;
      let ux = misses[up + 3]!,
        uy = misses[up + 4]!,
        uz = misses[up + 5]!;
      const uw = misses[up + 6]!;
      let px = pose[at]!,
        py = pose[at + 1]!,
        pz = pose[at + 2]!;
      let ex = misses[up]!,
        ey = misses[up + 1]!,
        ez = misses[up + 2]!;
      let unit = 1,
        radius = traits[t + 3]!;
      if (scaled) {
        const source = spaces[up]!,
          sx = spaces[up + 2]!,
          sy = spaces[up + 3]!,
          sz = spaces[up + 4]!;
        px *= source;
        py *= source;
        pz *= source;
        ex *= sx;
        ey *= sy;
        ez *= sz;
        ux *= sy * sz;
        uy *= sx * sz;
        uz *= sx * sy;
        unit = spaces[up + 1]!;
        radius *= spaces[t + 8 + 5]!;
      }
      if (!(Math.abs(px) <= range && Math.abs(py) <= range && Math.abs(pz) <= range)) return bone;
      px += ex;
      py += ey;
      pz += ez;
      let cx = 2 * (uy * pz - uz * py),
        cy = 2 * (uz * px - ux * pz),
        cz = 2 * (ux * py - uy * px);
      px += uw * cx + uy * cz - uz * cy;
      py += uw * cy + uz * cx - ux * cz;
      pz += uw * cz + ux * cy - uy * cx;

      const lx = pose[at + 3]!,
        ly = pose[at + 4]!,
        lz = pose[at + 5]!,
        lw = pose[at + 6]!;
      let qx = uw * lx + ux * lw + uy * lz - uz * ly;
      let qy = uw * ly - ux * lz + uy * lw + uz * lx;
      let qz = uw * lz + ux * ly - uy * lx + uz * lw;
      let qw = uw * lw - ux * lx - uy * ly - uz * lz;
      const square = qx * qx + qy * qy + qz * qz + qw * qw;
      if (Math.abs(square - 1) > 1e-5) {
        const k = 1 / Math.sqrt(square);
        qx *= k;
        qy *= k;
        qz *= k;
        qw *= k;
      }
      const swingStep = bones[row + 20]! * factor,
        twistStep = bones[row + 21]! * factor;
      const moveStep = bones[row + 19]! * (factor < FINEST_ROOT_FACTOR && up === 0 ? FINEST_ROOT_FACTOR : factor);
      const g = 4 * bone;
      const d0 = lx - anchors[g]!,
        d1 = ly - anchors[g + 1]!,
        d2 = lz - anchors[g + 2]!,
        d3 = lw - anchors[g + 3]!;
      const still = d0 * d0 + d1 * d1 + d2 * d2 + d3 * d3 < 4 * stillShare * stillShare * swingStep * swingStep;
      const oldA = previous[f + 3]!,
        oldB = previous[f + 4]!,
        oldC = previous[f + 5]!;
      let mx = previous[f]!,
        my = previous[f + 1]!,
        mz = previous[f + 2]!;
      for (let attempt = still ? 0 : 1; ; attempt++) {
        let dx = px - unit * Math.fround(bones[row + 16]! + mx * moveStep);
        let dy = py - unit * Math.fround(bones[row + 17]! + my * moveStep);
        let dz = pz - unit * Math.fround(bones[row + 18]! + mz * moveStep);
        let miss = dx * dx + dy * dy + dz * dz;
        if ((attempt === 3 || miss > traits[t + 4]! * factor * factor) && unit > 0) {
          const k = 1 / (unit * moveStep);
          const nx = Math.floor(mx + dx * k + 0.5),
            ny = Math.floor(my + dy * k + 0.5),
            nz = Math.floor(mz + dz * k + 0.5);
          if (!(Math.abs(nx) + Math.abs(ny) + Math.abs(nz) <= LARGEST_VALUE)) return bone;
          mx = nx | 0;
          my = ny | 0;
          mz = nz | 0;
          dx = px - unit * Math.fround(bones[row + 16]! + mx * moveStep);
          dy = py - unit * Math.fround(bones[row + 17]! + my * moveStep);
          dz = pz - unit * Math.fround(bones[row + 18]! + mz * moveStep);
          miss = dx * dx + dy * dy + dz * dz;
        }
        cx = 2 * (dy * qz - dz * qy);
        cy = 2 * (dz * qx - dx * qz);
        cz = 2 * (dx * qy - dy * qx);
        ex = dx + qw * cx + cy * qz - cz * qy;
        ey = dy + qw * cy + cz * qx - cx * qz;
        ez = dz + qw * cz + cx * qy - cy * qx;

        let na = oldA,
          nb = oldB,
          nc = oldC;
        if (attempt > 0) {
          let wx = qx,
            wy = qy,
            wz = qz,
            ww = qw;
          if (attempt === 1 && traits[t + 7]! > 0) {
            const ax = traits[t + 1]! * ez - traits[t + 2]! * ey,
              ay = traits[t + 2]! * ex - traits[t]! * ez,
              az = traits[t]! * ey - traits[t + 1]! * ex;
            wx += qw * ax + qy * az - qz * ay;
            wy += qw * ay - qx * az + qz * ax;
            wz += qw * az + qx * ay - qy * ax;
            ww -= qx * ax + qy * ay + qz * az;
          }
          const x = bones[row]! * wx + bones[row + 4]! * wy + bones[row + 8]! * wz + bones[row + 12]! * ww;
          const y = bones[row + 1]! * wx + bones[row + 5]! * wy + bones[row + 9]! * wz + bones[row + 13]! * ww;
          const z = bones[row + 2]! * wx + bones[row + 6]! * wy + bones[row + 10]! * wz + bones[row + 14]! * ww;
          const w = bones[row + 3]! * wx + bones[row + 7]! * wy + bones[row + 11]! * wz + bones[row + 15]! * ww + 1e-12;
          const slack = attempt === 1 ? sticky : 0.5;
          const h = Math.sqrt(z * z + w * w);
          const k = 1 / (h * (1 + h) * swingStep);
          const wantA = (x * w - y * z) * k,
            wantB = (x * z + y * w) * k;
          if (Math.abs(wantA - oldA) > slack) na = Math.floor(wantA + 0.5) | 0;
          if (Math.abs(wantB - oldB) > slack) nb = Math.floor(wantB + 0.5) | 0;
          const a = na * swingStep,
            b = nb * swingStep,
            r = 1 - a * a - b * b;
          let s = r * z - 2 * (a * y - b * x),
            c = r * w + 2 * (a * x + b * y);
          const old = oldC * twistStep;
          if (2 * old * s + (1 - old * old) * c < 0) {
            s = -s;
            c = -c;
          }
          if (c < -0.3) {
            s = -s;
            c = -c;
          }
          const wantC = s / ((2 - r + c) * twistStep);
          if (Math.abs(wantC - oldC) > slack) nc = Math.floor(wantC + 0.5) | 0;
        }

        const a = na * swingStep,
          b = nb * swingStep,
          c = nc * twistStep;
        const swing = a * a + b * b;
        const k = 1 / ((1 + swing) * (1 + c * c));
        const sine = 2 * c * k,
          cosine = (1 - c * c) * k;
        const x = 2 * (a * cosine + b * sine),
          y = 2 * (b * cosine - a * sine),
          z = (1 - swing) * sine,
          w = (1 - swing) * cosine;
        const sx = Math.fround(bones[row]! * x + bones[row + 1]! * y + bones[row + 2]! * z + bones[row + 3]! * w);
        const sy = Math.fround(bones[row + 4]! * x + bones[row + 5]! * y + bones[row + 6]! * z + bones[row + 7]! * w);
        const sz = Math.fround(bones[row + 8]! * x + bones[row + 9]! * y + bones[row + 10]! * z + bones[row + 11]! * w);
        const sw = Math.fround(
          bones[row + 12]! * x + bones[row + 13]! * y + bones[row + 14]! * z + bones[row + 15]! * w,
        );
        const rx = sw * qx - sx * qw - sy * qz + sz * qy;
        const ry = sw * qy + sx * qz - sy * qw - sz * qx;
        const rz = sw * qz - sx * qy + sy * qx - sz * qw;
        const rw = sw * qw + sx * qx + sy * qy + sz * qz;
        const turn = 4 * (rx * rx + ry * ry + rz * rz);
        const spare = limit * limit - miss - radius * radius * turn;
        cx = ey * rz - ez * ry;
        cy = ez * rx - ex * rz;
        cz = ex * ry - ey * rx;
        let fits = spare >= 0 && 16 * radius * radius * (cx * cx + cy * cy + cz * cz) <= spare * spare;
        if (attempt === 0 && fits) {
          const { axis, length, width } = this.#lattice.shapes[bone]!;
          const hx = axis[0] * length,
            hy = axis[1] * length,
            hz = axis[2] * length,
            two = rw < 0 ? -2 : 2;
          const tip =
            (ex + two * (ry * hz - rz * hy)) ** 2 +
            (ey + two * (rz * hx - rx * hz)) ** 2 +
            (ez + two * (rx * hy - ry * hx)) ** 2;
          fits = length === 0 || tip + turn * width * width <= (T.holdTip * maxErrorMetres * factor) ** 2;
        }
        if (fits) {
          out[f] = mx;
          out[f + 1] = my;
          out[f + 2] = mz;
          out[f + 3] = na;
          out[f + 4] = nb;
          out[f + 5] = nc;
          misses[t + 8] = ex;
          misses[t + 9] = ey;
          misses[t + 10] = ez;
          misses[t + 11] = rx;
          misses[t + 12] = ry;
          misses[t + 13] = rz;
          misses[t + 14] = rw;
          if (!still) {
            anchors[g] = lx;
            anchors[g + 1] = ly;
            anchors[g + 2] = lz;
            anchors[g + 3] = lw;
          }
          break;
        }
        if (attempt === 3) return bone;
      }
    }
    return -1;
  }
}
