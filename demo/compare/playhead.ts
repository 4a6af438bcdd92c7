/** How far back `secondsAt` reaches: more than any delay that the page's networks cause. */
const HISTORY_STEPS = 900;

interface Mark {
  readonly timeMs: number;
  readonly seconds: number;
  readonly jumped: boolean;
}

/** The position in a looping clip, and where it was at each recent moment. */
export class Playhead {
  readonly duration: number;
  seconds = 0;
  #jumped = false;
  readonly #marks: Mark[] = [];

  constructor(duration: number) {
    this.duration = duration;
  }

  seek(seconds: number): void {
    this.seconds = Math.min(Math.max(seconds, 0), this.duration);
    this.#jumped = true;
  }

  /** Moves on by `seconds` of the clip, and notes that as the position at `timeMs`. True after a seek or a loop. */
  advance(timeMs: number, seconds: number): boolean {
    if (this.seconds + seconds > this.duration) this.seek(0);
    const jumped = this.#jumped;
    if (!jumped) this.seconds += seconds;
    this.#jumped = false;
    this.#marks.push({ timeMs, seconds: this.seconds, jumped });
    if (this.#marks.length > HISTORY_STEPS) this.#marks.shift();
    return jumped;
  }

  /** The position at a recent time, between steps too. */
  secondsAt(timeMs: number): number {
    const index = Math.max(
      this.#marks.findLastIndex((mark) => mark.timeMs <= timeMs),
      0,
    );
    const [before, after] = [this.#marks[index], this.#marks[index + 1]];
    if (!before || !after || after.jumped || timeMs < before.timeMs) return before?.seconds ?? this.seconds;
    return (
      before.seconds + ((after.seconds - before.seconds) * (timeMs - before.timeMs)) / (after.timeMs - before.timeMs)
    );
  }

  /** Whether the playhead jumped within `marginMs` of `timeMs`, where source and remote differ by design. */
  jumpedNear(timeMs: number, marginMs: number): boolean {
    return this.#marks.some((mark) => mark.jumped && Math.abs(mark.timeMs - timeMs) <= marginMs);
  }
}
