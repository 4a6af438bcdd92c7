import { Matrix4, Quaternion, Vector3 } from 'three';
import { blendPoses, BONE_LENGTH, type Pose } from '../pose/index.js';
import {
  type Parent,
  parentAt,
  type Recording,
  type Track,
  trackAt,
  TrackSampler,
  tracksById,
} from '../recording/index.js';

/** Longer chains of avatars that hold one another are taken for loops. */
const MAX_CHAIN = 8;

/** Puts into world space the poses that were recorded relative to a bone of another avatar. */
export class ParentResolver {
  readonly #tracks: ReadonlyMap<string, readonly Track[]>;
  readonly #durationMs: number;
  readonly #samplers = new Map<Track, TrackSampler>();

  constructor(recording: Recording) {
    this.#tracks = tracksById(recording);
    this.#durationMs = recording.durationMs;
  }

  /** Changes `pose`, a frame of `track`, in place. An anchor, or an avatar that was not recorded, counts as the origin. */
  toWorld(track: Track, frame: number, pose: Pose): void {
    const parent = this.#worldOf(parentAt(track, frame), track.timeMsOf(frame), MAX_CHAIN);
    if (!parent) return;
    const position = new Vector3();
    const rotation = new Quaternion();
    parent.decompose(position, rotation, new Vector3());
    track.rig.parents.forEach((above, bone) => {
      if (above >= 0) return;
      const at = BONE_LENGTH * bone;
      new Vector3().fromArray(pose, at).applyQuaternion(rotation.normalize()).add(position).toArray(pose, at);
      new Quaternion()
        .fromArray(pose, at + 3)
        .premultiply(rotation)
        .toArray(pose, at + 3);
    });
  }

  #worldOf(parent: Parent, timeMs: number, chainLeft: number): Matrix4 | undefined {
    if (!parent || !('avatar' in parent) || chainLeft === 0) return undefined;
    const track = trackAt(this.#tracks.get(parent.avatar) ?? [], timeMs, this.#durationMs);
    if (!track || parent.bone >= track.rig.boneCount) return undefined;
    if (!this.#samplers.has(track)) this.#samplers.set(track, new TrackSampler(track));
    const sampler = this.#samplers.get(track)!.seek(timeMs);
    const above = parentAt(track, sampler.fromFrame);
    const pose = sampler.from.slice();
    const { rig } = track;
    if (above === parentAt(track, sampler.toFrame)) blendPoses(rig, pose, sampler.to, sampler.amount, pose);
    const world = new Matrix4();
    for (let bone = parent.bone; bone >= 0; bone = rig.parents[bone]!) {
      const scale = rig.scales ? new Vector3().fromArray(pose, rig.scaleOffset + 3 * bone) : new Vector3(1, 1, 1);
      const at = BONE_LENGTH * bone;
      world.premultiply(
        new Matrix4().compose(new Vector3().fromArray(pose, at), new Quaternion().fromArray(pose, at + 3), scale),
      );
    }
    const outer = this.#worldOf(above, timeMs, chainLeft - 1);
    if (outer) world.premultiply(outer);
    return world.determinant() === 0 ? new Matrix4().copyPosition(world) : world;
  }
}
