import { Lateness } from '../playout/index.js';

/** A sender is told once its poses have waited this long in a queue. */
const LATE_MS = 120;
/** A delay that stays within this much for this long is the route's own, since its sender would have drained a queue. */
const STEADY_MS = 40;
const SETTLE_MS = 4000;
/** The longest delay that can pass for a route's. */
const MAX_ROUTE_MS = 1000;
/** Poses this late have waited in a queue that drops what it cannot hold. Sending them twice would only make it worse. */
const BACKLOG_MS = 300;
/** After a backlog or an outage, missing poses are put down to it for this long, and not reported as loss. */
const EXCUSED_MS = 2000;
/** A second outage within this time is loss like any other. */
const RECURRING_MS = 5000;

/** A gap between packets is a silence once it is this much longer than three of the gap before it. */
const SILENCE_MS = 200;
/** A peer must have been heard for this long before another's report about it is disputed. */
const LEARNING_MS = 1000;
/** A shorter window says too little about a rate. */
const MIN_WINDOW_MS = 100;
const RECENT_WINDOWS = 5;

/** How a peer's poses have arrived over a short while. */
interface Arrivals {
  /** The least time that they spent in a queue. */
  readonly lateMs: number;
  readonly bytesPerSecond: number;
  /** The stamp of the first, as it was on the wire. */
  readonly wireTime: number;
}

/** Watches the way from one peer to this room: how late its poses come, how fast, and whether it was cut. */
export class PeerLink {
  /** Of the last window that had a pose. Undefined when there has been none lately. */
  arrivals: Arrivals | undefined;
  readonly #lateness = new Lateness();
  /** How late the last few windows were. A report that disagrees may be of any of them. */
  readonly #recentMs: number[] = [];
  #firstHeardMs = Infinity;
  /** The last gap between two packets. */
  #gapMs = 0;
  /** The part of the delay that is the route's own, and no queue's. */
  #routeMs = 0;
  /** The level at which the delay has been steady, and since when. */
  #steady = { lateMs: 0, sinceMs: 0 };
  #excusedUntilMs = -Infinity;
  #outageAtMs = -Infinity;
  /** The window runs from the packet before it to its own last, so that a silence before it does not count. */
  #window = { startMs: NaN, endMs: NaN, bytes: 0, leastMs: Infinity, firstMs: 0, wireTime: 0 };

  /** Whether its poses have come too promptly for a delay of `lateMs` to be on its own side. */
  contradicts(lateMs: number, nowMs: number): boolean {
    // A room that first heard the peer through a queue does not yet know how soon its poses can come.
    const knows = this.arrivals !== undefined && nowMs - this.#firstHeardMs > LEARNING_MS;
    return knows && lateMs > 2 * Math.max(...this.#recentMs, this.lateAt(nowMs) - this.#routeMs) + LATE_MS / 2;
  }

  /** How late its last pose was. */
  lateAt(nowMs: number): number {
    return this.#lateness.at(nowMs) ?? 0;
  }

  /** Whether what is missing now was lost in a backlog or a lone outage, and so says nothing of the link. */
  excusesLoss(nowMs: number): boolean {
    return nowMs < this.#excusedUntilMs;
  }

  onPacket(bytes: number, nowMs: number): void {
    const window = this.#window;
    const gapMs = nowMs - window.endMs;
    // What was delivered over a sudden silence is not what the link carries.
    if (gapMs < 3 * this.#gapMs + SILENCE_MS) window.bytes += bytes;
    else [window.startMs, window.bytes] = [nowMs, 0];
    this.#gapMs = gapMs || this.#gapMs;
    window.endMs = nowMs;
  }

  onPose(wireTime: number, nowMs: number): void {
    const lateMs = this.#lateness.observe(wireTime, nowMs);
    this.#firstHeardMs = Math.min(this.#firstHeardMs, nowMs);
    const window = this.#window;
    if (window.leastMs === Infinity) [window.wireTime, window.firstMs] = [wireTime, lateMs];
    window.leastMs = Math.min(window.leastMs, lateMs);
    if (lateMs - this.#routeMs > BACKLOG_MS) this.#excusedUntilMs = nowMs + lateMs + EXCUSED_MS;
  }

  /** Notes that a long run of poses never came. */
  onOutage(nowMs: number): void {
    const sinceMs = nowMs - this.#outageAtMs;
    if (sinceMs > RECURRING_MS) this.#excusedUntilMs = Math.max(this.#excusedUntilMs, nowMs + EXCUSED_MS);
    this.#outageAtMs = nowMs;
  }

  /**
   * Ends a window, and says whether it was late enough to report. `isBehind` says that this room's own downlink is
   * slow, so that a steady delay is not to be taken for the route's.
   */
  update(nowMs: number, isBehind: boolean): boolean {
    const { startMs, endMs, bytes, leastMs, firstMs, wireTime } = this.#window;
    if (this.#lateness.at(nowMs) === undefined) this.arrivals = undefined;
    if (isBehind) this.#excusedUntilMs = Math.max(this.#excusedUntilMs, nowMs + EXCUSED_MS);
    if (leastMs === Infinity || !(endMs - startMs > MIN_WINDOW_MS)) return false;
    this.#window = { startMs: endMs, endMs, bytes: 0, leastMs: Infinity, firstMs, wireTime };
    if (Math.abs(leastMs - this.#steady.lateMs) > STEADY_MS) this.#steady = { lateMs: leastMs, sinceMs: nowMs };
    const isRoute = nowMs - this.#steady.sinceMs > SETTLE_MS && leastMs < MAX_ROUTE_MS && !isBehind;
    this.#routeMs = isRoute ? leastMs : Math.min(this.#routeMs, leastMs);
    this.arrivals = { lateMs: leastMs - this.#routeMs, bytesPerSecond: (1000 * bytes) / (endMs - startMs), wireTime };
    // An ordered link that has lost a packet is late once and then catches up. Only a delay that grows or stays is a queue.
    const persists = this.lateAt(nowMs) > firstMs + STEADY_MS || Math.min(...this.#recentMs.slice(-2)) > LATE_MS;
    if (this.#recentMs.push(this.arrivals.lateMs) > RECENT_WINDOWS) this.#recentMs.shift();
    return this.arrivals.lateMs > LATE_MS && persists;
  }
}
