import { type AnimationAction, AnimationClip, AnimationMixer, MathUtils, type Object3D, Vector3 } from 'three';
import { PITCH } from './rules.js';

/** What the player asks of their character. */
export interface Intent {
  /** Where to go, in world space, up to 1 long. */
  readonly direction: Vector3;
  readonly run: boolean;
  readonly jump: boolean;
}

/** In metres a second. */
const SPEED = { walk: 1.7, run: 6, jump: 5.6 };
/** How far one loop of each clip carries the feet. */
const STRIDE_METRES = { walk: 1.4, run: 4.67 };
const GRAVITY = 15;
const ROAMING_METRES = 2 * PITCH.radius;

/** The player's own avatar. It knows nothing of the network: posewire sends whatever it does to the bones. */
export class Character {
  readonly object: Object3D;
  readonly mixer: AnimationMixer;
  readonly #actions: Record<'idle' | 'walk' | 'run' | 'air', AnimationAction>;
  readonly #velocity = new Vector3();
  #strides = 0;
  #airborne = 0;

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
    const velocity = this.#velocity;
    const speed = run ? SPEED.run : SPEED.walk;
    const grip = position.y > 0 ? 2 : 9;
    velocity.x = MathUtils.damp(velocity.x, direction.x * speed, grip, seconds);
    velocity.z = MathUtils.damp(velocity.z, direction.z * speed, grip, seconds);
    if (jump && position.y === 0) velocity.y = SPEED.jump;

    position.addScaledVector(velocity, seconds);
    position.y = Math.max(0, position.y - (GRAVITY / 2) * seconds ** 2);
    velocity.y = position.y > 0 ? velocity.y - GRAVITY * seconds : 0;
    for (const other of others) this.#stepAside(other);
    const leash = Math.min(1, ROAMING_METRES / Math.hypot(position.x, position.z));
    position.x *= leash;
    position.z *= leash;

    if (direction.lengthSq() > 0) {
      const turn = Math.atan2(direction.x, direction.z) - rotation.y;
      rotation.y += MathUtils.damp(0, Math.atan2(Math.sin(turn), Math.cos(turn)), 12, seconds);
    }
    this.#animate(seconds);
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
    const speed = Math.hypot(this.#velocity.x, this.#velocity.z);
    const moving = MathUtils.smoothstep(speed, 0.05, 0.9);
    const running = MathUtils.smoothstep(speed, SPEED.walk, 0.8 * SPEED.run);
    this.#airborne = MathUtils.damp(this.#airborne, this.object.position.y > 0 ? 1 : 0, 14, seconds);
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
