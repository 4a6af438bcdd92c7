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
  readonly #out = new ByteWriter(2048);
  #sink: BundleSink | undefined;
  #maxBytes = 0;
  #nowMs = 0;
  #receipts: Receipt[] | undefined;

  begin(sink: BundleSink, nowMs: number): void {
    this.#sink = sink;
    this.#maxBytes = sink.bundleBytes;
    this.#nowMs = nowMs;
    this.#out.length = this.count = 0;
    this.#receipts = undefined;
  }

  add(entry: Uint8Array, receipt?: Receipt): void {
    const out = this.#out;
    if (out.length + entry.length > this.#maxBytes) this.flush();
    if (out.length === 0) {
      const wireTime = wrapTime(this.#nowMs);
      out.u16(wireTime).u8(wireTime >> 16);
    }
    out.bytes(entry);
    if (receipt !== undefined) (this.#receipts ??= []).push(receipt);
  }

  /** Sends what is left, and lets go of the sink. */
  end(): void {
    this.flush();
    this.#sink = undefined;
  }

  /** Sends the bundle that is being filled. */
  flush(): void {
    if (this.#out.length <= HEADER_BYTES) return;
    this.#sink!.sendBundle(this.#out.view(), this.#nowMs, this.#receipts);
    this.#out.length = 0;
    this.#receipts = undefined;
    this.count++;
  }
}
