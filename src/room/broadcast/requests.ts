import { ByteWriter } from '../../bits/index.js';
import type { Outbox } from './outbox.js';
import { EVERY_SLOT, type Message } from './packet-format.js';

/** The same thing is not asked for again sooner than this. */
const RETRY_MS = 400;
/** Different things asked for within that time. */
export const MAX_OPEN_REQUESTS = 256;

/** After the peer in an `ask`, this byte asks for `lossy` delivery in place of an avatar. */
export const LOSS_MARK = 1;

/** Asks everyone for all their avatars. It is how a newcomer, even one that publishes nothing, is seen to arrive. */
export const HELLO: Message = { kind: 'ask', slot: EVERY_SLOT, body: /* @__PURE__ */ new Uint8Array(0) };

/** What this room asks of others, at a bounded rate whatever they send. */
export class Requests {
  readonly #askedAtMs = new Map<string, number>();
  readonly #unsent = new Map<string, Message>();

  /** Asks a peer for an avatar's description and a keyframe. */
  askAvatar(peerId: number, slot: number, nowMs: number): void {
    const key = `${peerId} ${slot}`;
    if (this.#open(key, nowMs))
      this.#unsent.set(key, { kind: 'ask', slot, body: new ByteWriter(4).u32(peerId).take() });
  }

  /** Tells a peer that its poses get lost on the way here. */
  tellLoss(peerId: number): void {
    if (this.#unsent.size >= MAX_OPEN_REQUESTS) return;
    const body = new ByteWriter(5).u32(peerId).u8(LOSS_MARK).take();
    this.#unsent.set(`${peerId} loss`, { kind: 'ask', slot: EVERY_SLOT, body });
  }

  /** Asks one of a rig's users for it. However many use it, one answer is enough. */
  askRig(peerId: number, hash: number, nowMs: number): void {
    const key = `${hash}`;
    if (!this.#open(key, nowMs)) return;
    this.#unsent.set(key, { kind: 'ask-rig', slot: 0, body: new ByteWriter(8).u32(peerId).u32(hash).take() });
  }

  /** Holds back the next request for a rig whose parts are coming in. */
  postponeRig(hash: number, nowMs: number): void {
    if (this.#askedAtMs.has(`${hash}`)) this.#askedAtMs.set(`${hash}`, nowMs);
  }

  moveTo(outbox: Outbox): void {
    if (this.#unsent.size === 0) return;
    for (const message of this.#unsent.values()) outbox.add(message);
    this.#unsent.clear();
  }

  /** Makes room for new requests. Call it a few times a second, while requests can be sent. */
  forgetOld(nowMs: number): void {
    for (const [key, askedAtMs] of this.#askedAtMs) {
      if (nowMs - askedAtMs >= RETRY_MS && !this.#unsent.has(key)) this.#askedAtMs.delete(key);
    }
  }

  #open(key: string, nowMs: number): boolean {
    const askedAtMs = this.#askedAtMs.get(key);
    if (askedAtMs === undefined ? this.#askedAtMs.size >= MAX_OPEN_REQUESTS : nowMs - askedAtMs < RETRY_MS)
      return false;
    this.#askedAtMs.set(key, nowMs);
    return true;
  }
}
