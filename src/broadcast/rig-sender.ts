import { bytesOf } from '../avatar/index.js';
import { splitPayload } from '../net/index.js';
import type { Rig } from '../pose/index.js';
import { type Outbox, PART_OVERHEAD_BYTES } from './outbox.js';
import { packetCapacity } from './packet-format.js';

/** Small enough that parts fill the room which poses leave in a packet. */
const PART_BYTES = 280;
/** Requests this soon after a rig's last part crossed with it on the way. */
const REST_MS = 300;
/** When poses have left no room for this long, parts get a packet of their own. */
const PATIENCE_MS = 100;
/** Rigs in the queue. Whoever wants another asks again. */
const MAX_SENDING = 256;

/** Sends the rigs that were asked for, a packet's worth a tick. Everyone hears the parts, so many askers share them. */
export class RigSender {
  readonly #partBytes: number;
  readonly #known = new WeakMap<Rig, { readonly parts: readonly Uint8Array[]; restsUntilMs: number }>();
  /** The index of each rig's next part, in the order asked. */
  readonly #sending = new Map<Rig, number>();
  #blockedSinceMs: number | undefined;

  constructor(maxPacketBytes: number) {
    this.#partBytes = Math.min(PART_BYTES, packetCapacity(maxPacketBytes) - PART_OVERHEAD_BYTES);
  }

  request(rig: Rig, nowMs: number): void {
    const restsUntilMs = this.#known.get(rig)?.restsUntilMs ?? -Infinity;
    if (nowMs < restsUntilMs || this.#sending.has(rig) || this.#sending.size >= MAX_SENDING) return;
    this.#sending.set(rig, 0);
  }

  /** Adds parts after the tick's other messages. */
  fill(outbox: Outbox, nowMs: number): void {
    if (this.#sending.size === 0) return;
    let insist = nowMs - (this.#blockedSinceMs ??= nowMs) >= PATIENCE_MS;
    for (const [rig, first] of this.#sending) {
      const known = this.#known.get(rig) ?? { parts: this.#split(rig), restsUntilMs: -Infinity };
      this.#known.set(rig, known);
      for (let index = first; index < known.parts.length; index++) {
        const body = known.parts[index]!;
        if (body.length + PART_OVERHEAD_BYTES > outbox.spareBytes && !insist) return void this.#sending.set(rig, index);
        outbox.add({ kind: 'rig', slot: 0, body });
        insist = false;
        this.#blockedSinceMs = undefined;
      }
      known.restsUntilMs = nowMs + REST_MS;
      this.#sending.delete(rig);
    }
  }

  #split(rig: Rig): Uint8Array[] {
    return splitPayload(rig.hash, bytesOf(rig), this.#partBytes);
  }
}
