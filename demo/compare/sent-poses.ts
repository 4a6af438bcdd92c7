import type { Pose } from 'posewire/codec';

/** Longer than a remote avatar waits for a pose before it times out, on any of the page's networks. */
const KEPT_MS = 30_000;

/** The poses of the recent past as receivers rebuild them, to tell the age of one that is on a screen. */
export class SentPoses {
  readonly #entries: { readonly timeMs: number; readonly pose: Pose }[] = [];

  add(timeMs: number, pose: Pose): void {
    this.#entries.push({ timeMs, pose: pose.slice() });
    while (this.#entries[0]!.timeMs < timeMs - KEPT_MS) this.#entries.shift();
  }

  /** When this very pose was last sent, no later than `untilMs`. */
  timeOf(pose: Pose, untilMs: number): number | undefined {
    return this.#entries.findLast(
      (entry) => entry.timeMs <= untilMs && entry.pose.every((value, at) => value === pose[at]),
    )?.timeMs;
  }
}
