import { checkBoolean, checkFinite, checkInteger, checkOptionNames, createRandom, describe } from '../base/index.js';
import { ArrivalQueue } from './arrival-queue.js';
import { type Conditions, type PresetName, resolveConditions } from './conditions.js';

/** How to set up a simulated link. */
export interface SimulatedLinkOptions {
  /** A preset's name, or the settings that differ from a perfect link. */
  readonly conditions?: PresetName | Partial<Conditions>;
  /**
   * True models a stream such as a WebSocket: all arrives once and in order, and a loss stalls everything behind it.
   * False by default.
   */
  readonly ordered?: boolean;
  /** The same seed and the same calls give the same arrivals. 1 by default. */
  readonly seed?: number;
}

/** Running totals of a simulated link, in packets unless named otherwise. */
export interface SimulatedLinkStats {
  /** Packets given to `send`. */
  readonly sent: number;
  /** The bytes in those packets. */
  readonly sentBytes: number;
  /** Packets that `poll` has given out. */
  readonly delivered: number;
  /** Lost at random or in an outage. On a stream each of these is a stall instead. */
  readonly lost: number;
  /** Dropped because the queue was full. */
  readonly overflowed: number;
  /** Packets of which a second copy was made. */
  readonly duplicated: number;
}

/** One direction of a bad network. It has no clock: every call is told the time. */
export interface SimulatedLink {
  /** Whether it models a stream, on which everything arrives once and in order. */
  readonly ordered: boolean;
  /** The conditions in force, with the defaults filled in. */
  readonly conditions: Conditions;
  /** What has happened to its packets so far. */
  readonly stats: SimulatedLinkStats;
  /** When to call `poll` next. Infinity while nothing is on its way. */
  readonly deadlineMs: number;
  /** Puts a copy of `bytes` on its way. A stream that already holds 64 MiB or 2^18 packets throws. */
  send(bytes: Uint8Array, nowMs: number): void;
  /** The next packet that has arrived by `nowMs`. Call it until it gives undefined. */
  poll(nowMs: number): Uint8Array<ArrayBuffer> | undefined;
  /** Bytes that are still waiting to leave, like a socket's `bufferedAmount`. */
  bufferedBytes(nowMs: number): number;
  /** Switches to a preset, or changes some settings and keeps the rest. Packets on their way keep their times. */
  configure(conditions: PresetName | Partial<Conditions>): void;
}

const MAX_HELD_BYTES = 2 ** 26;
const MAX_HELD_PACKETS = 2 ** 18;
/** How long a stream's sender takes to notice a loss, on top of the round trip. */
const LOSS_DETECTION_MS = 30;

class Simulator implements SimulatedLink {
  readonly [Symbol.toStringTag] = 'SimulatedLink';
  readonly ordered: boolean;
  conditions: Conditions;
  readonly stats = { sent: 0, sentBytes: 0, delivered: 0, lost: 0, overflowed: 0, duplicated: 0 };
  readonly #random: () => number;
  readonly #arrivals = new ArrivalQueue();
  #serial = 0;
  /** The bandwidth queue, as it stood at `#backlogAtMs`. */
  #backlogBytes = 0;
  #backlogAtMs = -Infinity;
  #inOutage = false;
  #outageAtMs = -Infinity;

  constructor({ conditions = {}, ordered = false, seed = 1 }: SimulatedLinkOptions) {
    this.ordered = checkBoolean('ordered', ordered);
    this.conditions = resolveConditions(conditions);
    this.#random = createRandom(checkInteger('seed', seed, -Number.MAX_SAFE_INTEGER, Number.MAX_SAFE_INTEGER));
  }

  get deadlineMs(): number {
    return this.#arrivals.first?.dueMs ?? Infinity;
  }

  configure(conditions: PresetName | Partial<Conditions>): void {
    this.conditions = resolveConditions(conditions, this.conditions);
  }

