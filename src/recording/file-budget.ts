import { ByteReader } from '../bits/index.js';
import { MAX_RIG_BYTES } from '../pose/index.js';
import { RECORDING_LIMITS, RecordingError } from './file-format.js';

const NOUNS = { rigBytes: 'bytes of rigs', rigs: 'rigs', tracks: 'tracks', frames: 'frames' } as const;

/** Counts what a file holds. The writer and the reader share it, so that whatever is written can be read. */
export class FileBudget {
  readonly #spent = { rigBytes: 0, rigs: 0, tracks: 0, frames: 0 };

  /** Throws, and counts nothing, when `amount` more would pass the limit. */
  spend(what: keyof typeof NOUNS, amount: number): void {
    if (this.#spent[what] + amount > RECORDING_LIMITS[what]) {
      throw new RecordingError('too-large', `a recording may hold at most ${RECORDING_LIMITS[what]} ${NOUNS[what]}`);
    }
    this.#spent[what] += amount;
  }

  /** A rig description starts with its inflated size, so it is counted before it is inflated. */
  spendOnRig(description: Uint8Array): void {
    this.spend('rigBytes', new ByteReader(description).varint(MAX_RIG_BYTES));
    this.spend('rigs', 1);
  }
}
