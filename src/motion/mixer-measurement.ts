import { AnimationMixer, Group } from 'three';
import type { Clip } from '../clip/index.js';
import { createMixEncoder, type EncoderOptions, packetSequence, resolveEncoderOptions } from '../codec/index.js';
import { createMixerReader } from '../three/index.js';
import type { Motion, MotionClip } from './motion.js';

/** What a clip costs when a game plays it and passes its mixer to `publish`. */
export interface MixerMeasurement {
  /** The clip itself, which travels once. */
  readonly clipBytes: number;
  /** The mean packet after that, while the avatar walks and steers. */
  readonly bytesPerUpdate: number;
}

/** How long a clip is measured for: one loop of it, within these bounds. */
const [LEAST_SECONDS, MOST_SECONDS] = [3, 10];
const METRES_PER_SECOND = 1.4;

/**
 * Plays a clip on its motion's scene as a game would, and leaves the scene as it was. Undefined when the clip is past a
 * limit or moves nothing that a clip can hold, and with the `delta` codec.
 */
export function measureWithMixer(
  { scene }: Motion,
  { animation, rig: { scales } }: MotionClip,
  options: EncoderOptions & { readonly rate: number },
): MixerMeasurement | undefined {
  const { codec, maxError } = resolveEncoderOptions(options);
  if (codec === 'delta') return undefined;
  const player = new Group().add(scene);
  const mixer = new AnimationMixer(scene);
  mixer.clipAction(animation).play();
  try {
    const { rig, read } = createMixerReader(player, mixer, { maxError, scales });
    const encoder = createMixEncoder(rig, options);
    const clips: Clip[] = [];
    const indexOf = (clip: Clip): number => (clips.includes(clip) ? clips.indexOf(clip) : clips.push(clip) - 1);
    const { rate } = options;
    const frames = Math.ceil(rate * Math.max(LEAST_SECONDS, Math.min(animation.duration, MOST_SECONDS)));
    let bytes = 0;
    for (let frame = 0; frame < frames; frame++) {
      player.rotateY(Math.sin(frame / rate) / rate).translateZ(METRES_PER_SECOND / rate);
      mixer.update(1 / rate);
      const { pose, mix } = read();
      encoder.setMix(mix, (1000 * frame) / rate, indexOf);
      if (clips.length === 0) return undefined;
      const packet = encoder.encode(pose);
      encoder.acknowledge(packetSequence(packet));
      bytes += packet.length;
    }
    return { clipBytes: clips.reduce((sum, clip) => sum + clip.bytes.length, 0), bytesPerUpdate: bytes / frames };
  } catch (error) {
    // The plugin counts meshes and groups as bones, so it may refuse a scene whose skeleton alone is within its limits.
    if (error instanceof RangeError) return undefined;
    throw error;
  } finally {
    mixer.stopAllAction();
    player.remove(scene);
  }
}
