// Many avatars' poses in one payload: the sender's time in three bytes, then for each a slot, a length and a pose.

import { ByteReader, ByteWriter, varintLength, writeVarint } from '../bits/index.js';
import { wrapTime } from '../playout/index.js';
import {
  decodePoseMessage,
  type PoseHeader,
  type PoseMessage,
  POSE_HEADER_BYTES,
  writePoseMessage,
} from '../avatar/index.js';

const HEADER_BYTES = 3;
export const COPY_STRIDE = 16;

/** One pose of a bundle. Without a pose, the slot's next packet is from another encoder. */
export interface BundleEntry {
  readonly slot: number;
  readonly bytes: number;
  readonly pose: PoseMessage | undefined;
}

/** Where bundles go. */
export interface BundleSink {
  /** The size at which a bundle is full. A single entry may be larger. */
  readonly bundleBytes: number;
  /** `bundle` is not kept. `token` is reported back once the bundle has been delivered. */
  sendBundle(bundle: Uint8Array, nowMs: number, token: unknown): void;
}

/** The entry that says that a slot's next packet is from another encoder. */
export function encodeRestart(slot: number): Uint8Array {
  return new ByteWriter(4).varint(slot).varint(0).take();
}

/** A relay makes tens of thousands of entries a second, and a buffer for each would cost more than coding them. */
const SLAB_BYTES = 4096;
let slab = /* @__PURE__ */ new Uint8Array(0);
let slabUsed = 0;

/** A pose's entry, for any number of bundles. Entries share buffers, but none is ever written over. */
export function encodeEntry(slot: number, header: PoseHeader, packet: Uint8Array): Uint8Array {
  const poseBytes = POSE_HEADER_BYTES + packet.length;
  const length = varintLength(slot) + varintLength(poseBytes) + poseBytes;
  if (slabUsed + length > slab.length) {
    slab = new Uint8Array(Math.max(SLAB_BYTES, length));
    slabUsed = 0;
  }
  writePoseMessage(slab, writeVarint(slab, writeVarint(slab, slabUsed, slot), poseBytes), header, packet);
  return slab.subarray(slabUsed, (slabUsed += length));
}

/** The sender's time, as it is on the wire. */
export const timeOfBundle = (bytes: Uint8Array): number => bytes[0]! | (bytes[1]! << 8) | (bytes[2]! << 16);

/** The poses are views. Undefined when any part is malformed. */
export function decodeBundle(bytes: Uint8Array): { wireTime: number; entries: BundleEntry[] } | undefined {
  const reader = new ByteReader(bytes);
  reader.bytes(HEADER_BYTES);
  const entries: BundleEntry[] = [];
  while (reader.remaining > 0) {
    const start = reader.offset;
    const slot = reader.varint();
    const length = reader.varint(reader.remaining - 1);
    const pose = decodePoseMessage(bytes, reader.offset, reader.offset + length);
    if (reader.failed || length > reader.remaining || (length > 0 && !pose)) return undefined;
    reader.offset += length;
    entries.push({ slot, bytes: reader.offset - start, pose });
  }
  return reader.failed ? undefined : { wireTime: timeOfBundle(bytes), entries };
}

/** Fills bundles for one sink after another. With each goes the list of the receipts of its entries. */
export class BundleWriter<Receipt> {
  /** How many bundles it has sent since `begin`. */
  count = 0;
  #bytes = new Uint8Array(2048);
  #view = new DataView(this.#bytes.buffer);
  #length = HEADER_BYTES;
  #sink: BundleSink | undefined;
  #maxBytes = 0;
  #nowMs = 0;
  #receipts: Receipt[] | undefined;

  begin(sink: BundleSink, nowMs: number): void {
    this.#sink = sink;
    this.#maxBytes = sink.bundleBytes;
    this.#nowMs = nowMs;
    this.#length = HEADER_BYTES;
    this.count = 0;
    this.#receipts = undefined;
  }

  add(entry: Uint8Array, receipt?: Receipt): void {
    const at = this.#reserve(entry.length);
    this.#bytes.set(entry, at);
    if (receipt !== undefined) (this.#receipts ??= []).push(receipt);
  }

  /**
   * Adds the entries in a part of `source`. They are short, so a loop is quicker than making a view of them. It moves whole
   * strides, so `source` must go on for `COPY_STRIDE` bytes past their end.
   */
  copy(source: DataView, start: number, length: number): void {
    let at = this.#reserve(length);
    const view = this.#view;
    for (let from = start; from < start + length; from += COPY_STRIDE, at += COPY_STRIDE) {
      view.setInt32(at, source.getInt32(from, true), true);
      view.setInt32(at + 4, source.getInt32(from + 4, true), true);
      view.setInt32(at + 8, source.getInt32(from + 8, true), true);
      view.setInt32(at + 12, source.getInt32(from + 12, true), true);
    }
  }

  /** Sends what is left, and lets go of the sink. */
  end(): void {
    this.flush();
    this.#sink = undefined;
  }

  /** Sends the bundle that is being filled. */
  flush(): void {
    if (this.#length === HEADER_BYTES) return;
    const wireTime = wrapTime(this.#nowMs);
    this.#view.setUint16(0, wireTime, true);
    this.#view.setUint8(2, wireTime >> 16);
    this.#sink!.sendBundle(this.#bytes.subarray(0, this.#length), this.#nowMs, this.#receipts);
    this.#length = HEADER_BYTES;
    this.#receipts = undefined;
    this.count++;
  }

  /** Makes room for `length` more bytes, in this bundle or else the next, and returns where they begin. */
  #reserve(length: number): number {
    if (this.#length + length > this.#maxBytes) this.flush();
    const at = this.#length;
    this.#length += length;
    if (this.#length + COPY_STRIDE > this.#bytes.length) this.#grow();
    return at;
  }

  #grow(): void {
    const larger = new Uint8Array(2 * this.#length);
    larger.set(this.#bytes);
    this.#bytes = larger;
    this.#view = new DataView(larger.buffer);
  }
}
