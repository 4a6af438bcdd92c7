import type { PoseHeader } from '../../avatar/index.js';
import { encodeEntry } from '../../hosted/index.js';

/** Tier `n` carries one frame in 2^n. */
export const SLOWEST_TIER = 5;

/** One way of sending a frame. A frame has only a few, so they are a chain. */
interface Form {
  readonly key: number;
  readonly entry: Uint8Array;
  readonly next: Form | undefined;
}

/** A pose on its way through the host, with each form in which it has been sent, so that receivers share them. */
export class RelayedPose {
  readonly sequence: number;
  /** The slowest tier that carries it. */
  readonly rank: number;
  readonly header: PoseHeader;
  readonly #slot: number;
  #forms: Form | undefined;

  constructor(slot: number, sequence: number, rank: number, header: PoseHeader) {
    this.#slot = slot;
    this.sequence = sequence;
    this.rank = rank;
    this.header = header;
  }

  /** The bundle entry that was kept under `key`. */
  find(key: number): Uint8Array | undefined {
    for (let form = this.#forms; form; form = form.next) if (form.key === key) return form.entry;
    return undefined;
  }

  /** Makes the bundle entry for one of its packets, which is copied. */
  keep(key: number, packet: Uint8Array): Uint8Array {
    const entry = encodeEntry(this.#slot, this.header, packet);
    this.#forms = { key, entry, next: this.#forms };
    return entry;
  }
}
