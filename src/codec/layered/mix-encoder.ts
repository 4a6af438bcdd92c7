import type { Clip, Mix } from '../../clip/index.js';
import { checkPoseLength, checkRig, type Pose, type Rig } from '../../pose/index.js';
import { type EncoderOptions, resolveEncoderOptions } from '../encoder-options.js';
import { type Encoder, StreamEncoder } from '../encoder.js';
import { settingFor } from '../predictive/predictive-codec.js';
import { findLayeredCodec, type LayeredCodec } from './layered-codec.js';
import { LayeredQuantizer } from './layered-quantizer.js';

/**
 * An encoder that codes poses against the clips that gave them. `encodeIfChanged` gives undefined while the clips only
 * run on. `encode` then gives a frame that receivers may run on, and it must be sent unless the last one was such.
 */
export interface MixEncoder extends Encoder {
  /** Whether the last encoded frame moves as it runs on. */
  readonly runsOn: boolean;
  /**
   * Says what plays in the next pose. `indexOf` gives a clip's place in the avatar's list, which must never change, or
   * -1 while receivers cannot have it.
   */
  setMix(mix: Mix, timeMs: number, indexOf: (clip: Clip) => number): void;
  /** Says that the game has stopped posing: until the next `setMix`, frames do not run on. */
  halt(): void;
}

/** Creates an encoder whose packets only a `FrameStore` takes. */
export function createMixEncoder(rig: Rig, options: EncoderOptions = {}): MixEncoder {
  const resolved = resolveEncoderOptions(options);
  if (resolved.codec === 'delta') throw new RangeError("clips need the 'predictive' codec, got codec 'delta'");
  const codec = findLayeredCodec(checkRig(rig), settingFor(resolved.maxError))!;
  return new LayeredEncoder(codec, new LayeredQuantizer(codec), resolved);
}

class LayeredEncoder extends StreamEncoder implements MixEncoder {
  readonly #rig: Rig;
  readonly #quantizer: LayeredQuantizer;

  constructor(codec: LayeredCodec, quantizer: LayeredQuantizer, options: Required<EncoderOptions>) {
    super(codec.lattice.rig, codec, quantizer, options);
    this.#rig = codec.lattice.rig;
    this.#quantizer = quantizer;
  }

  get runsOn(): boolean {
    return this.#quantizer.sent.runsOn;
  }

  setMix(mix: Mix, timeMs: number, indexOf: (clip: Clip) => number): void {
    this.#quantizer.setMix(mix, timeMs, indexOf);
  }

  halt(): void {
    this.#quantizer.halt();
  }

  override restore(out: Pose): void {
    checkPoseLength(this.#rig, out, 'out');
    this.#quantizer.evaluate(this.#quantizer.sent, 0, out);
  }
}
