import { type AnimationMixer, Matrix4, type Object3D } from 'three';
import type { Mix } from '../../clip/index.js';
import type { Pose, Rig } from '../../pose/index.js';
import { MixerSource } from '../mixer/mixer-source.js';
import { RoomSpace } from '../space/room-space.js';
import { Stage } from '../space/stage.js';
import { PoseReader } from './pose-reader.js';

/** Reads an object and its mixer as `publish` does, for tools that have no room and no frame to keep short. */
export function createMixerReader(
  object: Object3D,
  mixer: AnimationMixer,
  options: { readonly maxError: number; readonly scales: boolean },
): { readonly rig: Rig; read(): { pose: Pose; mix: Mix } } {
  const reader = new PoseReader(object, new Stage(new RoomSpace(undefined, 1)), options);
  const source = new MixerSource(mixer, () => {});
  const toParent = new Matrix4();
  const subject = { rig: reader.rig, maxError: options.maxError, read: () => reader.readForClip(toParent) };
  return {
    rig: reader.rig,
    read() {
      // Baking has a budget for each moment. NaN equals no moment, so each call gets a new budget.
      while (source.update(subject, NaN));
      reader.read(toParent);
      return { pose: reader.pose, mix: source.read() };
    },
  };
}
