import { checkFunction, checkInteger, checkNumber, checkOptionNames } from '../base/index.js';
import { Alarm, realClock } from './alarm.js';
import { MAX_TEXT_LENGTH, packetBytes, readTextMessage, textCapacity, writeTextMessage } from './text-message.js';

/** What `createTextChannel` takes. */
export interface TextChannelOptions {
  /** Gets a string to every other player. If it throws or rejects, the channel's next `send` throws that error. */
  send(text: string): unknown;
  /** Takes each packet that has arrived, as `sync.receive` does. */
  receive(bytes: Uint8Array, from?: string | number): void;
  /** The most messages to send in a second, from 1 to 240. 10 by default. */
  readonly messagesPerSecond?: number;
  /** The most characters in a message, from 2,000 to 1,000,000. 16,000 by default. */
  readonly maxLength?: number;
}

/** Carries packets over a service that takes only text, a few times a second. Its functions need no `this`. */
export interface TextChannel {
  /** Give it to `createPoseSync`. The packet goes with the next message. */
  readonly send: (bytes: Uint8Array) => void;
  /** Give it to `createPoseSync`. False while the next message is full. */
  readonly canSend: () => boolean;
  /** Give it what the service delivers. It returns false for anything that is not a text channel's message. */
  readonly receive: (text: unknown, from?: string | number) => boolean;
  /** Sends a last message at once, with what is waiting. Call it after `sync.dispose()`. */
  readonly close: () => void;
}

/** A packet is repeated for this long at most, and a pose is stale by then. */
const MAX_REPEAT_MS = 2000;
/** After meeting someone, packets are repeated for this long, while they find out whether messages get lost. */
const MEETING_MS = 3000;
/** A gap is remembered for this long. An end with nothing to send reports its gaps four times in that span. */
const LOSS_MS = 20_000;
/** Full messages that may wait their turn. */
const MAX_BACKLOG = 4;
const MAX_SENDERS = 1024;

/** A packet, and the message that first held it. */
interface SentPacket {
  readonly packet: Uint8Array;
  readonly sequence: number;
  readonly sentMs: number;
}

/** The most messages that have lately been missed in a row. */
class RecentGap {
  #messages = 0;
  #untilMs = -Infinity;

  at(nowMs: number): number {
    return nowMs < this.#untilMs ? this.#messages : 0;
  }

  note(messages: number, nowMs: number): void {
    if (messages === 0 || messages < this.at(nowMs)) return;
    this.#messages = messages;
    this.#untilMs = nowMs + LOSS_MS;
  }
}

class Channel {
  readonly #options: TextChannelOptions;
  readonly #intervalMs: number;
  readonly #maxLength: number;
  readonly #capacity: number;
  readonly #id = crypto.getRandomValues(new Uint32Array(1))[0]!;
  readonly #alarm = new Alarm(realClock, (nowMs) => this.#sendWhenDue(nowMs));
  /** The last message and the next packet of each sender, with the one heard longest ago first. */
  readonly #senders = new Map<string, { readonly sequence: number; readonly nextPacket: number }>();
  /** The longest gap that this end has seen, and the longest that any end has seen or reported. */
  readonly #ownGap = new RecentGap();
  readonly #worstGap = new RecentGap();
  readonly #waiting: Uint8Array[] = [];
  #waitingBytes = 0;
  #repeatable: SentPacket[] = [];
  #sentPackets = 0;
  #last = { sequence: -1, missed: 0, sentMs: -Infinity };
  #metAtMs = realClock();
  #failure: { readonly error: unknown } | undefined;
  #closed = false;

  constructor(options: TextChannelOptions) {
    this.#options = options;
    this.#intervalMs = 1000 / checkNumber('messagesPerSecond', options.messagesPerSecond ?? 10, 1, 240);
    this.#maxLength = checkInteger('maxLength', options.maxLength ?? 16_000, 2000, MAX_TEXT_LENGTH);
    this.#capacity = textCapacity(this.#maxLength);
  }

  canSend(): boolean {
    return !this.#closed && this.#waitingBytes < this.#capacity;
  }

