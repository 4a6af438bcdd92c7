/** A link of 48 kB/s is rid of this in a sixth of a second. */
const MIN_WINDOW_BYTES = 8192;
/** How many times larger the window can become in one round trip. */
const GROWTH = 3;
/** After a pause this long the link may have narrowed unseen, so the window starts small again. */
const IDLE_MS = 1000;

/**
 * Slow start for transfers: how many of their bytes may be in the network at once. The send rate can only drop once a
 * queue has been seen, well after it began to form. The window stops that queue from growing in the meantime.
 */
export class TransferWindow {
  bytes = MIN_WINDOW_BYTES;
  #inFlightBytes = 0;
  #mostInFlightBytes = 0;
  #usedAtMs = -Infinity;

  /** How many more bytes may go now. It is negative when the last packet went over. */
  findRoom(nowMs: number): number {
    if (this.#inFlightBytes === 0 && nowMs - this.#usedAtMs > IDLE_MS) {
      this.bytes = MIN_WINDOW_BYTES;
      this.#mostInFlightBytes = 0;
    }
    this.#usedAtMs = nowMs;
    return this.bytes - this.#inFlightBytes;
  }

  onSent(bytes: number): void {
    this.#inFlightBytes += bytes;
    this.#mostInFlightBytes = Math.max(this.#mostInFlightBytes, this.#inFlightBytes);
  }

  /** `queueing` says that the latest round trip was longer than jitter explains. No more may then be in flight than is. */
  onDelivered(bytes: number, queueing: boolean): void {
    if (bytes === 0) return;
    // A window that was never filled has proved nothing about the link.
    const grownBytes = Math.min(this.bytes + (GROWTH - 1) * bytes, GROWTH * this.#mostInFlightBytes);
    this.bytes = Math.max(MIN_WINDOW_BYTES, queueing ? Math.min(this.bytes, this.#inFlightBytes) : grownBytes);
    this.#inFlightBytes -= bytes;
  }

  /** Loss makes room, and does not shrink the window: on a radio link it says nothing about the rate. */
  onLost(bytes: number): void {
    this.#inFlightBytes -= bytes;
  }
}
