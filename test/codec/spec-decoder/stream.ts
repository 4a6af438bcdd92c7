// docs/formats/pose-packets.md, "Receiving"
import type { SpecClip } from './clip.js';
import { deltaPose, readDeltaFrame } from './delta.js';
import { type Format, type Header, readHeader } from './header.js';
import { type LayeredFrame, layeredPose, readLayeredFrame } from './layered.js';
import { type PredictiveFrame, predictivePose, readPredictiveFrame } from './predictive.js';
import { demand, Refusal, type RefusalCode } from './refusal.js';
import type { SpecRig } from './rig.js';

type Frame = number[] | PredictiveFrame;

interface Stream {
  format?: Format;
  frames: Map<number, Frame>;
  newest: number;
  /** The newest frame that was decoded against references. */
  confirmed: number;
  /** No frame below this is held. */
  floor: number;
}

export type SpecResult =
  | { ok: true; sequence: number; pose: Float32Array; refinement?: number }
  | { ok: false; code: RefusalCode };

function isKnown({ codec, setting }: Format): boolean {
  return codec === 0 ? setting === 0 : codec <= 2 && setting >= 100 && setting <= 50_000;
}

function readFrame(rig: SpecRig, stream: Stream, header: Header): Frame {
  const references = header.references.map((sequence) => stream.frames.get(sequence));
  demand(references.every(Boolean), 'missing-reference');
  const { codec, setting } = stream.format!;
  if (codec === 2) return readLayeredFrame(rig, setting, header, references as LayeredFrame[]);
  return codec === 0
    ? readDeltaFrame(rig, header.body, references[0] as number[] | undefined)
    : readPredictiveFrame(rig, setting, header, references as PredictiveFrame[]);
}

function startsAgain(stream: Stream, { format, sequence }: Header): boolean {
  if (!format) return false;
  const isSameFormat = format.codec === stream.format?.codec && format.setting === stream.format.setting;
  return !isSameFormat || stream.newest - sequence >= 64;
}

/** Adds a packet's frames to `stream`, which a refusal leaves half changed. */
function take(rig: SpecRig, stream: Stream, header: Header, acceptLate: boolean, hasClips: boolean): void {
  const { sequence, inner, references } = header;
  const first = inner ?? header;
  if (startsAgain(stream, first)) {
    demand(first.sequence > stream.confirmed, 'stale');
    demand(first.format!.codec !== 2 || hasClips, 'needs-clips');
    demand(isKnown(first.format!));
    Object.assign(stream, { format: first.format, frames: new Map(), newest: -1, floor: 0 });
  }
  demand(stream.format, 'missing-reference');
  demand(stream.newest - sequence < 64, 'missing-reference');
  const fitsLate = acceptLate && sequence >= stream.floor && !stream.frames.has(sequence);
  demand(sequence > stream.newest || fitsLate, 'stale');

  if (inner && !stream.frames.has(inner.sequence)) stream.frames.set(inner.sequence, readFrame(rig, stream, inner));
  stream.frames.set(sequence, readFrame(rig, stream, header));

  stream.newest = Math.max(stream.newest, sequence);
  stream.floor = Math.max(stream.floor, stream.newest - 63);
  if (references.length > 0) {
    stream.confirmed = Math.max(stream.confirmed, sequence);
    const isSteady = references.length === 3 && header.age === 1 && header.gap === 1;
    stream.floor = Math.max(stream.floor, references.at(-1)! - (acceptLate && !isSteady ? 16 : 0));
  }
  for (const held of stream.frames.keys()) if (held < stream.floor) stream.frames.delete(held);
}

function poseOf(rig: SpecRig, { codec, setting }: Format, frame: Frame, clips?: SpecClip[]): Float32Array {
  if (codec === 2) return layeredPose(rig, setting, frame as LayeredFrame, clips!);
  return Array.isArray(frame) ? deltaPose(rig, frame) : predictivePose(rig, setting, frame);
}

/** A receiver for one sender's packets, who may have a list of `clips`. A result's sequence number is the whole one. */
export function createSpecDecoder(
  rig: SpecRig,
  { acceptLate = false, clips = undefined as SpecClip[] | undefined } = {},
) {
  let stream: Stream = { frames: new Map(), newest: -1, confirmed: -1, floor: 0 };
  let strays: number[] = [];

  /** Notes a stray keyframe, and says whether it is the third of a rising run. */
  function isThirdStray(header: Header): boolean {
    if (!startsAgain(stream, header) || stream.confirmed - header.sequence < 1024) return false;
    const last = strays.at(-1) ?? -1;
    if (header.sequence < last) strays = [];
    if (header.sequence !== last) strays.push(header.sequence);
    return strays.length >= 3;
  }

  return {
    decode(packet: Uint8Array): SpecResult {
      try {
        const next = { ...stream, frames: new Map(stream.frames) };
        const header = readHeader(packet, stream.newest);
        const first = header.inner ?? header;
        demand(!first.format || first.format.rigHash === rig.hash, 'wrong-rig');
        if (isThirdStray(first)) next.confirmed = -1;
        take(rig, next, header, acceptLate, clips !== undefined);
        const frame = next.frames.get(header.sequence)!;
        const pose = poseOf(rig, next.format!, frame, clips);
        [stream, strays] = [next, []];
        return { ok: true, sequence: header.sequence, pose, refinement: (frame as PredictiveFrame).refinement };
      } catch (error) {
        if (error instanceof Refusal) return { ok: false, code: error.code };
        throw error;
      }
    },
  };
}
