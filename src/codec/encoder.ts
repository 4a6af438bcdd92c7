import { unwrapSequence, wrapSequence } from '../bits/index.js';
import { checkPose, checkPoseLength, checkRig, type Pose, type Rig } from '../pose/index.js';
import { findCodec } from './codec-registry.js';
import { DELTA_ID } from './delta/delta-codec.js';
import { DeltaQuantizer } from './delta/delta-quantizer.js';
import { type EncoderOptions, resolveEncoderOptions } from './encoder-options.js';
import type { FrameCodec, Quantizer } from './frame-codec.js';
import { PREDICTIVE_ID, type PredictiveCodec, settingFor } from './predictive/predictive-codec.js';
import { PredictiveQuantizer } from './predictive/predictive-quantizer.js';
import { FrameRing } from './stream/frame-ring.js';
import { POSE_SEQUENCE_BITS } from './stream/packet-header.js';
import { copyPacket, maxPacketBytes, writePacket } from './stream/packet-writer.js';
import { KEYFRAME, planOf, type ReferencePlan } from './stream/reference-plan.js';
import { ReferencePlanner } from './stream/reference-planner.js';

/** The sending end of one avatar's stream. */
export interface Encoder {
  /** No packet is longer than this, whatever the pose. */
  readonly maxPacketBytes: number;
  /** The next packet, header included, yours to keep. A pose that cannot be coded throws and changes nothing. */
  encode(pose: Pose): Uint8Array<ArrayBuffer>;
  /** As `encode`, but undefined when the pose is as good as the last one and no keyframe has been requested. */
  encodeIfChanged(pose: Pose): Uint8Array<ArrayBuffer> | undefined;
  /** Writes the last encoded pose into `out`, exactly as receivers rebuild it; the rest pose before the first. */
  restore(out: Pose): void;
  /** With `acked` delivery: the receiver decoded this sequence number. Unknown ones are ignored. */
  acknowledge(sequence: number): void;
  /** Makes the next packet a keyframe, for a receiver that is new or lost. */
  requestKeyframe(): void;
}

/** Creates an encoder. Every decoder of its packets needs the same rig. */
export function createEncoder(rig: Rig, options: EncoderOptions = {}): Encoder {
  checkRig(rig);
  const resolved = resolveEncoderOptions(options);
  if (resolved.codec === 'delta') {
    return new StreamEncoder(rig, findCodec(rig, DELTA_ID, 0)!, new DeltaQuantizer(rig, resolved.grid), resolved);
  }
  const codec = findCodec(rig, PREDICTIVE_ID, settingFor(resolved.maxError)) as PredictiveCodec;
  return new StreamEncoder(rig, codec, new PredictiveQuantizer(codec), resolved);
}

/** The stream logic of a sender, whatever its codec. */
export class StreamEncoder implements Encoder {
  readonly [Symbol.toStringTag] = 'Encoder';
  readonly maxPacketBytes: number;
  readonly #rig: Rig;
  /** The rig's hash as a signed integer, which is passed on without being boxed. */
  readonly #hash: number;
  readonly #quantizer: Quantizer;
  readonly #frames: FrameRing;
  readonly #planner: ReferencePlanner;
  readonly #lossy: boolean;
  #next = 0;
  #lastKeyframe = 0;
  /** With `lossy` delivery: the keyframe just sent, as the next packet will carry it again. */
  #repeat: Uint8Array | undefined;

  constructor(rig: Rig, codec: FrameCodec, quantizer: Quantizer, options: Required<EncoderOptions>) {
    const { delivery, keyframeInterval } = options;
    this.#rig = rig;
    this.#hash = rig.hash | 0;
    this.#quantizer = quantizer;
    this.#frames = new FrameRing(codec);
    this.#planner = new ReferencePlanner(delivery, codec.depth, keyframeInterval);
    this.#lossy = delivery === 'lossy';
    this.maxPacketBytes = maxPacketBytes(codec, this.#lossy);
  }

  encode(pose: Pose): Uint8Array<ArrayBuffer> {
    return this.#encode(pose, true)!;
  }

  encodeIfChanged(pose: Pose): Uint8Array<ArrayBuffer> | undefined {
    return this.#encode(pose, this.#planner.keyframeRequested);
  }

  restore(out: Pose): void {
    checkPoseLength(this.#rig, out, 'out');
    const frame = this.#frames.get(this.#next - 1);
    if (frame) this.#frames.codec.restore(frame, out);
    else out.set(this.#rig.rest);
  }

  acknowledge(sequence: number): void {
    if (sequence !== wrapSequence(sequence, POSE_SEQUENCE_BITS)) return;
    this.#planner.acknowledge(unwrapSequence(sequence, POSE_SEQUENCE_BITS, this.#next));
  }

  requestKeyframe(): void {
    this.#planner.requestKeyframe();
  }

  #encode(given: Pose, evenIfUnchanged: boolean): Uint8Array<ArrayBuffer> | undefined {
    const frames = this.#frames;
    const pose = this.#asPose(given);
    const sequence = this.#next;
    const plan = this.#planner.plan(sequence);
    const frame = frames.borrow();
    const changed = this.#quantizer.quantize(pose, frames.get(sequence - 1), frames.references(sequence, plan)!, frame);
    if (!changed && !evenIfUnchanged) {
      frames.recycle(frame);
      return undefined;
    }

    frames.set(sequence, frame);
    this.#quantizer.keep?.(frame);
    const packet = this.#write(sequence, plan, plan === KEYFRAME ? undefined : this.#repeat)!;
    this.#repeat = this.#lossy && plan === KEYFRAME ? this.#secondCopy(sequence, packet) : undefined;
    this.#planner.commit(sequence, plan);
    frames.releaseBefore(this.#planner.floor);
    this.#next++;
    return packet;
  }

  #asPose(given: Pose): Pose {
    checkPoseLength(this.#rig, given, 'pose');
    if (given instanceof Float32Array) return given;
    checkPose(this.#rig, given, 'pose');
    return Float32Array.from(given);
  }

  #write(sequence: number, plan: ReferencePlan, repeated?: Uint8Array): Uint8Array<ArrayBuffer> | undefined {
    const length = writePacket(this.#frames, this.#hash, sequence, plan, repeated);
    return length > 0 ? copyPacket(length) : undefined;
  }

  /** A routine keyframe's second copy can lean on the keyframe before. One that was requested has to stand alone. */
  #secondCopy(sequence: number, keyframe: Uint8Array): Uint8Array {
    const age = sequence - this.#lastKeyframe;
    this.#lastKeyframe = sequence;
    const mayLean = this.#frames.codec.recodes && !this.#planner.keyframeRequested;
    const leaning = mayLean ? this.#write(sequence, planOf(1, age, 0)) : undefined;
    return leaning && leaning.length < keyframe.length ? leaning : keyframe.slice();
  }
}