  send(packet: Uint8Array): void {
    if (this.#closed) throw new Error('the text channel is closed');
    const bytes = packetBytes(packet);
    if (bytes > this.#capacity) {
      const limit = `maxLength, ${this.#maxLength} characters`;
      throw new RangeError(`a packet of ${packet.length} bytes does not fit in ${limit}: lower maxPacketBytes`);
    }
    if (this.#waitingBytes + bytes > MAX_BACKLOG * this.#capacity) {
      throw new RangeError('packets come faster than messagesPerSecond and maxLength let them go: pass on canSend');
    }
    const failure = this.#failure;
    this.#failure = undefined;
    if (failure) throw failure.error;
    this.#waiting.push(new Uint8Array(packet));
    this.#waitingBytes += bytes;
    this.#sendWhenDue(realClock());
  }

  receive(text: unknown, from: string | number | undefined): boolean {
    const message = readTextMessage(text);
    if (!message || message.sender === this.#id || this.#closed) return Boolean(message);
    const { sequence, missed, firstPacket, packets } = message;
    const key = `${message.sender} ${from}`;
    const before = this.#senders.get(key);
    if (before && sequence <= before.sequence) return true;
    this.#senders.delete(key);
    this.#senders.set(key, { sequence, nextPacket: firstPacket + packets.length });
    if (this.#senders.size > MAX_SENDERS) this.#senders.delete(this.#senders.keys().next().value!);

    const nowMs = realClock();
    this.#worstGap.note(missed, nowMs);
    if (!before) this.#metAtMs = nowMs;
    else if (sequence > before.sequence + 1) this.#noteGap(sequence - before.sequence - 1, nowMs);
    const repeated = Math.max(0, (before?.nextPacket ?? 0) - firstPacket);
    for (const packet of packets.slice(repeated)) this.#options.receive(packet, from);
    return true;
  }

  close(): void {
    if (this.#closed) return;
    this.#closed = true;
    this.#alarm.stop();
    // Goodbyes are the newest packets, so it is the oldest that make way.
    while (this.#waitingBytes > this.#capacity) this.#waitingBytes -= packetBytes(this.#waiting.shift()!);
    if (this.#waiting.length > 0) this.#sendMessage(realClock());
  }

  #noteGap(messages: number, nowMs: number): void {
    this.#ownGap.note(messages, nowMs);
    this.#worstGap.note(messages, nowMs);
    const { missed, sentMs } = this.#last;
    if (messages > missed || nowMs - sentMs > LOSS_MS / 4) this.#alarm.ringBy(sentMs + this.#intervalMs);
  }

  #sendWhenDue(nowMs: number): void {
    const dueMs = this.#last.sentMs + this.#intervalMs;
    if (nowMs < dueMs) return this.#alarm.ringBy(dueMs);
    this.#alarm.stop();
    this.#sendMessage(nowMs);
    if (this.#waiting.length > 0) this.#alarm.ringBy(nowMs + this.#intervalMs);
  }

  #sendMessage(nowMs: number): void {
    const sequence = this.#last.sequence + 1;
    let spareBytes = this.#capacity;
    const fresh: SentPacket[] = [];
    for (const packet of this.#waiting) {
      if (packetBytes(packet) > spareBytes) break;
      spareBytes -= packetBytes(packet);
      fresh.push({ packet, sequence, sentMs: nowMs });
    }
    this.#waiting.splice(0, fresh.length);
    this.#waitingBytes -= this.#capacity - spareBytes;
    this.#sentPackets += fresh.length;
    this.#repeatable = [...this.#chooseRepeats(sequence, spareBytes, nowMs), ...fresh];

    const packets = this.#repeatable.map(({ packet }) => packet);
    const firstPacket = this.#sentPackets - packets.length;
    const missed = this.#ownGap.at(nowMs);
    this.#last = { sequence, missed, sentMs: nowMs };
    const text = writeTextMessage({ sender: this.#id, sequence, missed, firstPacket, packets });
    new Promise((resolve) => resolve(this.#options.send(text))).catch((error: unknown) => (this.#failure = { error }));
  }

  /** Picks the packets to send again. If anyone has missed n messages in a row, those of the last 2n + 1 go. */
  #chooseRepeats(sequence: number, spareBytes: number, nowMs: number): SentPacket[] {
    const gap = this.#worstGap.at(nowMs);
    const messages = nowMs - this.#metAtMs < MEETING_MS ? Infinity : gap && 2 * gap + 1;
    const lastLeftOut = this.#repeatable.findLastIndex(
      (old) =>
        sequence - old.sequence > messages ||
        nowMs - old.sentMs > MAX_REPEAT_MS ||
        (spareBytes -= packetBytes(old.packet)) < 0,
    );
    return this.#repeatable.slice(lastLeftOut + 1);
  }
}

/**
 * Batches packets into a few text messages a second, for a service such as Supabase Realtime. Where messages get lost,
 * as on a channel that keeps only the last value, each one also repeats the packets of those before it.
 */
export function createTextChannel(options: TextChannelOptions): TextChannel {
  checkOptionNames('createTextChannel', options, {
    send: true,
    receive: true,
    messagesPerSecond: true,
    maxLength: true,
  });
  checkFunction('send', options.send);
  checkFunction('receive', options.receive);
  const channel = new Channel(options);
  return {
    send: (bytes) => channel.send(bytes),
    canSend: () => channel.canSend(),
    receive: (text, from) => channel.receive(text, from),
    close: () => channel.close(),
  };
}
