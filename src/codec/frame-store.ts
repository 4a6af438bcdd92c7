import { ByteReader, unwrapSequence } from '../bits/index.js';
import type { Pose, Rig } from '../pose/index.js';
import { findCodec } from './codec-registry.js';
import { type Frame, type FrameCodec, LAYERED_ID, type References } from './frame-codec.js';
import { FrameRing } from './stream/frame-ring.js';
import { createHeader, lapMask, type PacketHeader, POSE_SEQUENCE_BITS, readHeader } from './stream/packet-header.js';
import { viewPacket, writePacket } from './stream/packet-writer.js';
import { KEYFRAME, reachOf, type ReferencePlan, STEADY, WINDOW } from './stream/reference-plan.js';

/**
 * Why a packet was refused.
 * - `malformed`: it is truncated or damaged.
 * - `wrong-rig`, `wrong-version`: the two ends differ.
 * - `missing-reference`: it builds on a frame that never came, so wait or ask for a keyframe.
 * - `stale`: it is a repeat, or came after a newer one.
 * - `needs-clips`: it was sent with a `mixer`, and only a room has the clips that it builds on.
 */
export type DecodeCode = 'malformed' | 'wrong-rig' | 'wrong-version' | 'missing-reference' | 'stale' | 'needs-clips';

export interface FrameStoreOptions {
  /** Take a packet that comes after a newer one, if its references are still held. */
  readonly acceptLate?: boolean;
  /** Keep the whole window of frames, for `recode`, and not just what the sender still refers to. */
  readonly keepAll?: boolean;
}

/** How much further back frames are kept for the sake of late packets. */
const LATE_SLACK = 16;
/** This many keyframes in a row, rising but all this far behind, mean that it is we who are wrong about the sequence. */
const STRAYS_TO_BELIEVE = 3;
const STRAY_DISTANCE = 1024;

const reader = /* @__PURE__ */ new ByteReader();
const outerHeader = /* @__PURE__ */ createHeader();
const innerHeader = /* @__PURE__ */ createHeader();

/**
 * The receiving end of a stream: packets in, frames held. A decoder restores them, and a relay recodes them.
 * Its sequence numbers are whole, and do not wrap. It knows nothing of clips, so a bundle of the codec has none of their code.
 */
export class PlainFrameStore {
  /** The sequence number of the packet that was accepted last. */
  accepted = -1;
  /** The plan for which `recode` would give that very packet. Undefined when it carried a repeat. */
  acceptedPlan: ReferencePlan | undefined;
  /** How many keyframes, good or bad, have made it set up a codec. Each can cost as much as many packets. */
  setUps = 0;
  readonly #rig: Rig;
  readonly #acceptLate: boolean;
  readonly #keepAll: boolean;
  #frames: FrameRing | undefined;
  /** The newest frame that fitted its references. A keyframe alone proves nothing about its sequence number. */
  #confirmed = -1;
  #strays = 0;
  #lastStray = -1;

  constructor(rig: Rig, options: FrameStoreOptions = {}) {
    this.#rig = rig;
    this.#acceptLate = options.acceptLate ?? false;
    this.#keepAll = options.keepAll ?? false;
  }

  /** The highest sequence number held; -Infinity before the first keyframe. */
  get newest(): number {
    return this.#frames?.newest ?? -Infinity;
  }

  /** Whether `recode` works. When it does not, restore the pose and encode that. */
  get recodes(): boolean {
    return this.#frames?.codec.recodes ?? false;
  }

  /**
   * An object that stays the same for as long as frames may refer to each other. It changes on `clear`, and when a
   * keyframe brings other settings or an earlier sequence: whoever is sent recoded frames must then start again too.
   */
  get stream(): object | undefined {
    return this.#frames;
  }

  /** Takes a packet in, or returns why not and changes nothing. */
  accept(packet: Uint8Array): DecodeCode | undefined {
    const code = readHeader(reader.open(packet), outerHeader) ?? this.#acceptBody(packet, reader.offset);
    reader.open();
    return code;
  }

  /** Writes a held frame's pose into `out`. False when the frame is not held. */
  restore(sequence: number, out: Pose): boolean {
    const frame = this.#frames?.get(sequence);
    if (frame) this.#frames!.codec.restore(frame, out);
    return frame !== undefined;
  }

