import { type AnimationAction, AnimationClip, AnimationMixer, MathUtils, type Object3D, Vector3 } from 'three';
import { PITCH } from './rules.js';
import { DECK_METRES } from './skateboard.js';

/** What the player asks of their character. */
export interface Intent {
  /** Where to go, in world space, up to 1 long. */
  readonly direction: Vector3;
  readonly run: boolean;
  readonly jump: boolean;
  /** Pick the skateboard up, or throw it. */
  readonly grab: boolean;
  /** Step on the skateboard, or off it. */
  readonly ride: boolean;
}

/** In metres a second. */
const SPEED = { walk: 1.7, run: 6, ride: 9, jump: 5.6 };
/** How far one loop of each clip carries the feet. */
const STRIDE_METRES = { walk: 1.4, run: 4.67 };
const GRAVITY = 15;
/** A rider stands sideways, by this many radians. */
const STANCE = 1.2;

/** The player's own avatar. It knows nothing of the network: posewire sends whatever it does to the bones. */
export class Character {
  readonly object: Object3D;
  readonly mixer: AnimationMixer;
  readonly velocity = new Vector3();
  /** On the skateboard it glides, and its legs are still. */
  isRiding = false;
  readonly #actions: Record<'idle' | 'walk' | 'run' | 'air', AnimationAction>;
  #strides = 0;
  #airborne = 0;
  /** How far it is turned from the way that it heads. */
  #stance = 0;

  constructor(object: Object3D, clips: AnimationClip[]) {
    this.object = object;
    this.mixer = new AnimationMixer(object);
    const play = (name: string): AnimationAction =>
      this.mixer.clipAction(AnimationClip.findByName(clips, name)!).play();
    this.#actions = { idle: play('idle'), walk: play('walk'), run: play('run'), air: play('jump-loop') };
  }

  /** `others` are the places of the players not to walk through. */
  update(seconds: number, { direction, run, jump }: Intent, others: Iterable<Vector3>): void {
    const { position, rotation } = this.object;
    const { velocity, isRiding } = this;
    const floor = this.#floor;
    const speed = SPEED[isRiding ? 'ride' : run ? 'run' : 'walk'];
    const grip = isRiding ? 1.2 : position.y > floor ? 2 : 9;
    velocity.x = MathUtils.damp(velocity.x, direction.x * speed, grip, seconds);
    velocity.z = MathUtils.damp(velocity.z, direction.z * speed, grip, seconds);
    if (jump && position.y === floor) velocity.y = SPEED.jump;

    position.addScaledVector(velocity, seconds);
    position.y = Math.max(floor, position.y - (GRAVITY / 2) * seconds ** 2);
    velocity.y = position.y > floor ? velocity.y - GRAVITY * seconds : 0;
    for (const other of others) this.#stepAside(other);
    const leash = Math.min(1, PITCH.roamingRadius / Math.hypot(position.x, position.z));
    position.x *= leash;
    position.z *= leash;

    let heading = rotation.y + this.#stance;
    if (direction.lengthSq() > 0) {
      const { x, z } = isRiding ? velocity : direction;
      const turn = Math.atan2(x, z) - heading;
      heading += MathUtils.damp(0, Math.atan2(Math.sin(turn), Math.cos(turn)), 12, seconds);
    }
    this.#stance = MathUtils.damp(this.#stance, isRiding ? STANCE : 0, 12, seconds);
    rotation.y = heading - this.#stance;
    this.#animate(seconds);
  }

  /** Hangs the skateboard from its right hand, by one edge. */
  placeInHand(board: Object3D): void {
    this.object.getObjectByName('rightHand')!.add(board);
    board.position.set(-0.1, 0.2, 0);
    board.rotation.set(0, 0, -Math.PI / 2);
  }

  /** Puts the skateboard under its feet, pointing the way that it heads. */
  placeUnderfoot(board: Object3D): void {
    const { position, rotation } = this.object;
    board.position.copy(position).setY(Math.max(0, position.y - DECK_METRES));
    board.rotation.set(0, rotation.y + this.#stance, 0);
  }

  get #floor(): number {
    return this.isRiding ? DECK_METRES : 0;
  }

  #stepAside(other: Vector3): void {
    const { position } = this.object;
    const [dx, dz] = [position.x - other.x, position.z - other.z];
    const overlap = 2 * PITCH.playerRadius - Math.hypot(dx, dz);
    if (overlap <= 0 || Math.abs(position.y - other.y) > 0.9) return;
    const away = Math.atan2(dx, dz);
    position.x += overlap * Math.sin(away);
    position.z += overlap * Math.cos(away);
  }

  /** Blends the clips by speed, and turns both gaits by the ground covered, so that the feet do not slide. */
  #animate(seconds: number): void {
    const { idle, walk, run, air } = this.#actions;
    const speed = this.isRiding ? 0 : Math.hypot(this.velocity.x, this.velocity.z);
    const moving = MathUtils.smoothstep(speed, 0.05, 0.9);
    const running = MathUtils.smoothstep(speed, SPEED.walk, 0.8 * SPEED.run);
    this.#airborne = MathUtils.damp(this.#airborne, this.object.position.y > this.#floor ? 1 : 0, 14, seconds);
    const grounded = 1 - this.#airborne;
    idle.weight = grounded * (1 - moving);
    walk.weight = grounded * moving * (1 - running);
    run.weight = grounded * moving * running;
    air.weight = this.#airborne;

    this.#strides += (speed * seconds) / MathUtils.lerp(STRIDE_METRES.walk, STRIDE_METRES.run, running);
    for (const gait of [walk, run]) {
      gait.paused = true;
      gait.time = (this.#strides % 1) * gait.getClip().duration;
    }
    this.mixer.update(seconds);
  }
}
