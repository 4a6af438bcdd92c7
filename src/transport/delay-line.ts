import { createSimulatedLink, type SimulatedLink, type SimulatedLinkOptions } from '../sim/index.js';
import { Alarm, realClock } from './alarm.js';

/** A preset's name, or the settings that differ from a perfect network. They hold for each direction. */
export type NetworkConditions = NonNullable<SimulatedLinkOptions['conditions']>;

/** A stream that loses everything never drains, and must not hold a closed link open for ever. */
const MAX_DRAIN_MS = 5000;

/** One direction of a simulated network, on a real clock. */
export class DelayLine {
  readonly #link: SimulatedLink;
  readonly #deliver: (packet: Uint8Array<ArrayBuffer>) => void;
  readonly #alarm = new Alarm(realClock, (nowMs) => this.#deliverDue(nowMs));
  readonly #drainLimit = new Alarm(realClock, () => this.stop());
  #onDrained: (() => void) | undefined;
  #stopped = false;

  constructor(options: SimulatedLinkOptions, deliver: (packet: Uint8Array<ArrayBuffer>) => void) {
    this.#link = createSimulatedLink(options);
    this.#deliver = deliver;
  }

  get bufferedBytes(): number {
    return this.#link.bufferedBytes(realClock());
  }

  /** Takes the place of all the conditions before. */
  configure(conditions: NetworkConditions): void {
    this.#link.configure(createSimulatedLink({ conditions }).conditions);
  }

  send(packet: Uint8Array): void {
    if (this.#stopped) return;
    const nowMs = realClock();
    this.#link.send(packet, nowMs);
    // Hidden tabs slow their timers to one a second, so traffic moves the line along too.
    this.#deliverDue(nowMs);
  }

  /** Stops once all that is on its way has arrived, and calls `then` however it stops. */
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
