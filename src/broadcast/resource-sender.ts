import { bytesOf, isClip, type Resource } from '../avatar/index.js';
import { splitPayload } from '../net/index.js';
import type { ClipPacer } from './clip-pacer.js';
import { type Outbox, PART_OVERHEAD_BYTES } from './outbox.js';
import { packetCapacity } from './packet-format.js';

/** Small enough that parts fill the room which poses leave in a packet. */
const PART_BYTES = 280;
/** A request this soon after a resource's last part was made before that part arrived, and is ignored. */
const REST_MS = 300;
/** A request this soon after that shows that the answer was lost. */
const REPEAT_MS = 1000;
/** The pause before a repeated answer moves on by this step each time, and wraps within this range. */
const PAUSE_STEP_MS = 53;
const PAUSE_RANGE_MS = 160;
/** When poses have left no room for this long, parts get a packet of their own. */
const PATIENCE_MS = 100;
/** Resources in the queue. Whoever wants another asks again. */
const MAX_SENDING = 256;

/** Sends the rigs and clips that were asked for, a packet's worth a tick. Everyone hears them, so askers share them. */
export class ResourceSender {
  readonly #partBytes: number;
  readonly #pacer: ClipPacer;
  readonly #restsUntilMs = new WeakMap<Resource, number>();
  /** The parts that each has left to send, last first, in the order asked. */
  readonly #sending = new Map<Resource, Uint8Array[]>();
  #repeats = 0;
  #pausedUntilMs = -Infinity;
  #blockedSinceMs: number | undefined;

  constructor(maxPacketBytes: number, pacer: ClipPacer) {
    this.#partBytes = Math.min(PART_BYTES, packetCapacity(maxPacketBytes) - PART_OVERHEAD_BYTES);
    this.#pacer = pacer;
  }

  request(resource: Resource, nowMs: number): void {
    const restedMs = nowMs - (this.#restsUntilMs.get(resource) ?? -Infinity);
    if (restedMs < 0 || this.#sending.has(resource) || this.#sending.size >= MAX_SENDING) return;
    // A channel that keeps only the latest packet can lose every answer that follows its ask by the same time, so each
    // repeated answer waits for a different one.
    if (restedMs < REPEAT_MS && this.#sending.size === 0) {
      this.#pausedUntilMs = nowMs + ((PAUSE_STEP_MS * ++this.#repeats) % PAUSE_RANGE_MS);
    }
    this.#sending.set(resource, splitPayload(resource.hash, bytesOf(resource), this.#partBytes).reverse());
  }

  /** Adds parts after the tick's other messages. */
  fill(outbox: Outbox, nowMs: number): void {
    if (this.#sending.size === 0) return;
    for (const resource of this.#sending.keys()) if (isClip(resource)) this.#pacer.onPart(resource.hash, nowMs);
    if (nowMs < this.#pausedUntilMs) return;
    let insist = nowMs - (this.#blockedSinceMs ??= nowMs) >= PATIENCE_MS;
    // An avatar cannot be shown without its rig, so that never waits behind a long clip.
    for (const [resource, parts] of [...this.#sending].sort(([a], [b]) => Number(isClip(a)) - Number(isClip(b)))) {
      const extended = isClip(resource);
      while (parts.length > 0) {
        if (parts.at(-1)!.length + PART_OVERHEAD_BYTES > outbox.spareBytes(extended) && !insist) return;
        outbox.add({ kind: 'resource', slot: 0, body: parts.pop()!, extended });
        insist = false;
        this.#blockedSinceMs = undefined;
      }
      this.#restsUntilMs.set(resource, nowMs + REST_MS);
      this.#sending.delete(resource);
      if (extended) this.#pacer.onSent(resource.hash, nowMs);
    }
  }
}
