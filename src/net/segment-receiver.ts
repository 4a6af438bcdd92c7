import { SEGMENT_WINDOW } from './wire.js';

/** The receiving end of a reliable stream on a datagram link: it drops repeats, and holds early segments back. */
export class SegmentReceiver {
  readonly #early = new Map<number, Uint8Array>();
  #next = 0;

  /** Whether an honest sender could have sent this number. */
  expects(number: number): boolean {
    return number < this.#next + SEGMENT_WINDOW;
  }

  /** Whether it is this segment's turn. If so, call `takeEarly` after dealing with it; if it is early, a copy is held. */
  arrive(number: number, segment: Uint8Array): boolean {
    if (number > this.#next && !this.#early.has(number)) this.#early.set(number, new Uint8Array(segment));
    if (number !== this.#next) return false;
    this.#next++;
    return true;
  }

  /** The held segment whose turn it now is, if any. */
  takeEarly(): Uint8Array | undefined {
    const segment = this.#early.get(this.#next);
    if (segment) this.#early.delete(this.#next++);
    return segment;
  }

  clear(): void {
    this.#early.clear();
  }
}
