import { encodeEntry, encodeFrame, type Frame } from '../room/index.js';

/** Tier `n` carries one frame in 2^n. */
export const SLOWEST_TIER = 5;

/** A pose on its way through the host, with each form in which it has been sent, so that receivers share them. */
export class SourceFrame {
  readonly sequence: number;
  /** The slowest tier that carries it. */
  readonly rank: number;
  readonly header: Omit<Frame, 'packet'>;
  readonly #slot: number;
  readonly #keys: number[] = [];
  readonly #entries: Uint8Array[] = [];

  constructor(slot: number, sequence: number, rank: number, header: Omit<Frame, 'packet'>) {
    this.#slot = slot;
    this.sequence = sequence;
    this.rank = rank;
    this.header = header;
  }

  /** The bundle entry that was kept under `key`. */
  find(key: number): Uint8Array | undefined {
    const keys = this.#keys;
    for (let i = 0; i < keys.length; i++) if (keys[i] === key) return this.#entries[i];
    return undefined;
  }

  /** Makes the bundle entry for one of its packets. */
  keep(key: number, packet: Uint8Array): Uint8Array {
    const { wireTime, still, teleports, revision } = this.header;
    const entry = encodeEntry(this.#slot, encodeFrame({ wireTime, still, teleports, revision, packet }));
    this.#keys.push(key);
    this.#entries.push(entry);
    return entry;
  }
}
