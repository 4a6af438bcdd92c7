import { createSimulatedLink, resolveConditions, type SimulatedLink, type SimulatedLinkOptions } from '../sim/index.js';
import { Alarm, realClock } from './alarm.js';

/** A preset's name, or the settings that differ from a perfect network. They hold for each direction. */
export type NetworkConditions = NonNullable<SimulatedLinkOptions['conditions']>;

type Deliver = (packet: Uint8Array<ArrayBuffer>) => void;

/** A stream that loses everything never drains, and must not hold a closed link open for ever. */
const MAX_DRAIN_MS = 5000;

/** One direction of a simulated network, on a real clock. */
export class DelayLine {
  readonly #link: SimulatedLink;
  readonly #deliver: Deliver;
  readonly #alarm = new Alarm(realClock, (nowMs) => this.#deliverDue(nowMs));
  readonly #drainLimit = new Alarm(realClock, () => this.stop());
  #onDrained: (() => void) | undefined;
  #stopped = false;

  constructor(options: SimulatedLinkOptions, deliver: Deliver) {
    this.#link = createSimulatedLink(options);
    this.#deliver = deliver;
  }

  get bufferedBytes(): number {
    return this.#link.bufferedBytes(realClock());
  }

  /** Replaces all the conditions. Those that are not named go back to a perfect network's. */
  configure(conditions: NetworkConditions): void {
    this.#link.configure(resolveConditions(conditions));
  }

  send(packet: Uint8Array): void {
    if (this.#stopped) return;
    const nowMs = realClock();
    this.#link.send(packet, nowMs);
    // Hidden tabs slow their timers to one a second, so traffic moves the line along too.
    this.#deliverDue(nowMs);
  }

  /** Stops once every packet on its way has arrived. It calls `then` when it stops, even if that is sooner. */
  drain(then: () => void): void {
    if (this.#stopped) return then();
    this.#onDrained = then;
    this.#drainLimit.ringBy(realClock() + MAX_DRAIN_MS);
    this.#deliverDue(realClock());
  }

  /** Drops what is on its way. */
  stop(): void {
    if (this.#stopped) return;
    this.#stopped = true;
    this.#alarm.stop();
    this.#drainLimit.stop();
    this.#onDrained?.();
  }

  #deliverDue(nowMs: number): void {
    try {
      for (let packet; !this.#stopped && (packet = this.#link.poll(nowMs));) this.#deliver(packet);
    } finally {
      if (!this.#stopped) this.#alarm.ringBy(this.#link.deadlineMs);
    }
    if (this.#onDrained && this.#link.deadlineMs === Infinity) this.stop();
  }
}

/** Both directions of a simulated network. They have the same conditions, and each draws its own chances. */
export class DelayLines {
  readonly up: DelayLine;
  readonly down: DelayLine;

  constructor(options: Required<SimulatedLinkOptions>, deliverUp: Deliver, deliverDown: Deliver) {
    this.up = new DelayLine(options, deliverUp);
    this.down = new DelayLine({ ...options, seed: -1 - options.seed }, deliverDown);
  }

  /** Replaces the conditions of both. Undefined makes the network perfect. */
  configure(conditions: NetworkConditions | undefined): void {
    for (const line of [this.up, this.down]) line.configure(conditions ?? 'perfect');
  }
}
