import { type ClipList, evaluatePose, LayeredPose } from '../../clip/index.js';
import type { Rig } from '../../pose/index.js';
import type { PoseTap } from '../pose-tap.js';
import type { PoseRecord } from '../room.js';
import type { TimedPose } from './pose-playout.js';

/** No gap is filled with more records than this, whatever its sender claims. */
const MAX_FILLED = 64;

/** What all the records of one pose have in common. */
export type RecordedAvatar = Pick<PoseRecord, 'id' | 'peer' | 'local' | 'rig' | 'meta'>;

/** The last pose that was recorded, while clips play in it. */
interface Last {
  readonly avatar: RecordedAvatar;
  readonly clips: ClipList;
  readonly timed: TimedPose;
  /** The moment of the last record, which is later than the pose's own once it has run on. */
  recordedMs: number;
}

/**
 * Turns a remote avatar's poses into `pose` records. Listeners know nothing of clips, so where clips move the avatar
 * between two poses or after the last, it adds a record for each send interval.
 */
export class PoseRecorder {
  readonly #tap: PoseTap;
  readonly #intervalMs: number;
  readonly #toGameTime: (sentMs: number) => number;
  #last: Last | undefined;

  constructor(tap: PoseTap, intervalMs: number, toGameTime: (sentMs: number) => number) {
    this.#tap = tap;
    this.#intervalMs = intervalMs;
    this.#toGameTime = toGameTime;
  }

  /** Whether there is anything for `add` to do. */
  get isOpen(): boolean {
    return this.#tap.isOpen || this.#last !== undefined;
  }

  /** Records the avatar's newest pose. One whose clips are not here is left out. */
  add(avatar: RecordedAvatar, clips: ClipList, timed: TimedPose, first: boolean, teleported: boolean): void {
    const { layers, timeMs, parent } = timed;
    const last = this.#last;
    if (!this.#tap.isOpen || layers.lacks(clips)) return void (this.#last = undefined);
    const follows = last?.clips === clips && !teleported && last.timed.parent === parent;
    if (last) this.#fill(last, follows && !last.timed.still ? timed : undefined, timeMs - this.#intervalMs / 2);

    const pose = this.#tap.borrow(avatar.rig);
    if (layers.count === 0) pose.set(layers.pose);
    else evaluatePose(avatar.rig, clips, layers, layers, 0, 0, pose);
    const still = timed.still && !layers.runsOn;
    this.#tap.emit({ ...avatar, pose, parent, timeMs: this.#toGameTime(timeMs), first, teleported, still });
    const recordedMs = last?.clips === clips ? Math.max(timeMs, last.recordedMs) : timeMs;
    this.#last = layers.count === 0 ? undefined : { avatar, clips, recordedMs, timed: keep(avatar.rig, timed, last) };
  }

  /** Records how the last pose has run on, up to the moment on screen. */
  runOn(shownMs: number): void {
    if (this.#last && this.#tap.isOpen) this.#fill(this.#last, undefined, shownMs);
  }

  /** Adds records up to `untilMs`: on the way to `next`, or else as the last pose runs on, if it does. */
  #fill(last: Last, next: TimedPose | undefined, untilMs: number): void {
    const { avatar, clips, timed } = last;
    const { layers, parent } = timed;
    if (!next && !(timed.still && layers.runsOn)) return;
    last.recordedMs = Math.max(last.recordedMs, untilMs - MAX_FILLED * this.#intervalMs);
    while (last.recordedMs + this.#intervalMs <= untilMs) {
      const timeMs = (last.recordedMs += this.#intervalMs);
      const sinceMs = timeMs - timed.timeMs;
      const pose = this.#tap.borrow(avatar.rig);
      if (next) evaluatePose(avatar.rig, clips, layers, next.layers, sinceMs / (next.timeMs - timed.timeMs), 0, pose);
      else evaluatePose(avatar.rig, clips, layers, layers, 0, sinceMs, pose);
      const flags = { first: false, teleported: false, still: false };
      this.#tap.emit({ ...avatar, pose, parent, timeMs: this.#toGameTime(timeMs), ...flags });
    }
  }
}

/** A copy of a pooled pose, made in the layers of the last copy where those fit. */
function keep(rig: Rig, timed: TimedPose, last: Last | undefined): TimedPose {
  const layers = last?.avatar.rig === rig ? last.timed.layers : new LayeredPose(rig);
  layers.copy(timed.layers);
  return { ...timed, layers };
}
