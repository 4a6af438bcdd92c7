import type { Library } from '../../avatar/index.js';
import { resourceRecords } from '../../hosted/index.js';

/** The rigs and clips that a player or another node has asked for. Each is sent as soon as the room has it. */
export class AskedResources {
  readonly #library: Library;
  readonly #hashes = new Set<number>();

  constructor(library: Library) {
    this.#library = library;
  }

  /** What no avatar in the room uses is ignored. */
  add(hash: number): void {
    if (this.#library.get(hash) || this.#library.lacks(hash)) this.#hashes.add(hash);
  }

  /** Hands `send` the records of those that are here, in the order asked, for as long as `hasRoom`. */
  sendTo(send: (record: Uint8Array) => void, hasRoom: () => boolean): void {
    for (const hash of this.#hashes) {
      if (this.#library.lacks(hash)) continue;
      if (!hasRoom()) return;
      this.#hashes.delete(hash);
      const resource = this.#library.get(hash);
      if (resource) for (const record of resourceRecords(resource)) send(record);
    }
  }

  get isEmpty(): boolean {
    return this.#hashes.size === 0;
  }
}
