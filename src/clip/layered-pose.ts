import type { Pose, Rig } from '../pose/index.js';
import type { ClipList } from './clip.js';
import { ENTRY_LENGTH, indexOfKey, PackedMix, SPEED } from './mix.js';

/** How a bone stands to the base: on it, a step from it, or `FREE` of it and so a step from the rest pose. */
export const [ON_BASE, STEPPED, FREE] = [0, 1, 2];

/** A pose in two layers: the mix that gives a base, and the steps from that base. `evaluatePose` makes it whole. */
export class LayeredPose {
  /** The steps, laid on the rest pose. For a free bone, such as a root, and with an empty mix, that is the pose itself. */
  readonly pose: Pose;
  /** Per bone: `ON_BASE`, `STEPPED` or `FREE`. */
  readonly states: Uint8Array;
  readonly mix = new PackedMix();

  constructor(rig: Rig) {
    this.pose = rig.rest.slice();
    this.states = new Uint8Array(rig.boneCount).fill(FREE);
  }

  /** How many clips play in it. With none it is a plain pose. */
  get count(): number {
    return this.mix.count;
  }

  /** Whether it moves as it runs on. */
  get runsOn(): boolean {
    const { count, pace, entries } = this.mix;
    for (let i = 0; i < count && pace !== 0; i++) if (entries[ENTRY_LENGTH * i + SPEED] !== 0) return true;
    return false;
  }

  /** The index, in the avatar's list, of the clip that an entry plays. */
  clipAt(entry: number): number {
    return indexOfKey(this.mix.entries[ENTRY_LENGTH * entry]!);
  }

  /** Whether it needs a clip that is not in `clips`. */
  lacks(clips: ClipList): boolean {
    for (let entry = 0; entry < this.count; entry++) if (!clips[this.clipAt(entry)]) return true;
    return false;
  }

  /** Makes it the plain pose that `pose` holds. */
  clearMix(): void {
    if (this.mix.count > 0) this.states.fill(FREE);
    this.mix.count = 0;
  }

  copy(other: LayeredPose): void {
    this.pose.set(other.pose);
    this.states.set(other.states);
    this.mix.copy(other.mix);
  }
}
