import {
  CapsuleGeometry,
  CylinderGeometry,
  Group,
  MathUtils,
  Mesh,
  MeshLambertMaterial,
  Quaternion,
  Vector3,
} from 'three';
import { PITCH } from './rules.js';

/** How far above the ground a rider stands. */
export const DECK_METRES = 0.13;

const GRAVITY = 9.81;
const BOUNCE = 0.3;
/** Metres a second that it loses each second on the ground. */
const FRICTION = 3;
const UP = new Vector3(0, 1, 0);

/** The skateboard, as it would be with no network. Its nose is along z, and its origin is between the wheels' feet. */
export class Skateboard {
  readonly object = createModel();
  /** In world space, per second. */
  readonly velocity = new Vector3();
  readonly spin = new Vector3();

  /** Lets it fly, bounce and roll to a stop. */
  step(seconds: number): void {
    const { velocity, spin } = this;
    const { position, quaternion } = this.object;
    velocity.y -= GRAVITY * seconds;
    position.addScaledVector(velocity, seconds);
    quaternion.premultiply(new Quaternion().setFromAxisAngle(spin.clone().normalize(), spin.length() * seconds));
    if (position.y <= 0) this.#touchGround(seconds);
    quaternion.normalize();

    const leash = PITCH.roamingRadius / Math.hypot(position.x, position.z);
    if (leash >= 1) return;
    position.set(position.x * leash, position.y, position.z * leash);
    velocity.set(-BOUNCE * velocity.x, velocity.y, -BOUNCE * velocity.z);
  }

  /** It always ends up on its wheels. */
  #touchGround(seconds: number): void {
    const { velocity, spin } = this;
    const { position, quaternion } = this.object;
    const bounce = velocity.y < -3 ? -BOUNCE * velocity.y : 0;
    position.y = velocity.y = 0;
    velocity.setLength(Math.max(0, velocity.length() - FRICTION * seconds)).setY(bounce);
    spin.set(0, 0, 0);
    const nose = new Vector3(0, 0, 1).applyQuaternion(quaternion);
    const level = new Quaternion().setFromAxisAngle(UP, Math.atan2(nose.x, nose.z));
    quaternion.rotateTowards(level, MathUtils.degToRad(720) * seconds);
  }
}

function createModel(): Group {
  const deck = new CapsuleGeometry(0.14, 0.68, 6, 12).rotateX(Math.PI / 2).scale(1, 0.12, 1);
  const board = new Group().add(
    new Mesh(deck.translate(0, DECK_METRES - 0.017, 0), new MeshLambertMaterial({ color: '#ff6b3d' })),
  );
  const wheel = new CylinderGeometry(0.05, 0.05, 0.05, 12).rotateZ(Math.PI / 2);
  const rubber = new MeshLambertMaterial({ color: '#f4f6fa' });
  for (const x of [-0.11, 0.11]) {
    for (const z of [-0.28, 0.28]) board.add(new Mesh(wheel.clone().translate(x, 0.05, z), rubber));
  }
  for (const part of board.children) part.castShadow = true;
  board.name = 'Skateboard';
  board.position.set(2.4, 0, 1.6);
  board.rotation.y = 0.9;
  return board;
}