  bufferedBytes(nowMs: number): number {
    // A stream that keeps losing the same packet has stopped moving, and its sender would see everything pile up.
    return (this.#arrivals.first?.losses ?? 0) > 1 ? this.#arrivals.heldBytes : Math.ceil(this.#backlogAt(nowMs));
  }

  send(bytes: Uint8Array, nowMs: number): void {
    if (!(bytes instanceof Uint8Array)) throw new TypeError(`bytes must be a Uint8Array, got ${describe(bytes)}`);
    checkFinite('nowMs', nowMs);
    const { bytesPerSecond, queueBytes, duplicate } = this.conditions;
    const full = this.#arrivals.heldBytes + bytes.length > MAX_HELD_BYTES || this.#arrivals.length >= MAX_HELD_PACKETS;
    if (full && this.ordered) {
      throw new RangeError(
        `the simulated stream is full, at ${MAX_HELD_BYTES} bytes or ${MAX_HELD_PACKETS} packets: poll it, or mind bufferedBytes`,
      );
    }
    this.stats.sent++;
    this.stats.sentBytes += bytes.length;

    const backlogBytes = this.#backlogAt(nowMs);
    if (full || (!this.ordered && backlogBytes > 0 && backlogBytes + bytes.length > queueBytes)) {
      this.stats.overflowed++;
      return;
    }
    this.#backlogBytes = backlogBytes + bytes.length;
    this.#backlogAtMs = nowMs;
    const leavesMs = nowMs + (1000 * this.#backlogBytes) / bytesPerSecond;

    const lost = this.#drawLoss(leavesMs);
    if (lost && !this.ordered) return;
    this.#launch(bytes, leavesMs, lost);
    if (!this.ordered && this.#random() < duplicate) {
      this.stats.duplicated++;
      this.#launch(bytes, leavesMs, false);
    }
  }

  poll(nowMs: number): Uint8Array<ArrayBuffer> | undefined {
    checkFinite('nowMs', nowMs);
    const first = this.#arrivals.first;
    if (!first) return undefined;
    while (first.losses > 0 && first.dueMs <= nowMs) {
      const lostAgain = this.#drawLoss(first.dueMs);
      first.losses = lostAgain ? first.losses + 1 : 0;
      first.dueMs += lostAgain ? this.#retryMs() : this.#drawDelayMs();
    }
    if (first.dueMs > nowMs) return undefined;
    this.#arrivals.removeFirst();
    this.stats.delivered++;
    return first.bytes;
  }

  #launch(bytes: Uint8Array, leavesMs: number, lost: boolean): void {
    const dueMs = leavesMs + (lost ? this.#retryMs() : this.#drawDelayMs());
    const rank = this.ordered ? 0 : dueMs;
    this.#arrivals.add({ bytes: new Uint8Array(bytes), rank, serial: this.#serial++, dueMs, losses: lost ? 1 : 0 });
  }

  #backlogAt(nowMs: number): number {
    const { bytesPerSecond } = this.conditions;
    if (bytesPerSecond === Infinity) return 0;
    return Math.max(0, this.#backlogBytes - (bytesPerSecond * Math.max(0, nowMs - this.#backlogAtMs)) / 1000);
  }

  #retryMs(): number {
    return 2 * this.conditions.latencyMs + LOSS_DETECTION_MS;
  }

  #drawDelayMs(): number {
    const { latencyMs, jitterMs, reorder, reorderMs } = this.conditions;
    const delayMs = Math.max(0, latencyMs + jitterMs * (2 * this.#random() - 1));
    return this.#random() < reorder ? delayMs + reorderMs : delayMs;
  }

  /**
   * Outages follow a Gilbert-Elliott chain that runs on time, not on packets, so that they last as long at any packet
   * rate. The chain forgets its last state as exp(-elapsed / (burstMs * (1 - burstLoss))).
   */
  #drawLoss(atMs: number): boolean {
    const { loss, burstLoss, burstMs } = this.conditions;
    const elapsedMs = Math.max(0, atMs - this.#outageAtMs);
    const memory = burstLoss > 0 && burstLoss < 1 ? Math.exp(-elapsedMs / (burstMs * (1 - burstLoss))) : 0;
    this.#inOutage = this.#random() < burstLoss + (Number(this.#inOutage) - burstLoss) * memory;
    this.#outageAtMs = Math.max(atMs, this.#outageAtMs);
    const lost = this.#random() < loss || this.#inOutage;
    if (lost) this.stats.lost++;
    return lost;
  }
}

/** Creates one direction of a seeded bad network. Use two, with different seeds, for both directions. */
export function createSimulatedLink(options: SimulatedLinkOptions = {}): SimulatedLink {
  const known = { conditions: true, ordered: true, seed: true } as const;
  return new Simulator(checkOptionNames('createSimulatedLink', options, known));
}
