import { PITCH } from './rules.js';

/** A point or a velocity. */
export interface Vector {
  x: number;
  y: number;
  z: number;
}

const { radius, goalHalfWidth, ballRadius, playerRadius } = PITCH;
const GRAVITY = 9.81;
const BOUNCE = 0.6;
/** The share of its speed that a rolling ball keeps after a second. */
const ROLL = 0.55;
const PLAYER_HEIGHT = 1.8;
const SWEEP_PARTS = 16;
const KICK = { least: 1.5, most: 11, gain: 1.5 };

/** The ball, as the server moves it. */
export class BallPhysics {
  readonly position: Vector = { x: 0, y: ballRadius, z: 0 };
  readonly #velocity: Vector = { x: 0, y: 0, z: 0 };

  /** Drops it on the centre spot. */
  reset(): void {
    Object.assign(this.position, { x: 0, y: 3, z: 0 });
    Object.assign(this.#velocity, { x: 0, y: 0, z: 0 });
  }

  /** Knocks it away from a player whose feet touched it on their way `from` one place `to` the next. Says if they did. */
  sweep(from: Vector, to: Vector, metresPerSecond: number): boolean {
    // After a stall, one step can pass right through the ball.
    for (let part = 1; part <= SWEEP_PARTS; part++) {
      const between = (axis: keyof Vector): number => from[axis] + ((to[axis] - from[axis]) * part) / SWEEP_PARTS;
      if (this.#touch({ x: between('x'), y: between('y'), z: between('z') }, metresPerSecond)) return true;
    }
    return false;
  }

  #touch(feet: Vector, metresPerSecond: number): boolean {
    const { position } = this;
    const [dx, dz] = [position.x - feet.x, position.z - feet.z];
    const distance = Math.hypot(dx, dz);
    const isLevel = feet.y < position.y + ballRadius && position.y - ballRadius < feet.y + PLAYER_HEIGHT;
    if (distance >= ballRadius + playerRadius || !isLevel) return false;

    const [awayX, awayZ] = distance > 0 ? [dx / distance, dz / distance] : [1, 0];
    const speed = Math.min(KICK.most, Math.max(KICK.least, KICK.gain * metresPerSecond));
    const missing = speed - (this.#velocity.x * awayX + this.#velocity.z * awayZ);
    if (missing <= 0) return false;
    this.#velocity.x += missing * awayX;
    this.#velocity.z += missing * awayZ;
    this.#velocity.y = Math.max(this.#velocity.y, 0.4 * (speed - 3));
    return true;
  }

  /** Moves it on, and names the goal that it has entered, if any. */
  step(seconds: number): 'blue' | 'amber' | undefined {
    const { position } = this;
    const velocity = this.#velocity;
    velocity.x *= ROLL ** seconds;
    velocity.z *= ROLL ** seconds;
    velocity.y -= GRAVITY * seconds;
    for (const axis of ['x', 'y', 'z'] as const) position[axis] += velocity[axis] * seconds;
    if (position.y < ballRadius) {
      position.y = ballRadius;
      velocity.y = velocity.y < -1.5 ? -BOUNCE * velocity.y : 0;
    }

    const out = Math.hypot(position.x, position.z);
    if (Math.abs(position.x) < goalHalfWidth) {
      if (out > radius) return position.z < 0 ? 'blue' : 'amber';
    } else if (out > radius - ballRadius) {
      this.#rebound(position.x / out, position.z / out);
    }
    return undefined;
  }

  #rebound(outX: number, outZ: number): void {
    this.position.x = outX * (radius - ballRadius);
    this.position.z = outZ * (radius - ballRadius);
    const outward = Math.max(0, this.#velocity.x * outX + this.#velocity.z * outZ);
    this.#velocity.x -= (1 + BOUNCE) * outward * outX;
    this.#velocity.z -= (1 + BOUNCE) * outward * outZ;
  }
}
