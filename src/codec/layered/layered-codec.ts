import { FREE, type LayeredPose, ON_BASE, STEPPED } from '../../clip/index.js';
import { BONE_LENGTH, type Pose, type Rig } from '../../pose/index.js';
import { shareCodec } from '../codec-registry.js';
import { type Frame, type FrameCodec, LAYERED_ID, type References } from '../frame-codec.js';
import { Forecast } from '../predictive/forecast.js';
import type { Part } from '../predictive/frame-layout.js';
import { readFrame } from '../predictive/frame-reader.js';
import { writeFrame } from '../predictive/frame-writer.js';
import { gridsAt, type Lattice, restoreBone, restoreExtras, restorePose } from '../predictive/lattice.js';
import { isPredictiveSetting } from '../predictive/predictive-codec.js';
import { RangeReader } from '../predictive/range-reader.js';
import { RangeWriter } from '../predictive/range-writer.js';
import { TRAINED } from '../predictive/trained-tables.js';
import { keyframeCodec } from '../stream/packet-header.js';
import { createLayeredLattice } from './layered-lattice.js';
import { codeMix } from './mix-coder.js';
import { followsBase, type FrameMix, haveSameFollowers, mixLength, unpackMix } from './mix-layout.js';
import { codeRoot } from './root-coder.js';
import { readingFrom, writingTo } from './symbol-coder.js';

/** The most that a mix and a root take: 12 entries of 40 bytes, 1,024 flags of half a byte, and 9 more numbers. */
const MAX_MIX_BYTES = 1200;
/** The chance, in 4,096ths, that a part is unchanged: after it was, after it was not, and with nothing to go by. */
const [QUIET, BUSY, UNKNOWN] = [4000, 256, 2048];

const reader = /* @__PURE__ */ new RangeReader();
const writer = /* @__PURE__ */ new RangeWriter();
const reading = /* @__PURE__ */ readingFrom(reader);
const writing = /* @__PURE__ */ writingTo(writer);

/** Whether a keyframe starts a stream that is coded against clips. */
export function needsClips(keyframe: Uint8Array): boolean {
  return keyframeCodec(keyframe) === LAYERED_ID;
}

/** The shared codec for a rig and the setting in a keyframe, or undefined when there is no such setting. */
export function findLayeredCodec(rig: Rig, setting: number): LayeredCodec | undefined {
  if (!isPredictiveSetting(setting)) return undefined;
  return shareCodec(rig, LAYERED_ID, setting, () => new LayeredCodec(rig, setting)) as LayeredCodec;
}

/** A mix, and then the predictive codec's frame, whose steps are from the mix's base. It never needs the clips. */
export class LayeredCodec implements FrameCodec {
  readonly id = LAYERED_ID;
  readonly depth = 3;
  readonly recodes = true;
  readonly setting: number;
  readonly frameLength: number;
  readonly maxBodyBytes: number;
  readonly lattice: Lattice;
  /** All zeros: the rest pose, and the empty mix. */
  readonly restFrame: Frame;
  readonly #forecast: Forecast;
  readonly #parts: (Part & { sameChance: number })[];
  readonly #layout: Lattice;
  readonly #mix: FrameMix;
  readonly #mixes: { last: FrameMix; before: FrameMix; age: number; gap: number };
  readonly #references: References;
  /** Room for references whose bones have had to be moved onto the frame's footing. */
  readonly #copies: Frame[] = [];

  constructor(rig: Rig, micrometres: number) {
    const lattice = (this.lattice = createLayeredLattice(rig, micrometres / 1e6));
    this.setting = micrometres;
    this.frameLength = lattice.refinementAt + 1 + mixLength(rig.boneCount);
    this.maxBodyBytes = 19 * (lattice.refinementAt / 3) + 12 + MAX_MIX_BYTES;
    const rest = (this.restFrame = new Int32Array(this.frameLength));
    this.#forecast = new Forecast(lattice, TRAINED.weights, rest);
    const afterRoot = lattice.parts.map(({ kind, from, to, sameChance }, i) => ({
      kind,
      from: from + (i < 2 ? 3 : 0),
      to,
      sameChance,
    }));
    this.#parts = afterRoot.filter(({ from, to }) => from < to);
    this.#layout = { ...lattice, parts: this.#parts };
    this.#mix = this.createMix();
    this.#mixes = { last: this.createMix(), before: this.createMix(), age: 0, gap: 0 };
    this.#references = { count: 0, age: 0, gap: 0, frames: [rest, rest, rest] };
  }

  createMix(): FrameMix {
    return new Int32Array(mixLength(this.lattice.rig.boneCount));
  }

