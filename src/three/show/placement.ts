import type { Sample } from '../../room/index.js';
import type { Stage } from '../space/stage.js';
import type { Transform } from '../space/transforms.js';
import type { PoseWriter } from '../write/pose-writer.js';
import { RootMotion } from '../space/root-motion.js';

/** Where an avatar's root bones are on this screen. It outlives rigs and models, so that a swap does not jolt it. */
export class Placement {
  /** An avatar whose parent is not on this screen is `nowhere` until it has been placed once, and `held` after. */
  state: 'nowhere' | 'placed' | 'held' = 'nowhere';
  readonly #stage: Stage;
  readonly #peer: string;
  /** By the index of the root bone. */
  readonly #motions: RootMotion[] = [];

  constructor(stage: Stage, peer: string) {
    this.#stage = stage;
    this.#peer = peer;
  }

  readonly rootOf = (bone: number): Transform => this.#motions[bone]!.place;

  /** Works out the roots that `writer` needs. This poses the avatar that it rides, which may call the game. */
  update({ rig, roots }: PoseWriter, sample: Sample, nowMs: number): void {
    let isFound = true;
    for (const bone of roots) {
      const motion = (this.#motions[bone] ??= new RootMotion(bone));
      if (!motion.update(rig, sample, this.#stage, this.#peer, nowMs)) isFound = false;
    }
    if (isFound) this.state = 'placed';
    else if (this.state === 'placed') this.state = 'held';
  }
}
