import { createDecoder, createEncoder, type EncoderOptions } from '../codec/index.js';
import { checkRig, createErrorMeter } from '../pose/index.js';
import type { PoseClip } from '../recording/index.js';

/** What a clip costs to send, and how far from it the receiver's poses are. */
export interface ClipMeasurement {
  /** How many poses were sent. */
  readonly frames: number;
  /** The size of one pose as plain float32 numbers. */
  readonly rawBytes: number;
  /** The mean size of a packet, keyframes and headers included. */
  readonly bytesPerUpdate: number;
  /** `bytesPerUpdate` divided by `rawBytes`. */
  readonly shareOfRaw: number;
  /** What the packets take at the clip's rate. */
  readonly bytesPerSecond: number;
  /** The error in millimetres, over every bone of every frame, in world space. */
  readonly errorMm: { readonly mean: number; readonly p99: number; readonly max: number };
}

type Clip = Omit<PoseClip, 'name'>;

interface Trial {
  readonly frames: number;
  readonly seconds: number;
  readonly rawBytes: number;
  readonly bytes: number;
  readonly errorsMetres: Float32Array;
}

/** Sends every frame of a clip through an encoder and a decoder, on a link that loses nothing and acknowledges at once. */
export function measureClip(clip: Clip, options: EncoderOptions = {}): ClipMeasurement {
  return new ClipMeter(options).add(clip);
}

/** Measures clips one by one, and all of them together. */
export class ClipMeter {
  readonly #options: EncoderOptions;
  readonly #trials: Trial[] = [];

  constructor(options: EncoderOptions) {
    this.#options = options;
  }

  add(clip: Clip, onProgress?: (share: number) => void): ClipMeasurement {
    const trial = runTrial(clip, this.#options, onProgress);
    this.#trials.push(trial);
    return summarise([trial]);
  }

  total(): ClipMeasurement {
    return summarise(this.#trials);
  }
}

function runTrial(clip: Clip, options: EncoderOptions, onProgress: ((share: number) => void) | undefined): Trial {
  const rig = checkRig(clip?.rig);
  const { frames, rate } = clip;
  if (!frames?.length) throw new RangeError('clip.frames must hold at least one pose');
  const encoder = createEncoder(rig, options);
  const decoder = createDecoder(rig);
  const meter = createErrorMeter(rig);
  const shown = new Float32Array(rig.poseLength);
  const errorsMetres = new Float32Array(frames.length * rig.boneCount);
  let bytes = 0;
  frames.forEach((pose, frame) => {
    const packet = encoder.encode(pose);
    const result = decoder.decode(packet, shown);
    if (!result.ok) throw new Error(`frame ${frame} did not decode: ${result.code}`);
    if (options.delivery === 'acked') encoder.acknowledge(result.sequence);
    bytes += packet.length;
    meter.measure(pose, shown);
    errorsMetres.set(meter.boneErrors, frame * rig.boneCount);
    onProgress?.(frame / frames.length);
  });
  const { length } = frames;
  return { frames: length, seconds: length / rate, rawBytes: length * shown.byteLength, bytes, errorsMetres };
}

function summarise(trials: readonly Trial[]): ClipMeasurement {
  const sum = (pick: (trial: Trial) => number): number => trials.reduce((total, trial) => total + pick(trial), 0);
  const errors = new Float32Array(sum(({ errorsMetres }) => errorsMetres.length));
  let filled = 0;
  for (const { errorsMetres } of trials) {
    errors.set(errorsMetres, filled);
    filled += errorsMetres.length;
  }
  errors.sort();
  const frames = sum((trial) => trial.frames);
  const bytes = sum((trial) => trial.bytes);
  const rawBytes = sum((trial) => trial.rawBytes);
  return {
    frames,
    rawBytes: rawBytes / frames,
    bytesPerUpdate: bytes / frames,
    shareOfRaw: bytes / rawBytes,
    bytesPerSecond: bytes / sum(({ seconds }) => seconds),
    errorMm: {
      mean: (1000 * errors.reduce((total, error) => total + error, 0)) / errors.length,
      p99: 1000 * errors[Math.ceil(0.99 * errors.length) - 1]!,
      max: 1000 * errors.at(-1)!,
    },
  };
}
