import type { Pose, Rig } from '../../pose/index.js';
import type { Frame, FrameCodec, References } from '../frame-codec.js';
import { Forecast } from './forecast.js';
import { readFrame } from './frame-reader.js';
import { createLattice, type Lattice, restorePose } from './lattice.js';
import { type Model, trainedModel } from './model.js';
import { RangeReader } from './range-reader.js';
import { writeSymbols } from './range-writer.js';
import { listSymbols } from './symbols.js';

export const PREDICTIVE_ID = 1;

/** A keyframe carries `maxError` in whole micrometres, rounded down. */
export function settingFor(maxErrorMetres: number): number {
  return Math.floor(maxErrorMetres * 1e6 + 1e-6);
}

export function isPredictiveSetting(micrometres: number): boolean {
  return micrometres >= 100 && micrometres <= 50_000;
}

const reader = /* @__PURE__ */ new RangeReader();
let symbols = /* @__PURE__ */ new Int32Array(0);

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
  readonly #model: Model;

  constructor(rig: Rig, micrometres: number, model: Model = trainedModel()) {
    this.setting = micrometres;
    this.lattice = createLattice(rig, micrometres / 1e6);
    this.frameLength = this.lattice.refinementAt + 1;
    // At worst a triple is a flag of 12 bits and three residuals of 15 + 31: under 19 bytes.
    this.maxBodyBytes = 19 * (this.lattice.refinementAt / 3) + 8;
    this.restFrame = new Int32Array(this.frameLength);
    this.forecast = new Forecast(this.lattice, model, this.restFrame);
    this.#model = model;
  }

  write(frame: Frame, references: References, out: Uint8Array, at: number): number {
    if (symbols.length < 3 * this.frameLength + 10) symbols = new Int32Array(3 * this.frameLength + 10);
    const length = listSymbols(this.lattice, this.forecast, frame, references, symbols);
    return writeSymbols(this.#model, symbols, length, out, at);
  }

  read(bytes: Uint8Array, at: number, end: number, mask: number, references: References, out: Frame): boolean {
    reader.open(bytes, at, end, mask);
    const valid = readFrame(reader, this.#model, this.lattice, this.forecast, references, out);
    return reader.close() && valid;
  }

  restore(frame: Frame, out: Pose): void {
    restorePose(this.lattice, frame, out);
  }
}
