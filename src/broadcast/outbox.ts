import { catchRejection, explain } from '../base/index.js';
import { ByteWriter } from '../bits/index.js';
import { splitPayload } from '../net/index.js';
import type { RoomCore } from '../avatar/index.js';
import { encodePacket, type Message, messageBytes, packetCapacity, writeMessages } from './packet-format.js';
import type { TrafficMeter } from './traffic-meter.js';

/** Where packets get lost, a message that is sent only once is sent again after each of these waits. */
const REPEAT_WAITS_MS = [30, 60, 150, 400];
/** Messages that wait to be repeated. Past this, the oldest is given up. */
const MAX_REPEATING = 4096;
/** The tag and length of a part. */
export const PART_OVERHEAD_BYTES = 4;
/** How much of `failureShare` is left after each packet. */
const FAILURE_DECAY = 0.98;

/** What an outbox needs from its room. */
export interface OutboxSettings {
  readonly core: RoomCore;
  readonly traffic: TrafficMeter;
  readonly peerId: number;
  readonly maxPacketBytes: number;
  isLossy(): boolean;
  send(packet: Uint8Array<ArrayBuffer>): unknown;
  /** Hears of each packet that has gone, and how much of it was rigs and clips. */
  onSent(bytes: number, resourceBytes: number): void;
  /** Sees each message of a packet for which `send` failed. */
  onUnsent(message: Message): void;
}

/** The packets of one kind that a tick has filled, and the room left in the last. */
interface Batch {
  readonly packets: Message[][];
  spareBytes: number;
}

/** Gathers a tick's messages into as few packets as hold them, and hands those to the game's socket. */
export class Outbox {
  /** The recent share of packets for which `send` failed. */
  failureShare = 0;
  readonly #settings: OutboxSettings;
  readonly #capacity: number;
  readonly #writer = new ByteWriter();
  /** Extended messages go in packets of their own, which the first release drops whole. */
  readonly #extended: Batch = { packets: [], spareBytes: 0 };
  readonly #usual: Batch = { packets: [], spareBytes: 0 };
  #repeating: { readonly message: Message; dueMs: number; repeats: number }[] = [];
  #splitMessages = 0;

  constructor(settings: OutboxSettings) {
    this.#settings = settings;
    this.#capacity = packetCapacity(settings.maxPacketBytes);
  }

  /** How many bytes of messages can still go without making this tick take one more packet. */
  spareBytes(extended: boolean): number {
    const { packets, spareBytes } = extended ? this.#extended : this.#usual;
    return packets.length > 0 ? spareBytes : this.#capacity;
  }

  /** Queues a message, in parts if no packet can hold it. */
  add(message: Message): void {
    const { extended } = message;
    const bytes = messageBytes(message);
    if (bytes > this.#capacity) {
      const whole = writeMessages(this.#writer, [message]).take();
      const parts = splitPayload(this.#splitMessages++ % 2 ** 14, whole, this.#capacity - PART_OVERHEAD_BYTES);
      for (const body of parts) this.add({ kind: 'part', slot: 0, body, extended });
      return;
    }
    const batch = extended ? this.#extended : this.#usual;
    if (batch.packets.length === 0 || bytes > batch.spareBytes) {
      batch.packets.push([]);
      batch.spareBytes = this.#capacity;
    }
    batch.packets.at(-1)!.push(message);
    batch.spareBytes -= bytes;
  }

  /** Queues a message only if it can go in the tick's last packet. */
  addToLast(message: Message): void {
    const extended = this.#usual.packets.length === 0;
    const { packets, spareBytes } = extended ? this.#extended : this.#usual;
    const fits = packets.length > 0 && messageBytes(message) <= spareBytes;
    if (fits && (extended || !message.extended)) this.add({ ...message, extended });
  }

  /** Queues a message that no later one makes up for. */
  addNews(message: Message, nowMs: number): void {
    this.add(message);
    if (!this.#settings.isLossy()) return;
    const { kind, slot } = message;
    if (kind === 'description' && this.#repeating.length > 0) {
      this.#repeating = this.#repeating.filter(({ message: old }) => old.kind !== kind || old.slot !== slot);
    }
    if (this.#repeating.push({ message, dueMs: nowMs + REPEAT_WAITS_MS[0]!, repeats: 0 }) > MAX_REPEATING) {
      this.#repeating.shift();
    }
  }

  /** Queues again the news whose wait has passed. */
  addRepeats(nowMs: number): void {
    if (this.#repeating.length === 0) return;
    this.#repeating = this.#repeating.filter((entry) => {
      if (nowMs < entry.dueMs) return true;
      this.add(entry.message);
      entry.dueMs = nowMs + (REPEAT_WAITS_MS[++entry.repeats] ?? 0);
      return entry.repeats < REPEAT_WAITS_MS.length;
    });
  }

  flush(): void {
    // An extended avatar's description must come before its rig, which travels in the usual packets.
    for (const { packets } of [this.#extended, this.#usual]) {
      if (packets.length > 0) for (const messages of packets.splice(0)) this.#send(messages);
    }
  }

  #send(messages: readonly Message[]): void {
    const { traffic, peerId, send, onSent } = this.#settings;
    const packet = encodePacket(this.#writer, peerId, messages);
    // Read now: `send` may transfer the buffer to a worker.
    const bytes = packet.length;
    this.failureShare *= FAILURE_DECAY;
    try {
      catchRejection(send(packet), (error) => this.#fail(messages, error));
    } catch (error) {
      return this.#fail(messages, error);
    }
    const before = traffic.channels.rigs.sent;
    traffic.countPacket('sent', bytes);
    for (const { kind, body } of messages) traffic.countBody('sent', kind, body.length);
    onSent(bytes, traffic.channels.rigs.sent - before);
  }

  #fail(messages: readonly Message[], error: unknown): void {
    const { core, onUnsent } = this.#settings;
    this.failureShare = Math.min(1, this.failureShare + 1 - FAILURE_DECAY);
    core.refuse('send-failed');
    core.report('send-failed', `send threw, so packets are being lost: ${explain(error)}`, error);
    for (const message of messages) onUnsent(message);
  }
}
