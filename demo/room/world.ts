import { MathUtils, Vector3 } from 'three';
import { query } from '../common/dom.js';
import type { Mannequin } from '../common/mannequin.js';
import { createStage, type Stage } from '../common/stage.js';
import { Character, type Intent } from './character.js';
import { Input } from './input.js';
import { NameTags } from './name-tags.js';
import { BallModel, createPitch } from './pitch.js';
import { Shirt } from './shirt.js';
import { Skateboard } from './skateboard.js';

const ORBIT_RADIANS_PER_SECOND = 2;
const EYE_METRES = 1.4;

/** Where the player stands, and the bearings of their face and of the camera behind them, in radians. */
export interface Place {
  readonly x: number;
  readonly z: number;
  readonly facing: number;
  readonly azimuth: number;
}

/** In line with the ball and the far goal. */
function pickStart(): Place {
  const azimuth = MathUtils.randFloatSpread(0.48);
  const { x, z } = new Vector3().setFromCylindricalCoords(MathUtils.randFloat(3, 6), azimuth, 0);
  return { x, z, facing: azimuth + Math.PI, azimuth };
}

/** The game as it would be with no network: a pitch, a skateboard, a character and a camera. It outlasts every connection. */
export class World {
  readonly mannequin: Mannequin;
  readonly stage: Stage = createStage(query('#stage'), {
    label:
      'The game. W, A, S and D move, Shift runs, Space jumps, F picks up or throws the skateboard, R rides it, and Enter opens the chat.',
    orbitKeys: false,
    shadowMetres: 14,
  });
  readonly tags = new NameTags(query('#tags'));
  readonly ball = new BallModel();
  readonly board = new Skateboard();
  readonly character: Character;
  readonly shirt: Shirt;
  readonly #input = new Input(this.stage.renderer.domElement);
  readonly #centre = new Vector3();
  /** What the player asked for in this frame. */
  intent: Intent = this.#input.take(0);

  constructor(mannequin: Mannequin, colour: string, { x, z, facing, azimuth } = pickStart()) {
    this.mannequin = mannequin;
    const avatar = mannequin.create();
    this.character = new Character(avatar, mannequin.animations);
    this.shirt = new Shirt(avatar, colour);

    const { scene, camera, controls } = this.stage;
    avatar.position.set(x, 0, z);
    avatar.rotation.y = facing;
    camera.fov = 46;
    camera.position.setFromCylindricalCoords(5.8, azimuth, 3.1).add(controls.target);
    Object.assign(controls, { minDistance: 2, maxDistance: 24, maxPolarAngle: 0.49 * Math.PI });
    scene.add(createPitch(), this.ball.object, this.board.object, avatar);
  }

  get place(): Place {
    const { position, rotation } = this.character.object;
    return { x: position.x, z: position.z, facing: rotation.y, azimuth: this.stage.controls.getAzimuthalAngle() };
  }

  /** Moves the character as the player asks, around those who stand at `others`. */
  advance(seconds: number, others: Iterable<Vector3>): void {
    const { controls } = this.stage;
    controls.rotateLeft(this.#input.orbit * ORBIT_RADIANS_PER_SECOND * seconds);
    this.intent = this.#input.take(controls.getAzimuthalAngle());
    this.character.update(seconds, this.intent, others);
  }

  draw(): void {
    this.stage.follow(this.#centre.copy(this.character.object.position).setY(EYE_METRES));
    this.stage.render();
    this.tags.place(this.stage.camera);
  }
}
