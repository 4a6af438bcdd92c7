import { Backoff } from './backoff.js';

/** What lanes get when they and the queues both want everything. */
const LANE_SHARE = 0.75;
/** Lanes send a tick's worth at once, at 10 Hz or more. */
const LANE_BURST_MS = 100;
/** Queues start from idle with a short burst, which poses would otherwise wait behind in the network. */
const IDLE_BURST_MS = 25;
/** While they wait for the rate, they may save up over a slow caller's whole tick. */
const BUSY_BURST_MS = 100;
/** Stands in for no limit, which would turn the sums into NaN. */
const MAX_BYTES_PER_SECOND = 1e11;

/**
 * The send rate as two token buckets, one for lanes and one for queued messages, each overflowing into the other. So
 * either can have the whole rate, and neither can take the other's share: a transfer never holds up a pose.
 */
export class SendBudget {
  readonly backoff: Backoff;
  laneBytes = 0;
  queueBytes = 0;
  readonly #packetBytes: number;
  #filledAtMs = -Infinity;

  constructor(bytesPerSecond: number, packetBytes: number) {
    this.backoff = new Backoff(bytesPerSecond);
    this.#packetBytes = packetBytes;
  }

  /** The soonest that queued messages may be sent. */
  get queueReadyMs(): number {
    return this.queueBytes > 0 ? -Infinity : this.#filledAtMs + Math.max(1, -this.queueBytes / this.#bytesPerMs);
  }

  refill(nowMs: number): void {
    if (nowMs <= this.#filledAtMs) return;
    const bytesPerMs = this.#bytesPerMs;
    const laneCap = Math.max(this.#packetBytes, bytesPerMs * LANE_BURST_MS);
    const queueCap = Math.max(this.#packetBytes, bytesPerMs * (this.queueBytes > 0 ? IDLE_BURST_MS : BUSY_BURST_MS));
    const earned = bytesPerMs * Math.min(nowMs - this.#filledAtMs, 60_000);
    const lane = this.laneBytes + LANE_SHARE * earned;
    const queue = this.queueBytes + (1 - LANE_SHARE) * earned;
    this.laneBytes = Math.min(laneCap, lane + Math.max(0, queue - queueCap));
    this.queueBytes = Math.min(queueCap, queue + Math.max(0, lane - laneCap));
    this.#filledAtMs = nowMs;
  }

  /** Pays for headers and acks, which cannot wait, from the fuller bucket. */
  spendOnHeaders(bytes: number): void {
    // Acks for a fast peer can outrun a very low limit. An endless debt would then silence everything else.
    const floor = -2 * this.#packetBytes;
    if (this.laneBytes > this.queueBytes) this.laneBytes = Math.max(floor, this.laneBytes - bytes);
    else this.queueBytes = Math.max(floor, this.queueBytes - bytes);
  }

  get #bytesPerMs(): number {
    return Math.min(this.backoff.bytesPerSecond, MAX_BYTES_PER_SECOND) / 1000;
  }
}
