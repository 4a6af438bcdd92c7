/** Stamps that go back by this much have started again. One this far from its expected moment has leapt. */
const LEAP_MS = 250;
/**
 * A fixed step is captured up to one frame after its moment. A frame is taken to last this long, or up to twice as long
 * when frames are slow.
 */
const FRAME_MS = 17;
/** Two captures belong to one frame if they are closer together than this, and than half of a step. */
const SAME_FRAME_MS = 4;
/** A step is overdue after this many times the longest recent wait between steps. */
const OVERDUE_WAITS = 1.25;
/** In each frame, the longest recent wait shrinks to this share of itself. */
const WAIT_FADE = 0.9;
/** The game's pace is fitted to at most this many frames, which are called the memory. */
const MAX_MEMORY = 180;
/** Once the memory has this many frames, a pace within `REAL_SPEED_SHARE` of real speed is taken to be real speed. */
const SURE_MEMORY = 40;
const REAL_SPEED_SHARE = 0.01;
/** An error of one frame cuts the memory down to this many frames, and a larger error cuts it further. */
const ONE_FRAME_MEMORY = 24;
/** A game at real speed is still taken to be so after an error of up to this many frames. */
const REAL_SPEED_FRAMES = 1.3;
/** The part of such an error that is beyond one frame is drift. Each frame makes up this share of it. */
const DRIFT_SHARE = 0.05;

/**
 * Gives each of the game's stamps, such as a physics step's time, a moment on the room's clock. Even steps get even
 * moments, whether the game runs at real speed, in slow motion or fast-forward. Through a pause, moments go on.
 */
export class StampClock {
  /** `clock` while the game gives no stamps, and `paused` while they have stopped. */
  state: 'clock' | 'running' | 'paused' = 'clock';
  /** The last stamp, and its moment. */
  stampMs = NaN;
  momentMs = -Infinity;
  /** What is added to a moment to send it. The first stamp sets it, so at real speed stamps travel as they are. */
  sentOffsetMs = 0;

  /** How many milliseconds pass on the room's clock for each one of the game's stamps. */
  #slowness = 1;
  /** How many frames `#slowness` is fitted to. */
  #memory = MAX_MEMORY;
  /** The clock at the last capture, and at the last one that brought a new stamp. */
  #nowMs = NaN;
  #stepNowMs = NaN;
  /** The last stamp and the clock of the frame before. */
  #frameStampMs = NaN;
  #frameNowMs = NaN;
  #waitMs = FRAME_MS;

  /** Notes a capture. Returns whether the stamps have started again, as at a new level. */
  observe(stampMs: number | undefined, nowMs: number): boolean {
    const stepMs = (stampMs ?? NaN) - this.stampMs;
    if (this.momentMs === -Infinity) this.sentOffsetMs = (stampMs ?? nowMs) - nowMs;
    if (stepMs === 0) {
      if (this.isOverdue(nowMs)) this.pause(nowMs);
    } else {
      const momentMs = Math.abs(stepMs) > 0 ? this.#step(stampMs!, Math.abs(stepMs), nowMs) : nowMs;
      this.momentMs = Math.max(momentMs, this.momentMs);
      this.state = stampMs === undefined ? 'clock' : 'running';
      this.stampMs = stampMs ?? NaN;
      this.#nowMs = this.#stepNowMs = nowMs;
    }
    return stepMs < -LEAP_MS;
  }

  /** Whether the next stamp should have come by `nowMs`. */
  isOverdue(nowMs: number): boolean {
    return this.state !== 'clock' && nowMs - this.#stepNowMs > OVERDUE_WAITS * this.#waitMs;
  }

  /** Lets time pass with no step. */
  pause(nowMs: number): void {
    if (this.state === 'clock') return;
    this.state = 'paused';
    this.momentMs = Math.max((this.#nowMs = nowMs), this.momentMs);
  }

  /** The moment for `nowMs`, which an event needs in order to land among the poses. */
  momentAt(nowMs: number): number {
    return nowMs + (this.momentMs - this.#nowMs || 0);
  }

  /** The moment for a new stamp that lies `stepMs` from the last one. */
  #step(stampMs: number, stepMs: number, nowMs: number): number {
    const waitMs = nowMs - this.#stepNowMs;
    const slackMs = Math.max(Math.min(this.#waitMs, stepMs * this.#slowness, 2 * FRAME_MS), FRAME_MS);
    let momentMs = this.momentMs;
    // Only the last step of a frame tells the time, since after a hitch the first is far behind until the rest have run.
    if (waitMs >= Math.min(SAME_FRAME_MS, (stepMs * this.#slowness) / 2)) {
      if (this.state === 'running') momentMs += this.#learn(this.#stepNowMs - momentMs, slackMs);
      if (waitMs < LEAP_MS) this.#waitMs = Math.max(waitMs, WAIT_FADE * this.#waitMs);
      this.#frameStampMs = this.state === 'running' ? this.stampMs : NaN;
      this.#frameNowMs = this.#stepNowMs;
    }
    // A short pause may be the first step of slow motion. If it is not, the next step will come too soon.
    if (this.state === 'paused') return this.#refit(waitMs < LEAP_MS ? waitMs / stepMs : this.#slowness, nowMs);
    momentMs = Math.max(momentMs + stepMs * this.#slowness, this.momentMs + (stepMs * this.#slowness) / 10);
    if (momentMs - nowMs < 2 * slackMs) return momentMs;

    // No step lies in the future, so the game has sped up, or leapt.
    const slowness = (nowMs - this.#frameNowMs) / Math.abs(stampMs - this.#frameStampMs);
    this.#refit(momentMs - nowMs > LEAP_MS ? 1 : slowness || this.#slowness, nowMs);
    return Math.max(nowMs, this.momentMs + slackMs / 100);
  }

  #refit(slowness: number, nowMs: number): number {
    this.#slowness = slowness;
    this.#memory = 2;
    return nowMs;
  }

  /**
   * Fits a line through the frames by least squares, one at a time, and returns how far to move along it. An error that
   * frames do not explain means that the pace has changed, so the larger it is, the more of them are forgotten.
   */
  #learn(errorMs: number, slackMs: number): number {
    const size = Math.abs(errorMs) / slackMs;
    const spanMs = Math.abs(this.stampMs - this.#frameStampMs);
    if (errorMs > LEAP_MS || !(spanMs > 0)) return errorMs;
    if (this.#slowness === 1 && this.#memory === MAX_MEMORY && size < REAL_SPEED_FRAMES) {
      return Math.sign(errorMs) * Math.max(size - 1, 0) * slackMs * DRIFT_SHARE;
    }
    const count = (this.#memory = Math.max(2, Math.min(this.#memory + 1, MAX_MEMORY, ONE_FRAME_MEMORY / size ** 2)));
    const share = 2 / (count * (count + 1));
    this.#slowness = Math.max(this.#slowness + (3 * share * errorMs) / spanMs, this.#slowness / 4);
    if (count >= SURE_MEMORY && Math.abs(this.#slowness - 1) < REAL_SPEED_SHARE) this.#slowness = 1;
    return (2 * count - 1) * share * errorMs;
  }
}
