import { Queue } from '../base/index.js';
import { varintLength } from '../bits/index.js';
import type { Message } from '../schema/index.js';
import type { Context } from './context.js';
import type { Source } from './packer.js';
import type { Path } from './path.js';
import { FRAME } from './wire.js';

const MAX_UNRELIABLE_MESSAGES = 1024;
/** A backlog that has not cleared in this long is of events that nobody wants to see any more. */
const MAX_BACKLOG_MS = 2000;

/** The unsent values of one `unreliable` or `latest` message. When it is full or too far behind, the oldest makes way. */
export class MessageQueue implements Source {
  readonly kind = 'unreliable';
  readonly priority: number;
  urgency = 0;
  waitingSinceMs: number | undefined;
  readonly #context: Context;
  readonly #address: number;
  readonly #latest: boolean;
  readonly #payloads = new Queue<Uint8Array>();
  readonly #queuedAtMs = new Queue<number>();
  /** How many `latest` values have been sent with a stamp. */
  #stamp = 0;

  constructor(context: Context, message: Message, address: number) {
    this.#context = context;
    this.#address = address;
    this.#latest = message.channel === 'latest';
    this.priority = message.priority;
  }

  get ready(): boolean {
    return this.#payloads.length > 0;
  }

  push(payload: Uint8Array): void {
    const { state, nowMs } = this.#context;
    if (this.#latest) this.#shift();
    else if (this.#payloads.length === MAX_UNRELIABLE_MESSAGES) this.#dropOldest();
    this.#payloads.push(payload);
    // Before the handshake the time may not be known, and the wait is not the rate's doing.
    this.#queuedAtMs.push(state === 'open' ? nowMs : Infinity);
  }

  fill(path: Path, untilBytes: number): void {
    const { meter, maxPayloadBytes, nowMs } = this.#context;
    // The newest always goes, so that no kind of message starves.
    while (this.#payloads.length > 1 && nowMs - this.#queuedAtMs.at(0)! > MAX_BACKLOG_MS) this.#dropOldest();
    for (let payload = this.#payloads.at(0); payload && path.frameBytes < untilBytes; payload = this.#payloads.at(0)) {
      // Queued before the handshake, which then made packets smaller.
      if (payload.length > maxPayloadBytes) {
        this.#dropOldest();
        continue;
      }
      // An ordered link needs no stamps, until some values have gone another way and could overtake or be overtaken.
      const stamped = this.#latest && (!path.ordered || this.#stamp > 0);
      const bodyBytes = varintLength(this.#address) + (stamped ? varintLength(this.#stamp + 1) : 0) + payload.length;
      if (bodyBytes > path.spareBytes) return;
      const counter = this.#latest ? meter.latest : meter.unreliable;
      const out = path.beginFrame(stamped ? FRAME.stamped : FRAME.message, bodyBytes, counter).varint(this.#address);
      if (stamped) out.varint(++this.#stamp);
      out.bytes(payload);
      this.#shift();
    }
  }

  #shift(): void {
    this.#payloads.shift();
    this.#queuedAtMs.shift();
  }

  #dropOldest(): void {
    this.#shift();
    this.#context.meter.dropped++;
  }
}
