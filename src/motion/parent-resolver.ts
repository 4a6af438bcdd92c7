import { Matrix4, Quaternion, Vector3 } from 'three';
import { BONE_LENGTH, type Pose, type Rig } from '../pose/index.js';
import {
  jumpsAt,
  lastAtOrBefore,
  type Parent,
  parentAt,
  type Recording,
  RecordingError,
  type Track,
  trackAt,
  TrackSampler,
  tracksById,
} from '../recording/index.js';

/** Longer chains of avatars that hold one another are taken for loops. */
const MAX_CHAIN = 8;
/**
 * A rider takes on its holder's frames, and each is worked out through the bones of both, so a small file can ask for
 * any amount of work. This is about four hours of being carried by 72 bones. A frame costs at least as much as 8.
 */
const MAX_CARRIED_BONES = 2 ** 25;
const MIN_FRAME_BONES = 8;

/** Moments, and whether each is jumped to. */
type Moments = Map<number, boolean>;

const link = /* @__PURE__ */ new Matrix4();
const place = /* @__PURE__ */ new Vector3();
const turn = /* @__PURE__ */ new Quaternion();
const size = /* @__PURE__ */ new Vector3();

/** Puts into world space the tracks that were recorded relative to a bone of another avatar. */
export class ParentResolver {
  readonly #tracks: ReadonlyMap<string, readonly Track[]>;
  readonly #durationMs: number;
  readonly #samplers = new Map<Track, TrackSampler>();
  #bonesLeft = MAX_CARRIED_BONES;

  constructor(recording: Recording) {
    this.#tracks = tracksById(recording);
    this.#durationMs = recording.durationMs;
  }

  /**
   * A track as it moved in the world. What lies still in a hand has hardly a frame of its own, so it gets one for each of
   * its holder's. An anchor, or an avatar that was not recorded, counts as the origin.
   */
  inWorld(track: Track): Track {
    if (!track.parents.some(({ parent }) => this.#holders(parent))) return track;
    const moments: Moments = new Map();
    this.#gather([track], -Infinity, Infinity, moments);
    const times = Float64Array.from(moments.keys()).sort();
    return {
      ...track,
      rate: undefined,
      frameCount: times.length,
      parents: [{ frame: 0, parent: null }],
      teleports: new Set([...times.keys()].filter((frame) => moments.get(times[frame]!))),
      timeMsOf: (frame) => times[frame]!,
      openPoses: () => {
        const sampler = new TrackSampler(track);
        return (frame, out) => {
          sampler.seek(times[frame]!).blend(out);
          const parent = this.#worldOf(parentAt(track, sampler.fromFrame), times[frame]!, MAX_CHAIN);
          if (parent) moveRoots(track.rig, out, parent);
          return out;
        };
      },
    };
  }

  #holders(parent: Parent): readonly Track[] | undefined {
    return parent && 'avatar' in parent ? this.#tracks.get(parent.avatar) : undefined;
  }

  /** Adds the frames from `fromMs` until before `toMs` of the last of a chain, and of whatever holds it meanwhile. */
  #gather(chain: readonly Track[], fromMs: number, toMs: number, moments: Moments): void {
    const track = chain.at(-1)!;
    const bones = chain.reduce((sum, { rig }) => sum + Math.ceil(rig.poseLength / BONE_LENGTH), 0);
    const { frameCount, timeMsOf } = track;
    const endMs = track.endMs < this.#durationMs ? track.endMs : Infinity;
    const first = lastAtOrBefore(frameCount, timeMsOf, fromMs);
    for (let frame = first; frame < frameCount && timeMsOf(frame) < toMs; frame++) {
      this.#bonesLeft -= Math.max(bones, MIN_FRAME_BONES);
      if (this.#bonesLeft < 0) {
        throw new RecordingError(
          'too-large',
          `carried avatars may take at most ${MAX_CARRIED_BONES} bones over all their frames, counting their holders'`,
        );
      }
      const timeMs = timeMsOf(frame);
      if (timeMs >= fromMs) moments.set(timeMs, moments.get(timeMs) || jumpsAt(track, frame));
      const holders = chain.length <= MAX_CHAIN ? this.#holders(parentAt(track, frame)) : undefined;
      if (!holders) continue;
      const sinceMs = Math.max(timeMs, fromMs);
      const untilMs = Math.min(frame + 1 < frameCount ? timeMsOf(frame + 1) : endMs, toMs);
      let at = lastAtOrBefore(holders.length, (index) => holders[index]!.startMs, sinceMs);
      for (; sinceMs < untilMs && at < holders.length && holders[at]!.startMs < untilMs; at++) {
        this.#gather([...chain, holders[at]!], sinceMs, untilMs, moments);
      }
    }
  }

  #worldOf(parent: Parent, timeMs: number, chainLeft: number): Matrix4 | undefined {
    if (!parent || !('avatar' in parent) || chainLeft === 0) return undefined;
    const track = trackAt(this.#holders(parent) ?? [], timeMs, this.#durationMs);
    if (!track || parent.bone >= track.rig.boneCount) return undefined;
    if (!this.#samplers.has(track)) this.#samplers.set(track, new TrackSampler(track));
    const sampler = this.#samplers.get(track)!.seek(timeMs);
    const { rig } = track;
    const pose = sampler.blend(new Float32Array(rig.poseLength));
    const world = new Matrix4();
    for (let bone = parent.bone; bone >= 0; bone = rig.parents[bone]!) {
      const scale = rig.scales ? size.fromArray(pose, rig.scaleOffset + 3 * bone) : size.setScalar(1);
      const at = BONE_LENGTH * bone;
      world.premultiply(link.compose(place.fromArray(pose, at), turn.fromArray(pose, at + 3), scale));
    }
    const outer = this.#worldOf(parentAt(track, sampler.fromFrame), timeMs, chainLeft - 1);
    if (outer) world.premultiply(outer);
    return world.determinant() === 0 ? new Matrix4().copyPosition(world) : world;
  }
}

/** Takes a pose's root bones out of a parent's space, which has that parent's place and rotation but not its scale. */
function moveRoots({ parents }: Rig, pose: Pose, parent: Matrix4): void {
  const position = new Vector3();
  const rotation = new Quaternion();
  parent.decompose(position, rotation, new Vector3());
  parents.forEach((above, bone) => {
    if (above >= 0) return;
    const at = BONE_LENGTH * bone;
    new Vector3().fromArray(pose, at).applyQuaternion(rotation.normalize()).add(position).toArray(pose, at);
    new Quaternion()
      .fromArray(pose, at + 3)
      .premultiply(rotation)
      .toArray(pose, at + 3);
  });
}
