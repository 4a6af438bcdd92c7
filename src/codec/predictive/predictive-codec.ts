import type { Pose, Rig } from '../../pose/index.js';
import type { Frame, FrameCodec, References } from '../frame-codec.js';
import { Forecast } from './forecast.js';
import { readFrame } from './frame-reader.js';
import { writeFrame } from './frame-writer.js';
import { createLattice, type Lattice, restorePose } from './lattice.js';
import { RangeReader } from './range-reader.js';
import { RangeWriter } from './range-writer.js';
import { TRAINED } from './trained-tables.js';

export const PREDICTIVE_ID = 1;

/** A keyframe carries `maxError` in whole micrometres, rounded down. */
export function settingFor(maxErrorMetres: number): number {
  return Math.floor(maxErrorMetres * 1e6 + 1e-6);
}

export function isPredictiveSetting(micrometres: number): boolean {
  return micrometres >= 100 && micrometres <= 50_000;
}

const reader = /* @__PURE__ */ new RangeReader();
const writer = /* @__PURE__ */ new RangeWriter();

/** Frames on a lattice, range-coded as residuals from a guess that the references give. */
export class PredictiveCodec implements FrameCodec {
  readonly id = PREDICTIVE_ID;
  readonly depth = 3;
  readonly recodes = true;
  readonly setting: number;
  readonly frameLength: number;
  readonly maxBodyBytes: number;
  readonly lattice: Lattice;
  /** All zeros: the rest pose. */
  readonly restFrame: Frame;
  readonly forecast: Forecast;

  /** Only training passes other `weights`. */
  constructor(rig: Rig, micrometres: number, weights: readonly number[] = TRAINED.weights) {
    this.setting = micrometres;
    this.lattice = createLattice(rig, micrometres / 1e6);
    this.frameLength = this.lattice.refinementAt + 1;
    // At worst a triple is a flag of 12 bits and three residuals of 15 + 31: under 19 bytes.
    this.maxBodyBytes = 19 * (this.lattice.refinementAt / 3) + 12;
    this.restFrame = new Int32Array(this.frameLength);
    this.forecast = new Forecast(this.lattice, weights, this.restFrame);
  }

  write(frame: Frame, references: References, out: Uint8Array, at: number): number {
    writer.begin();
    writeFrame(writer, this.lattice, this.forecast, references, frame);
    return writer.finish(out, at);
  }

  read(bytes: Uint8Array, at: number, end: number, mask: number, references: References, out: Frame): boolean {
    reader.begin(bytes, at, end, mask);
    return readFrame(reader, this.lattice, this.forecast, references, out) && reader.finish();
  }

  restore(frame: Frame, out: Pose): void {
    restorePose(this.lattice, frame, out);
  }
}
