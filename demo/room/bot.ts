import type { Pose } from 'posewire/codec';
import type { PoseClip } from 'posewire/recording';
import type { RelayRoom } from 'posewire/relay';
import { blendPoses, type Publication } from 'posewire/room';
import { PITCH } from './rules.js';

/** Looping clips of one rig, whose first bone carries the travel. */
export interface Gaits {
  readonly walk: PoseClip;
  readonly run: PoseClip;
}

const METRES_PER_SECOND = { walk: 1.05, run: 7 };
const LANES = 6;
const LANE_METRES = 0.9;
/** Steps of this angle never land near an earlier one, so any number of bots is spread evenly. */
const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));

/** An avatar that the server animates, with no three.js. It laps the pitch. */
export class Bot {
  readonly #index: number;
  readonly #gait: keyof Gaits;
  readonly #clip: PoseClip;
  readonly #pose: Pose;
  readonly #publication: Publication;

  constructor(room: RelayRoom, gaits: Gaits, index: number) {
    this.#index = index;
    this.#gait = index % 3 === 2 ? 'run' : 'walk';
    this.#clip = gaits[this.#gait];
    this.#pose = new Float32Array(this.#clip.rig.poseLength);
    this.#publication = room.publish(this.#clip.rig, { meta: { name: `Bot ${index + 1}` } });
  }

  animate(timeMs: number): void {
    if (!this.#publication.isDue(timeMs)) return;
    const { rig, rate, frames } = this.#clip;
    // All in one lane keep one pace, so that nobody walks through anybody.
    const lane = this.#index % LANES;
    const seconds = (timeMs / 1000) * (this.#gait === 'run' ? 0.75 : 1 + 0.08 * lane);
    const frame = seconds * rate + 7 * this.#index;
    const at = (offset: number): Pose => frames[(Math.floor(frame) + offset) % frames.length]!;
    blendPoses(rig, at(0), at(1), frame % 1, this.#pose);

    const radius = PITCH.radius + 1.8 + LANE_METRES * lane;
    const way = lane % 2 === 0 ? 1 : -1;
    const angle = GOLDEN_ANGLE * this.#index + (way * METRES_PER_SECOND[this.#gait] * seconds) / radius;
    const halfTurn = (angle + (way * Math.PI) / 2) / 2;
    this.#pose.set([radius * Math.sin(angle), 0, radius * Math.cos(angle)]);
    this.#pose.set([0, Math.sin(halfTurn), 0, Math.cos(halfTurn)], 3);
    this.#publication.send(this.#pose, timeMs);
  }

  remove(): void {
    this.#publication.unpublish();
  }
}
