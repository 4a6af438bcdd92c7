import { ByteReader, ByteWriter, varintLength } from '../bits/index.js';

// A part is four varints (the payload's id, its length, the stride, the part's index) and then the payload's bytes
// from index * stride, up to the next part's. Each part so says all that a joiner needs, whichever comes first.

const countParts = (totalBytes: number, strideBytes: number): number =>
  Math.max(1, Math.ceil(totalBytes / strideBytes));

/** Holding a part costs memory beyond its bytes, so a large payload may not come in tiny parts. */
const maxParts = (totalBytes: number): number => 1024 + totalBytes / 256;

/** Cuts a payload into parts, each made only when it is asked for. It keeps `payload`, which must not change. */
export class Splitter {
  readonly count: number;
  /** How many bytes of the payload each part but the last carries. */
  readonly strideBytes: number;
  readonly #id: number;
  readonly #payload: Uint8Array;

  /** `id` is a whole number that tells this payload from the sender's others. `maxPartBytes` counts the header. */
  constructor(id: number, payload: Uint8Array, maxPartBytes: number) {
    this.#id = id;
    this.#payload = payload;
    this.strideBytes = maxPartBytes - varintLength(id) - 2 * varintLength(payload.length) - varintLength(maxPartBytes);
    this.count = countParts(payload.length, this.strideBytes);
    if (this.strideBytes < 1 || this.count > maxParts(payload.length)) {
      throw new RangeError(`maxPartBytes of ${maxPartBytes} is too small for a payload of ${payload.length} bytes`);
    }
  }

  /** Appends part `index`, from 0 to `count - 1`, to `writer`. */
  write(index: number, writer: ByteWriter): ByteWriter {
    const start = index * this.strideBytes;
    writer.varint(this.#id).varint(this.#payload.length).varint(this.strideBytes).varint(index);
    return writer.bytes(this.#payload.subarray(start, start + this.strideBytes));
  }
}

/** All the parts of `payload`, each of at most `maxPartBytes`. */
export function splitPayload(id: number, payload: Uint8Array, maxPartBytes: number): Uint8Array[] {
  const splitter = new Splitter(id, payload, maxPartBytes);
  const writer = new ByteWriter();
  return Array.from({ length: splitter.count }, (_, index) => splitter.write(index, writer).take());
}

/** What came of a part. `payload` is there once the last missing part is, and is the caller's to keep. */
export type JoinResult =
  | {
      readonly ok: true;
      readonly id: number;
      readonly receivedBytes: number;
      readonly totalBytes: number;
      readonly payload: Uint8Array | undefined;
    }
  | { readonly ok: false; readonly code: 'malformed' | 'too-large' };

interface Unfinished {
  readonly totalBytes: number;
  readonly strideBytes: number;
  readonly pieces: Map<number, Uint8Array>;
  receivedBytes: number;
}

/**
 * Joins one sender's parts, in any order and however often repeated. Memory follows what has arrived, not what a part
 * claims. A finished payload is forgotten, so one that is sent again is joined again.
 */
export class Joiner {
  readonly #maxBytes: number;
  readonly #maxPayloads: number;
  readonly #unfinished = new Map<number, Unfinished>();
  #claimedBytes = 0;

  /** Holds `maxPayloads` unfinished payloads, of `maxBytes` together. The oldest make way for a new one. */
  constructor(maxBytes: number, maxPayloads = 4) {
    this.#maxBytes = maxBytes;
    this.#maxPayloads = maxPayloads;
  }

  /** `part` is not kept. A refused part changes nothing. */
  add(part: Uint8Array): JoinResult {
    const reader = new ByteReader(part);
    const id = reader.varint();
    const totalBytes = reader.varint();
    const strideBytes = reader.varint();
    const index = reader.varint();
    const count = countParts(totalBytes, strideBytes);
    const fits = index < count && reader.remaining === Math.min(strideBytes, totalBytes - index * strideBytes);
    if (reader.failed || !fits || count > maxParts(totalBytes)) return { ok: false, code: 'malformed' };
    if (totalBytes > this.#maxBytes) return { ok: false, code: 'too-large' };

    let held = this.#unfinished.get(id);
    if (held?.totalBytes !== totalBytes || held.strideBytes !== strideBytes) {
      held = this.#begin(id, totalBytes, strideBytes);
    }
    if (!held.pieces.has(index)) {
      held.receivedBytes += reader.remaining;
      held.pieces.set(index, new Uint8Array(reader.bytes(reader.remaining)));
    }
    let payload: Uint8Array | undefined;
    if (held.pieces.size === count) {
      payload = new Uint8Array(totalBytes);
      for (const [at, piece] of held.pieces) payload.set(piece, at * strideBytes);
      this.drop(id);
    }
    return { ok: true, id, receivedBytes: held.receivedBytes, totalBytes, payload };
  }

  /** Forgets an unfinished payload. */
  drop(id: number): void {
    this.#claimedBytes -= this.#unfinished.get(id)?.totalBytes ?? 0;
    this.#unfinished.delete(id);
  }

  #begin(id: number, totalBytes: number, strideBytes: number): Unfinished {
    this.drop(id);
    for (const oldest of this.#unfinished.keys()) {
      if (this.#unfinished.size < this.#maxPayloads && this.#claimedBytes + totalBytes <= this.#maxBytes) break;
      this.drop(oldest);
    }
    const held: Unfinished = { totalBytes, strideBytes, pieces: new Map(), receivedBytes: 0 };
    this.#unfinished.set(id, held);
    this.#claimedBytes += totalBytes;
    return held;
  }
}
