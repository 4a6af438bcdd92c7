import { type Clip, CLIP_LIMITS } from '../../clip/index.js';

interface Offer {
  readonly clip: Clip;
  readonly index: number;
  /** From when poses may be coded against it. Undefined until its description has been handed over. */
  usableAtMs: number | undefined;
}

/** The clips that an avatar has played, in the order of its description's list, and which of them receivers have. */
export class ClipOffers {
  /** A new array whenever a clip is added. */
  hashes: readonly number[] = [];
  readonly #offers = new Map<number, Offer>();
  #bytes = 0;
  #memoryBytes = 0;
  #onFull: (() => void) | undefined;

  /** `onFull` is called for the first clip that the list has no room for. */
  constructor(onFull: () => void) {
    this.#onFull = onFull;
  }

  find(hash: number): Clip | undefined {
    return this.#offers.get(hash)?.clip;
  }

  /** The place of `clip` in the list, or -1 while receivers cannot have it. A new clip is listed, if there is room. */
  indexOf(clip: Clip, nowMs: number): number {
    const offer = this.#offers.get(clip.hash);
    if (!offer) this.#add(clip);
    return offer && nowMs >= (offer.usableAtMs ?? Infinity) ? offer.index : -1;
  }

  /** Notes that the list has gone out, so that its new clips may be used from `usableAtMs`. */
  noteListed(usableAtMs: number): void {
    for (const offer of this.#offers.values()) offer.usableAtMs ??= usableAtMs;
  }

  /** Sets from when a listed clip may be used; with no hash, every one. */
  setUsable(hash: number | undefined, usableAtMs: number): void {
    for (const offer of hash === undefined ? this.#offers.values() : [this.#offers.get(hash)]) {
      if (offer) offer.usableAtMs = usableAtMs;
    }
  }

  #add(clip: Clip): void {
    const { listClips, listBytes, listMemoryBytes } = CLIP_LIMITS;
    const [bytes, memoryBytes] = [this.#bytes + clip.bytes.length, this.#memoryBytes + clip.memoryBytes];
    if (this.hashes.length >= listClips || bytes > listBytes || memoryBytes > listMemoryBytes) {
      this.#onFull?.();
      this.#onFull = undefined;
      return;
    }
    this.#offers.set(clip.hash, { clip, index: this.hashes.length, usableAtMs: undefined });
    this.hashes = [...this.hashes, clip.hash];
    this.#bytes = bytes;
    this.#memoryBytes = memoryBytes;
  }
}
