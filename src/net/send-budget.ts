import { TokenBucket } from '../base/index.js';
import { LinkEstimate } from './link-estimate.js';

/** What lanes get when they and the queues both want everything. */
export const LANE_SHARE = 0.75;
/** Lanes send a tick's worth at once, at 10 Hz or more. */
const LANE_BURST_MS = 100;
/** Queues start from idle with a short burst, which poses would otherwise wait behind in the network. */
const IDLE_BURST_MS = 25;
/** While they wait for the rate, they may save up over a slow caller's whole tick. */
const BUSY_BURST_MS = 100;
/** However slow the link, this much may go at once, and acks may run up this much debt. */
const MIN_BURST_BYTES = 256;
const MAX_HEADER_DEBT_BYTES = 2400;
/** Stands in for no limit, which would turn the sums into NaN. */
const MAX_BYTES_PER_SECOND = 1e11;

const burstOf = (bytesPerSecond: number, burstMs: number): number =>
  Math.max(MIN_BURST_BYTES, (bytesPerSecond * burstMs) / 1000);

/**
 * The one rule that spends a link's estimate: send while there are tokens, and pay off any debt before the next. It is
 * two token buckets, one for lanes and one for queued messages, each overflowing into the other. So
 * either can have the whole rate, and neither can take the other's share: a transfer never holds up a pose.
 */
export class SendBudget {
  readonly estimate: LinkEstimate;
  readonly lanes = new TokenBucket(0, 0);
  readonly queues = new TokenBucket(0, 0);

  constructor(bytesPerSecond: number) {
    this.estimate = new LinkEstimate(bytesPerSecond);
    this.refill(-Number.MAX_SAFE_INTEGER);
  }

  /** The soonest that queued messages may be sent. */
  get queueReadyMs(): number {
    const { tokens, filledAtMs } = this.queues;
    return tokens > 0 ? -Infinity : filledAtMs + Math.max(1, (-1000 * tokens) / this.#bytesPerSecond);
  }

  refill(nowMs: number): void {
    const { lanes, queues } = this;
    if (nowMs === lanes.filledAtMs) return;
    const rate = this.#bytesPerSecond;
    lanes.resize(LANE_SHARE * rate, burstOf(rate, LANE_BURST_MS));
    queues.resize((1 - LANE_SHARE) * rate, burstOf(rate, queues.tokens > 0 ? IDLE_BURST_MS : BUSY_BURST_MS));
    const laneOverflow = lanes.refill(nowMs);
    lanes.add(queues.refill(nowMs));
    queues.add(laneOverflow);
  }

  /** Pays for headers and acks, which cannot wait, from the fuller bucket. */
  spendOnHeaders(bytes: number): void {
    const { lanes, queues } = this;
    // Acks for a fast peer can outrun a very low limit. An endless debt would then silence everything else.
    (lanes.tokens > queues.tokens ? lanes : queues).spend(bytes, MAX_HEADER_DEBT_BYTES);
  }

  get #bytesPerSecond(): number {
    return Math.min(this.estimate.bytesPerSecond, MAX_BYTES_PER_SECOND);
  }
}
