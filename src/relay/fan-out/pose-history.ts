import type { Parent } from '../../avatar/index.js';
import type { ClipList } from '../../clip/index.js';
import type { LentFrame } from '../../codec/index.js';
import { placeInSpan, runOnTime, type Timed, unwrapTime, wrapTime } from '../../playout/index.js';
import type { Rig } from '../../pose/index.js';
import type { BoneRefusal } from '../api.js';

/** How far before the host's latest time an avatar can be read. */
export const REACH_MS = 1000;
/** No three poses are kept within this long, which bounds the history and spares a sender at the highest rate. */
const CROWDED_MS = 4;

/** A pose as it was passed on, with all that it takes to show it. Its time is on the host's clock. */
export interface PastPose extends Timed {
  readonly frame: LentFrame;
  readonly rig: Rig;
  readonly clips: ClipList;
  readonly parent: Parent;
  /** The time between poses at its sender's rate. */
  readonly intervalMs: number;
}

/** What a client blends for one moment: `from`, once its clips have run on, and `amount` of the way to `to`. */
export interface Moment {
  readonly from: PastPose;
  readonly to: PastPose;
  readonly amount: number;
  readonly runOnMs: number;
}

/**
 * The host's time for a time that a client has reported, or why it cannot be read. Clients learn the host's clock
 * from the wire, where it wraps, so theirs differs from it by whole laps.
 */
export function toHostTime(timeMs: number, nowMs: number): number | BoneRefusal {
  if (!Number.isFinite(timeMs) || Math.abs(timeMs) > Number.MAX_SAFE_INTEGER) return 'bad-time';
  const wireTime = wrapTime(timeMs);
  const hostMs = timeMs + (unwrapTime(wireTime, nowMs) - unwrapTime(wireTime, timeMs));
  return hostMs > nowMs ? 'future' : hostMs < nowMs - REACH_MS ? 'too-old' : hostMs;
}

/** One avatar's poses of the last second. They are the decoder's own frames, so nothing is copied until it is read. */
export class PoseHistory {
  readonly #poses: PastPose[] = [];

  /** Starts with the poses that another avatar has now, as when a prop changes hands. */
  inherit(other: PoseHistory): void {
    this.#poses.push(...other.#poses);
  }

  /** Adds the newest pose. Inherited ones that are as late make way, and are left for their own history to release. */
  add(pose: PastPose, nowMs: number): void {
    const poses = this.#poses;
    while (poses.length > 0 && poses[poses.length - 1]!.timeMs >= pose.timeMs) poses.pop();
    if (poses.length > 1 && pose.timeMs - poses[poses.length - 2]!.timeMs < CROWDED_MS) poses.pop()!.frame.release();
    poses.push(pose);
    while (poses.length > 2 && poses[1]!.timeMs <= nowMs - REACH_MS) poses.shift()!.frame.release();
  }

  /** What a client that had every pose showed at `hostMs`. Undefined before the first pose has come. */
  momentAt(hostMs: number): Moment | undefined {
    const poses = this.#poses;
    const index = Math.max(
      poses.findLastIndex(({ timeMs }) => timeMs <= hostMs),
      0,
    );
    const [before, pose, after] = [poses[index - 1], poses[index], poses[index + 1]];
    if (!pose) return undefined;
    const span = { from: pose, to: pose, amount: 0, starved: false };
    if (blends(pose, after)) span.to = after;
    else if (blends(pose, before)) span.from = before;
    const { to, amount } = placeInSpan(span, hostMs, pose.intervalMs);
    // Two poses in different spaces give no velocity.
    const from = amount > 1 && span.from.parent !== to.parent ? to : span.from;
    return { from, to, amount, runOnMs: runOnTime(from, to, hostMs, pose.intervalMs) };
  }
}

/** A client plays the poses of one rig and list of clips to their end, and then starts on the next. */
function blends(pose: PastPose, other: PastPose | undefined): other is PastPose {
  return other?.rig === pose.rig && other.clips === pose.clips;
}
