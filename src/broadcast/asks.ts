import { ByteReader, ByteWriter } from '../bits/index.js';
import { isClipHash } from '../clip/index.js';
import { EVERY_SLOT, type Message } from './packet-format.js';

/** Different things that a room asks for at a time. */
export const MAX_OPEN_REQUESTS = 256;
/** After the peer in an `ask`, this byte asks for `lossy` delivery in place of an avatar. */
const LOSS_MARK = 1;

/** Asks everyone for all their avatars. It is how a newcomer, even one that publishes nothing, is seen to arrive. */
export const HELLO: Message = { kind: 'ask', slot: EVERY_SLOT, body: /* @__PURE__ */ new Uint8Array(0) };

/** What one room wants of another: an avatar's description and a keyframe, a rig or clip, or care for poses that get lost. */
export type Ask =
  | { readonly kind: 'avatar'; readonly peerId: number; readonly slot: number }
  | { readonly kind: 'resource'; readonly peerId: number; readonly hash: number }
  | { readonly kind: 'loss'; readonly peerId: number };

export function encodeAsk(ask: Ask): Message {
  const out = new ByteWriter(8).u32(ask.peerId);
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
  return { kind: 'ask', slot: EVERY_SLOT, body: out.u8(LOSS_MARK).take() };
}

/** Undefined when it is malformed. */
export function decodeAsk({ kind, slot, body }: Message): Ask | 'hello' | undefined {
  if (kind === 'ask' && body.length === 0) return 'hello';
  const reader = new ByteReader(body);
  const peerId = reader.u32() | 0;
  let ask: Ask | undefined = { kind: 'avatar', peerId, slot };
  if (kind === 'ask-resource')
    ask = { kind: 'resource', peerId, hash: body.length === 8 ? reader.u32() : reader.varint() };
  else if (body.length === 5) ask = reader.u8() === LOSS_MARK ? { kind: 'loss', peerId } : undefined;
  return reader.finished ? ask : undefined;
}

/** The asks that wait for the next packet, each once. */
export class AskQueue {
  readonly #unsent = new Map<string, Ask>();

  add(ask: Ask): void {
    if (this.#unsent.size < MAX_OPEN_REQUESTS) this.#unsent.set(JSON.stringify(ask), ask);
  }

  takeAll(): Message[] {
    const messages = Array.from(this.#unsent.values(), encodeAsk);
    this.#unsent.clear();
    return messages;
  }
}
