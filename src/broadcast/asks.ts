import { ByteReader, ByteWriter } from '../bits/index.js';
import { isClipHash } from '../clip/index.js';
import type { Outbox } from './outbox.js';
import { EVERY_SLOT, type Message } from './packet-format.js';

/** Different things that a room asks for at a time. */
export const MAX_OPEN_REQUESTS = 256;
/** After the peer in an `ask`, a byte makes it a notice of one of these, in place of a request for an avatar. */
const NOTICES = [undefined, 'loss', 'late', 'dispute'] as const;
/** An insistent ask goes with every packet for this long. */
const INSIST_MS = 400;
/** An ask that is made again within this time has most likely gone unheard. */
const UNHEARD_MS = 1200;

/** Asks everyone for all their avatars. It is how a newcomer, even one that publishes nothing, is seen to arrive. */
export const HELLO: Message = { kind: 'ask', slot: EVERY_SLOT, body: /* @__PURE__ */ new Uint8Array(0) };

/** Tells a peer that its poses wait in a queue: for how long, how fast they come out, and the stamp of one of them. */
export interface LateReport {
  readonly kind: 'late';
  readonly peerId: number;
  readonly lateMs: number;
  readonly bytesPerSecond: number;
  readonly wireTime: number;
}

/**
 * What one room tells another. It wants an `avatar`'s description and a keyframe, or a `resource`, or has noticed the
 * `loss` of the peer's poses, or finds them `late`, or `dispute`s the peer's report that somebody else's are.
 */
export type Ask =
  | { readonly kind: 'avatar'; readonly peerId: number; readonly slot: number }
  | { readonly kind: 'resource'; readonly peerId: number; readonly hash: number }
  | { readonly kind: 'loss' | 'dispute'; readonly peerId: number }
  | LateReport;

function encodeAsk(ask: Ask): Message {
  const out = new ByteWriter(16).u32(ask.peerId);
  if (ask.kind === 'avatar') return { kind: 'ask', slot: ask.slot, body: out.take() };
  if (ask.kind === 'resource') {
    const extended = isClipHash(ask.hash);
    return {
      kind: 'ask-resource',
      slot: 0,
      body: (extended ? out.varint(ask.hash) : out.u32(ask.hash)).take(),
      extended,
    };
  }
  out.u8(NOTICES.indexOf(ask.kind));
  if (ask.kind === 'late')
    for (const value of [ask.lateMs, ask.bytesPerSecond, ask.wireTime]) out.varint(Math.round(value));
  return { kind: 'ask', slot: EVERY_SLOT, body: out.take(), extended: ask.kind !== 'loss' };
}

/** Undefined when it is malformed. */
export function decodeAsk({ kind, slot, body }: Message): Ask | 'hello' | undefined {
  if (kind === 'ask' && body.length === 0) return 'hello';
  const reader = new ByteReader(body);
  const peerId = reader.u32() | 0;
  let ask: Ask | undefined;
  if (kind === 'ask-resource') {
    // A rig's hash takes four bytes. A clip's is a varint, and always longer.
    ask = { kind: 'resource', peerId, hash: body.length === 8 ? reader.u32() : reader.varint() };
  } else if (body.length === 4) ask = { kind: 'avatar', peerId, slot };
  else ask = readNotice(reader, peerId);
  return reader.finished ? ask : undefined;
}

function readNotice(reader: ByteReader, peerId: number): Ask | undefined {
  const kind = NOTICES[reader.u8()];
  if (kind !== 'late') return kind && { kind, peerId };
  return { kind, peerId, lateMs: reader.varint(), bytesPerSecond: reader.varint(), wireTime: reader.varint() };
}

/**
 * An ask that insists is also added to the packets that follow it. Some channels keep only a sender's latest packet,
 * and there an ask that went once may be overwritten before anybody reads it.
 */
export type Urgency = 'once' | 'insist' | 'insist-if-repeated';

/** The asks that wait for the next packet, each once, and those that went lately. */
export class AskQueue {
  readonly #unsent = new Map<string, { readonly message: Message; readonly insists: boolean }>();
  readonly #sent = new Map<string, { readonly message: Message; readonly insists: boolean; readonly atMs: number }>();

  add(ask: Ask, urgency: Urgency = 'once'): void {
    const key = `${ask.kind} ${ask.peerId} ${'slot' in ask ? ask.slot : 'hash' in ask ? ask.hash : ''}`;
    const insists = urgency === 'insist' || (urgency === 'insist-if-repeated' && this.#sent.has(key));
    if (this.#unsent.size < MAX_OPEN_REQUESTS) this.#unsent.set(key, { message: encodeAsk(ask), insists });
  }

  /** Call it after the tick's poses have been added. */
  moveTo(outbox: Outbox, nowMs: number): void {
    for (const [key, { message, insists, atMs }] of this.#sent) {
      if (nowMs - atMs >= UNHEARD_MS) this.#sent.delete(key);
      else if (insists && nowMs - atMs < INSIST_MS && !this.#unsent.has(key)) outbox.addToLast(message);
    }
    for (const [key, entry] of this.#unsent) {
      outbox.add(entry.message);
      if (this.#sent.size < MAX_OPEN_REQUESTS) this.#sent.set(key, { ...entry, atMs: nowMs });
    }
    this.#unsent.clear();
  }
}
