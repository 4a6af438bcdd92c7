// A relay restamps poses and leaves some out, so neither time nor order says which source pose has arrived. Each pose
// therefore carries its own number, as the height of its root, in steps far larger than any error.

import { createErrorMeter, type ErrorMeter, type Pose, type Rig } from 'posewire/codec';

const STAMPS = 256;
const STAMP_METRES = 0.02;

/** One pose in an avatar's past. */
export interface Moment {
  /** How often the avatar had teleported by then. */
  readonly teleports: number;
  /** When the next pose took its place. */
  endedAtMs: number;
  /** What the room was given to send. */
  sent?: { readonly rig: Rig; readonly source: Pose };
  /** The last copy that was measured. Most receivers rebuild the very same, and comparing is quicker than measuring. */
  measured?: { readonly bytes: Buffer; readonly errorMetres: number };
}

/** Weak, since each plugin player brings a rig of its own, and holding those would look like a leak. */
const meters = new WeakMap<Rig, ErrorMeter>();

/** The largest error of any bone, in metres. */
export function errorBetween(rig: Rig, source: Pose, shown: Pose): number {
  if (!meters.has(rig)) meters.set(rig, createErrorMeter(rig));
  return meters.get(rig)!.measure(source, shown);
}

/** How far `pose` is from the source of `moment`. Infinity when no such pose was sent. */
export function errorAt(moment: Moment, rig: Rig, pose: Pose): number {
  if (moment.sent?.rig.hash !== rig.hash) return Infinity;
  const bytes = Buffer.from(pose.buffer, pose.byteOffset, pose.byteLength);
  if (!moment.measured?.bytes.equals(bytes)) {
    const copy = Buffer.from(pose.slice().buffer);
    moment.measured = { bytes: copy, errorMetres: errorBetween(rig, moment.sent.source, pose) };
  }
  return moment.measured.errorMetres;
}

/** One avatar's recent poses, by the number that they carry. */
export class PoseLog {
  newest: Moment = { teleports: 0, endedAtMs: Infinity };
  readonly #moments = new Map<number, Moment>();
  #stamp = 0;

  /** Starts the next moment, and gives the height that its root must have. */
  begin(nowMs: number, teleports: number): number {
    this.newest.endedAtMs = nowMs;
    this.newest = { teleports, endedAtMs: Infinity };
    this.#stamp = (this.#stamp + 1) % STAMPS;
    this.#moments.set(this.#stamp, this.newest);
    return this.#stamp * STAMP_METRES;
  }

  /** The moment that `pose` claims to be. */
  find(pose: Pose): Moment | undefined {
    return this.#moments.get(Math.round(pose[1]! / STAMP_METRES));
  }

  /** Keeps the log out of a measurement of memory. */
  forgetPast(): void {
    this.#moments.clear();
    this.#moments.set(this.#stamp, this.newest);
  }
}
