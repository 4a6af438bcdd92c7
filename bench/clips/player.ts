import {
  type AnimationAction,
  type AnimationClip,
  AnimationMixer,
  Euler,
  type Object3D,
  Quaternion,
  Vector3,
} from 'three';
import { clone } from 'three/addons/utils/SkeletonUtils.js';
import { createRandom } from '../../src/base/index.js';

export const FRAME_MS = 1000 / 60;

/** A model with clips named idle, walk and run. */
export interface Model {
  readonly name: string;
  readonly scene: Object3D;
  readonly animations: readonly AnimationClip[];
}

/** What a player does. Without a `gait` it picks another about every two seconds, and steers. */
export interface Script {
  readonly seed: number;
  readonly gait?: Gait;
  /** It picks only between walking and running. */
  readonly neverStops?: boolean;
  readonly turnsHead?: boolean;
  readonly isRagdoll?: boolean;
}

export const GAITS = ['idle', 'walk', 'run'] as const;
type Gait = (typeof GAITS)[number];
const METRES_PER_SECOND = { idle: 0, walk: 1.4, run: 4.5 };
const FADE_SECONDS = 0.3;
/** Metres a second, each second; and how much of the way to the wanted turn it goes in a second. */
const [ACCELERATION, STEERING] = [12, 8];
const EXTREMITIES = /(hand|foot|head)$/i;

const turn = new Quaternion();
const angles = new Euler();

/** A seeded player. It decides at 60 Hz, and can be moved on to any moment, so a second one gives the truth. */
export class Player {
  readonly object: Object3D;
  readonly mixer: AnimationMixer;
  gait: Gait = 'idle';
  timeMs = 0;
  /** In metres a second. */
  speed = 0;
  readonly #script: Script;
  readonly #random: () => number;
  readonly #actions: Record<Gait, AnimationAction>;
  readonly #head: Object3D;
  readonly #bones: { bone: Object3D; rest: Quaternion; posed: Quaternion }[];
  #frames = 0;
  #nextGaitMs = 0;
  #nextTurnMs = 0;
  #turning = 0;
  #wantedTurning = 0;

  constructor({ name, scene, animations }: Model, script: Script) {
    this.object = clone(scene);
    this.mixer = new AnimationMixer(this.object);
    this.#script = script;
    this.#random = createRandom(script.seed);
    const actionOf = (gait: Gait): AnimationAction => {
      const clip = animations.find((each) => each.name.toLowerCase() === gait);
      if (!clip) throw new Error(`${name} has no clip named ${gait}`);
      return this.mixer.clipAction(clip);
    };
    this.#actions = { idle: actionOf('idle'), walk: actionOf('walk'), run: actionOf('run') };
    this.#actions[(this.gait = script.gait ?? 'idle')].play();
    this.#head = extremitiesOf(this.object).find((bone) => /head$/i.test(bone.name))!;
    this.#bones = this.object
      .getObjectsByProperty('isBone', true)
      .filter((bone) => script.isRagdoll || (script.turnsHead && bone === this.#head))
      .map((bone) => ({ bone, rest: bone.quaternion.clone(), posed: bone.quaternion.clone() }));
  }

  advanceTo(timeMs: number): void {
    // A mixer writes only what has changed, so what was done after it is undone first.
    for (const { bone, posed } of this.#bones) bone.quaternion.copy(posed);
    while (timeMs - this.timeMs > 1e-6) {
      if (this.#frames * FRAME_MS - this.timeMs < 1e-6) this.#decide(this.#frames++ * FRAME_MS);
      const seconds = (Math.min(timeMs, this.#frames * FRAME_MS) - this.timeMs) / 1000;
      const heading = this.object.rotation.y + (this.#turning * seconds) / 2;
      this.object.position.x += Math.sin(heading) * this.speed * seconds;
      this.object.position.z += Math.cos(heading) * this.speed * seconds;
      this.object.rotation.y += this.#turning * seconds;
      this.mixer.update(seconds);
      this.timeMs += 1000 * seconds;
    }
    this.#bones.forEach(({ bone, rest, posed }, i) => {
      const wave = (size: number, hertz: number): number =>
        size * Math.sin((2 * Math.PI * hertz * timeMs) / 1000 + 1.7 * i);
      posed.copy(bone.quaternion);
      if (this.#script.isRagdoll)
        bone.quaternion
          .copy(rest)
          .multiply(turn.setFromEuler(angles.set(wave(0.3, 0.7), wave(0.1, 0.4), wave(0.2, 1.1))));
      else bone.quaternion.multiply(turn.setFromEuler(angles.set(wave(0.25, 0.37), wave(0.8, 0.23), 0)));
    });
  }

  fadeTo(gait: Gait): void {
    this.#actions[this.gait].crossFadeTo(this.#actions[gait].reset().play(), FADE_SECONDS, false);
    this.gait = gait;
  }

  #decide(timeMs: number): void {
    const random = this.#random;
    if (!this.#script.gait && timeMs >= this.#nextGaitMs) {
      const others = GAITS.filter((gait) => gait !== this.gait && !(this.#script.neverStops && gait === 'idle'));
      this.fadeTo(others[Math.floor(others.length * random())]!);
      this.#nextGaitMs = timeMs + 1000 + 2000 * random();
    }
    if (!this.#script.gait && timeMs >= this.#nextTurnMs) {
      this.#wantedTurning = random() < 0.3 ? 0 : 4 * (random() - 0.5);
      this.#nextTurnMs = timeMs + 400 + 1200 * random();
    }
    const most = (ACCELERATION * FRAME_MS) / 1000;
    this.speed += Math.max(-most, Math.min(METRES_PER_SECOND[this.gait] - this.speed, most));
    this.#turning += ((this.#wantedTurning - this.#turning) * STEERING * FRAME_MS) / 1000;
    if (this.speed === 0) this.#turning = 0;
  }
}

/** Hands, feet and head. */
export function extremitiesOf(object: Object3D): Object3D[] {
  return object.getObjectsByProperty('isBone', true).filter(({ name }) => EXTREMITIES.test(name));
}

const [here, there] = [new Vector3(), new Vector3()];

/** The worst of hands, feet and head, in metres: in the world, or with `local` relative to each one's root. */
export function createGauge(truth: Object3D, shown: Object3D, local = false): () => number {
  const [truths, showns] = [extremitiesOf(truth), extremitiesOf(shown)];
  const place = (root: Object3D, bone: Object3D, out: Vector3): Vector3 =>
    local ? root.worldToLocal(bone.getWorldPosition(out)) : bone.getWorldPosition(out);
  return () =>
    Math.max(...truths.map((bone, i) => place(truth, bone, here).distanceTo(place(shown, showns[i]!, there))));
}