  /**
   * The packet for a held frame against other references, with no second quantising; undefined if any is not held.
   * It is a view, valid until any stream writes its next packet.
   */
  recode(sequence: number, plan: ReferencePlan): Uint8Array | undefined {
    const length = this.recodes ? writePacket(this.#frames!, this.#rig.hash, sequence, plan) : 0;
    return length > 0 ? viewPacket(length) : undefined;
  }

  clear(): void {
    this.#frames = undefined;
    this.accepted = this.#confirmed = -1;
  }

  protected get frames(): FrameRing | undefined {
    return this.#frames;
  }

  /** The codec that a keyframe names, or why there is none. */
  protected codecFor(id: number, setting: number): FrameCodec | DecodeCode {
    return findCodec(this.#rig, id, setting) ?? (id === LAYERED_ID ? 'needs-clips' : 'malformed');
  }

  #acceptBody(packet: Uint8Array, at: number): DecodeCode | undefined {
    if (outerHeader.repeatBytes > 0) return this.#acceptWithRepeat(packet, at);
    const frames = this.#ringFor(outerHeader);
    if (typeof frames === 'string') return frames;
    const { plan } = outerHeader;
    const sequence = sequenceOf(outerHeader, frames);
    const late = this.#refuseLate(frames, sequence);
    if (late) return late;
    const frame = readFrame(frames, packet, at, packet.length, sequence, frames.references(sequence, plan));
    if (typeof frame === 'string') return frame;
    this.#commit(frames, sequence, frame, plan);
    this.acceptedPlan = plan;
    return undefined;
  }

  /** Two frames: the keyframe before, in case it was lost, and this one against it. Both are taken, or neither. */
  #acceptWithRepeat(packet: Uint8Array, at: number): DecodeCode | undefined {
    const bodyAt = at + outerHeader.repeatBytes;
    const code = readHeader(reader.open(packet.subarray(at, bodyAt)), innerHeader);
    if (code) return code;
    const follows = unwrapSequence(outerHeader.wireSequence, POSE_SEQUENCE_BITS, innerHeader.wireSequence);
    if (innerHeader.repeatBytes > 0 || follows !== innerHeader.wireSequence + 1) {
      return 'malformed';
    }
    const frames = this.#ringFor(innerHeader);
    if (typeof frames === 'string') return frames;
    const before = sequenceOf(innerHeader, frames);
    const late = this.#refuseLate(frames, before + 1);
    if (late) return late;

    const held = frames.get(before);
    const key =
      held ??
      readFrame(frames, packet, at + reader.offset, bodyAt, before, frames.references(before, innerHeader.plan));
    if (typeof key === 'string') return key;
    const frame = readFrame(frames, packet, bodyAt, packet.length, before + 1, frames.justBefore(key));
    if (typeof frame === 'string') return frame;
    if (!held) frames.set(before, key);
    this.#commit(frames, before + 1, frame, outerHeader.plan);
    this.acceptedPlan = undefined;
    return undefined;
  }

  /** The ring that a packet belongs in: ours, or a new one that replaces ours if the packet turns out good. */
  #ringFor(header: PacketHeader): FrameRing | DecodeCode {
    const frames = this.#frames;
    if (header.plan !== KEYFRAME) return frames ?? 'missing-reference';
    if (header.rigHash !== this.#rig.hash) return 'wrong-rig';
    const sameCodec = frames?.codec.id === header.codecId && frames.codec.setting === header.setting;
    if (sameCodec && header.sequence > frames.newest - WINDOW) return frames;
    // Past here a keyframe may lie far behind the newest. That one was then most likely a keyframe with a damaged
    // sequence number, which must not shut out all the good ones after it.
    if (header.sequence <= this.#confirmed && !this.#believesStray(header.sequence)) return 'stale';
    this.setUps++;
    const codec = this.codecFor(header.codecId, header.setting);
    return typeof codec === 'string' ? codec : new FrameRing(codec);
  }

  #believesStray(sequence: number): boolean {
    if (sequence > this.#confirmed - STRAY_DISTANCE) return false;
    if (sequence !== this.#lastStray) this.#strays = sequence > this.#lastStray ? this.#strays + 1 : 1;
    this.#lastStray = sequence;
    return this.#strays >= STRAYS_TO_BELIEVE;
  }

  #refuseLate(frames: FrameRing, sequence: number): DecodeCode | undefined {
    if (sequence > frames.newest) return undefined;
    // After an outage of over half a lap, a new packet looks like a very old one, and its caller must ask for a keyframe.
    if (sequence <= frames.newest - WINDOW) return 'missing-reference';
    return this.#acceptLate && frames.mayHold(sequence) && !frames.get(sequence) ? undefined : 'stale';
  }

  #commit(frames: FrameRing, sequence: number, frame: Frame, plan: ReferencePlan): void {
    frames.set(sequence, frame);
    this.#frames = frames;
    this.accepted = sequence;
    this.#strays = 0;
    if (this.#confirmed > frames.newest) this.#confirmed = -1;
    if (plan === KEYFRAME) return;
    if (sequence > this.#confirmed) this.#confirmed = sequence;
    const slack = this.#acceptLate && plan !== STEADY ? LATE_SLACK : 0;
    if (!this.#keepAll) frames.releaseBefore(sequence - reachOf(plan) - slack);
  }
}

function sequenceOf(header: PacketHeader, frames: FrameRing): number {
  if (header.plan === KEYFRAME) return header.sequence;
  return unwrapSequence(header.wireSequence, POSE_SEQUENCE_BITS, frames.newest);
}

function readFrame(
  frames: FrameRing,
  bytes: Uint8Array,
  at: number,
  end: number,
  sequence: number,
  references: References | undefined,
): Frame | DecodeCode {
  if (!references) return 'missing-reference';
  if (end - at > frames.codec.maxBodyBytes) return 'malformed';
  const frame = frames.borrow();
  if (frames.codec.read(bytes, at, end, references.count > 0 ? lapMask(sequence) : 0, references, frame)) return frame;
  frames.recycle(frame);
  return 'malformed';
}