  /** Copies a frame's mix into `out`. */
  mixOf(frame: Frame, out: FrameMix): FrameMix {
    for (let i = 0, at = this.lattice.refinementAt + 1; i < out.length; i++) out[i] = frame[at + i]!;
    return out;
  }

  write(frame: Frame, references: References, out: Uint8Array, at: number): number {
    writer.begin();
    this.#codeMix(writing, references, this.mixOf(frame, this.#mix));
    writeFrame(writer, this.#layout, this.#forecast, this.#prepare(references), frame);
    codeRoot(writing, this.lattice, references, frame);
    return writer.finish(out, at);
  }

  read(bytes: Uint8Array, at: number, end: number, mask: number, references: References, out: Frame): boolean {
    reader.begin(bytes, at, end, mask);
    if (!this.#codeMix(reading, references, this.#mix.fill(0))) return false;
    if (!readFrame(reader, this.#layout, this.#forecast, this.#prepare(references), out)) return false;
    out.set(this.#mix, this.lattice.refinementAt + 1);
    codeRoot(reading, this.lattice, references, out);
    return reader.finish();
  }

  /** Writes the steps, laid on the rest pose. */
  restore(frame: Frame, out: Pose): void {
    restorePose(this.lattice, frame, out);
  }

  restoreLayers(frame: Frame, { pose, states, mix: packed }: LayeredPose): void {
    const { lattice } = this;
    const { rig, movesAt } = lattice;
    const mix = this.mixOf(frame, this.#mix);
    const grids = gridsAt(lattice, frame[lattice.refinementAt]!);
    unpackMix(mix, packed);
    for (let bone = 0, turn = 0, move = movesAt; bone < rig.boneCount; bone++, turn += 3, move += 3) {
      const steps =
        frame[turn]! | frame[turn + 1]! | frame[turn + 2]! | frame[move]! | frame[move + 1]! | frame[move + 2]!;
      const state = rig.parents[bone]! < 0 || !followsBase(mix, bone) ? FREE : steps === 0 ? ON_BASE : STEPPED;
      // A bone that was on the base when this pose was last used still has its rest values.
      if ((state | states[bone]!) !== ON_BASE) restoreBone(grids[bone]!, frame, turn, move, pose, BONE_LENGTH * bone);
      states[bone] = state;
    }
    restoreExtras(lattice, frame, pose);
  }

  /**
   * Steps from the base say nothing about steps from the rest pose. So for each bone that follows the base in only one
   * of two mixes, this gives `frame` the values that `standIn` has.
   */
  replaceChangedBones(frame: Frame, own: FrameMix, other: FrameMix, standIn: Frame): void {
    const { rig, movesAt } = this.lattice;
    for (let bone = 0; bone < rig.boneCount; bone++) {
      if (rig.parents[bone]! < 0 || followsBase(own, bone) === followsBase(other, bone)) continue;
      for (let at = 3 * bone; at < 3 * bone + 3; at++) {
        frame[at] = standIn[at]!;
        frame[movesAt + at] = standIn[movesAt + at]!;
      }
    }
  }

  #codeMix(coder: typeof reading, { count, age, gap, frames }: References, mix: FrameMix): boolean {
    const mixes = this.#mixes;
    this.mixOf(count > 0 ? frames[0] : this.restFrame, mixes.last);
    this.mixOf(count > 1 ? frames[1] : this.restFrame, mixes.before);
    mixes.age = age;
    mixes.gap = gap;
    return codeMix(coder, this.lattice.rig.boneCount, mixes, mix);
  }

  /** The references as the steps are coded against them. It also sets the chance that each part has changed. */
  #prepare(given: References): References {
    const references = this.#references;
    const { frames } = references;
    references.count = given.count;
    references.age = given.age;
    references.gap = given.gap;
    for (let i = 0; i < given.count; i++) {
      const mix = this.mixOf((frames[i] = given.frames[i]!), this.#mixes.last);
      if (haveSameFollowers(mix, this.#mix)) continue;
      (frames[i] = this.#copies[i] ??= new Int32Array(this.frameLength)).set(given.frames[i]!);
      this.replaceChangedBones(frames[i]!, mix, this.#mix, i > 0 ? frames[i - 1]! : this.restFrame);
    }
    const older = given.count > 1 ? frames[1] : this.restFrame;
    for (const part of this.#parts) {
      let at = part.from;
      while (given.count > 0 && at < part.to && frames[0][at] === older[at]) at++;
      part.sameChance = given.count === 0 ? UNKNOWN : at === part.to ? QUIET : BUSY;
    }
    return references;
  }
}
