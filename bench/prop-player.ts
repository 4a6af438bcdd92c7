import { defineRig } from 'posewire/codec';
import type { Room } from 'posewire/room';
import { propsOf, type PropTable, type SharedProp } from '../src/room/index.js';

const RIG = defineRig({ names: ['ball'], parents: [-1], rest: [0, 0, 0, 0, 0, 0, 1] });

/** One player's hand in the fate of a room's ball, for the fuzzers and the soak. */
export class PropPlayer {
  readonly #table: PropTable;
  readonly #random: () => number;
  readonly #pose = RIG.rest.slice();
  #prop: SharedProp | undefined;

  constructor(room: Room, random: () => number) {
    this.#table = propsOf(room).table;
    this.#random = random;
  }

  get ownsBall(): boolean {
    return this.#prop?.mine ?? false;
  }

  /** Plays a frame. With the chance `whim` it also claims, locks, unlocks, changes or removes the ball. */
  frame(nowMs: number, whim: number): void {
    if (!this.#prop?.form) this.#prop = this.#table.name('ball', { rig: RIG, options: {} });
    const prop = this.#prop;
    const deed = this.#random() < whim ? Math.floor(10 * this.#random()) : -1;
    this.#table.noteCapture();
    if (deed === 0) prop.remove(nowMs);
    else if (deed > 0 && !prop.mine) void prop.claim();
    else if (deed > 5) prop.setLocked(deed === 6);
    else if (deed > 0) prop.setMeta({ deed });
    if (whim > 0) this.#pose[0] = Math.sin(nowMs / 1000);
    if (prop.publication?.isDue(nowMs)) prop.publication.send(this.#pose, nowMs);
    const sample = prop.source?.avatar.sample(nowMs);
    if (sample && ![sample.amount, ...sample.from, ...sample.to].every(Number.isFinite)) {
      throw new Error("a prop's sample is not finite");
    }
  }
}
