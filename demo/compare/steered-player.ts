// A character as a game has one: a mixer blends its clips, and other code then turns its head or takes its body over.
import { AnimationClip, AnimationMixer, MathUtils, type Object3D, Quaternion } from 'three';
import { LIMP_BONES, LimpBody } from './limp-body.js';
import type { Performer } from './puppet.js';
import { type Gait, GAITS, type Steering } from './steering.js';

const METRES_PER_SECOND: Record<Gait, number> = { idle: 0, walk: 1.05, run: 7 };
const FADE_SECONDS = 0.3;
const RADIANS_PER_SECOND = 2;
/** How far a ragdoll is lifted, and how far it is shaken. */
const [LIFT_METRES, SHAKE_METRES] = [0.15, 0.12];
/** More than any delay that the page's networks cause. */
const HISTORY_STEPS = 900;

/** All that decides the pose at one moment, as numbers that can be blended. */
interface Moment {
  readonly seconds: number;
  /** x, z and heading. */
  readonly place: readonly number[];
  /** Of each gait, then of the turning head, then of the ragdoll. */
  readonly weights: readonly number[];
  readonly limpTurns: readonly number[];
}

const turn = new Quaternion();
const blend = (from: readonly number[], to: readonly number[], share: number): number[] =>
  from.map((value, at) => MathUtils.lerp(value, to[at]!, share));

function placeBody(object: Object3D, { seconds, place: [x, z, heading], weights }: Omit<Moment, 'limpTurns'>): void {
  const shake = (speed: number): number => weights.at(-1)! * SHAKE_METRES * Math.sin(speed * seconds);
  object.position.set(x! + shake(2.6), weights.at(-1)! * LIFT_METRES + shake(3.4) / 2, z! + shake(3.1));
  object.rotation.y = heading!;
}

/** Follows the visitor's steering, and remembers it, so that any copy of the mannequin can be posed at a recent moment. */
export class SteeredPlayer {
  readonly #clips: AnimationClip[];
  readonly #steering: () => Steering;
  readonly #body: Object3D;
  readonly #ragdoll: LimpBody;
  readonly #history: Moment[];

  /** `body` is a mannequin that is never drawn. */
  constructor(body: Object3D, clips: AnimationClip[], steering: () => Steering) {
    this.#clips = clips;
    this.#steering = steering;
    this.#body = body;
    this.#ragdoll = new LimpBody(body);
    this.#history = [{ seconds: 0, place: [0, 0, 0], weights: [1, 0, 0, 0, 0], limpTurns: this.#ragdoll.step(0) }];
  }

  /** Plays on to `seconds`. */
  advanceTo(seconds: number): void {
    const last = this.#history.at(-1)!;
    const elapsed = seconds - last.seconds;
    if (elapsed <= 0) return;
    const { gait, steer, turnsHead, isRagdoll } = this.#steering();
    const wanted = [...GAITS.map((each) => each === gait), turnsHead, isRagdoll].map(Number);
    const most = elapsed / FADE_SECONDS;
    const weights = last.weights.map((weight, at) => MathUtils.clamp(wanted[at]!, weight - most, weight + most));
    const metres = elapsed * GAITS.reduce((sum, each, at) => sum + weights[at]! * METRES_PER_SECOND[each], 0);
    const [x = 0, z = 0, heading = 0] = last.place;
    const place = [
      x + metres * Math.sin(heading),
      z + metres * Math.cos(heading),
      heading - steer * RADIANS_PER_SECOND * elapsed,
    ];
    placeBody(this.#body, { seconds, place, weights });
    this.#history.push({ seconds, place, weights, limpTurns: this.#ragdoll.step(elapsed) });
    if (this.#history.length > HISTORY_STEPS) this.#history.shift();
  }

  /** Gives a mannequin a mixer, and the means to pose it. */
  direct(object: Object3D): Performer {
    const mixer = new AnimationMixer(object);
    const actions = GAITS.map((gait) => mixer.clipAction(AnimationClip.findByName(this.#clips, gait)!).play());
    const head = object.getObjectByName('head')!;
    const limp = LIMP_BONES.map((name) => object.getObjectByName(name)!);
    const mixed = new Map([head, ...limp].map((bone) => [bone, bone.quaternion.clone()]));
    const poseAt = (seconds: number): void => {
      const moment = this.#momentAt(seconds);
      const [look = 0, limpness = 0] = moment.weights.slice(GAITS.length);
      const total = actions.reduce((sum, _, at) => sum + moment.weights[at]!, 0);
      actions.forEach((action, at) => (action.weight = moment.weights[at]! / total));
      // A mixer writes only what has changed, so what was done after it is undone first.
      for (const [bone, rotation] of mixed) bone.quaternion.copy(rotation);
      mixer.setTime(seconds);
      for (const [bone, rotation] of mixed) rotation.copy(bone.quaternion);
      placeBody(object, moment);
      head.rotateY(look * 0.9 * Math.sin(1.5 * seconds)).rotateX(look * 0.25 * Math.sin(2.3 * seconds));
      limp.forEach((bone, at) => bone.quaternion.slerp(turn.fromArray(moment.limpTurns, 4 * at).normalize(), limpness));
    };
    return { mixer, poseAt };
  }

  /** Just after the last step, the body carries on as it was going. */
  #momentAt(seconds: number): Moment {
    const history = this.#history;
    const index = Math.max(
      history.findLastIndex((moment, at) => moment.seconds <= seconds && at < history.length - 1),
      0,
    );
    const [from, to = from] = [history[index]!, history[index + 1]];
    const share = to === from ? 0 : MathUtils.clamp((seconds - from.seconds) / (to.seconds - from.seconds), 0, 2);
    return {
      seconds,
      place: blend(from.place, to.place, share),
      weights: blend(from.weights, to.weights, Math.min(share, 1)),
      limpTurns: blend(from.limpTurns, to.limpTurns, share),
    };
  }
}
