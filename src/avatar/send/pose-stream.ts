import {
  createEncoder,
  createMixEncoder,
  type Delivery,
  type Encoder,
  type EncoderOptions,
  isKeyframe,
  type MixEncoder,
} from '../../codec/index.js';
import type { Pose, Rig } from '../../pose/index.js';
import type { PoseMessage } from '../messages.js';

/** One rig's run of poses through one encoder. */
export class PoseStream {
  readonly rig: Rig;
  readonly delivery: Delivery;
  readonly encoder: Encoder;
  /** The same encoder, if it codes against clips. */
  readonly mixEncoder: MixEncoder | undefined;
  /** The game's last pose, for heartbeats. */
  readonly pose: Pose;
  #sinceKeyframe = 0;
  #last: PoseMessage | undefined;

  constructor(rig: Rig, options: EncoderOptions & { readonly delivery: Delivery }, hasClips: boolean) {
    this.rig = rig;
    this.delivery = options.delivery;
    this.mixEncoder = hasClips ? createMixEncoder(rig, options) : undefined;
    this.encoder = this.mixEncoder ?? createEncoder(rig, options);
    this.pose = new Float32Array(rig.poseLength);
  }

  /**
   * Notes a message that is being sent, and gives the one before if that is worth sending twice. The pose after a
   * keyframe holds the keyframe's only copy, so losing both would spoil every pose up to the next keyframe.
   */
  noteSent(message: PoseMessage): PoseMessage | undefined {
    const last = this.#last;
    this.#last = message;
    this.#sinceKeyframe = isKeyframe(message.packet) ? 0 : this.#sinceKeyframe + 1;
    return this.#sinceKeyframe === 2 ? last : undefined;
  }
}
