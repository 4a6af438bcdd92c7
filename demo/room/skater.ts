// How the players share one skateboard. The server has no code for it: whoever owns the prop moves it.
import type { LocalAvatar, Prop } from 'posewire';
import { Vector3 } from 'three';
import type { World } from './world.js';

/** What the player can do with the board now. An action that is missing cannot be done. */
export interface Choices {
  readonly grab?: 'Pick up' | 'Take' | 'Throw';
  readonly ride?: 'Ride' | 'Step off';
}

const REACH_METRES = 1.8;
/** In metres a second, and radians a second about the board's length. */
const THROW = { forward: 4, up: 4.5, flip: 7 };

/** This player's use of the board. It can be taken out of their hand, but not from under their feet. */
export class Skater {
  readonly prop: Prop;
  readonly #me: LocalAvatar;
  readonly #world: World;
  #use: 'none' | 'carrying' | 'riding' = 'none';

  constructor(prop: Prop, me: LocalAvatar, world: World) {
    this.prop = prop;
    this.#me = me;
    this.#world = world;
  }

  get choices(): Choices {
    const { prop } = this;
    if (this.#use === 'riding') return { ride: 'Step off' };
    if (this.#use === 'carrying') return { grab: 'Throw', ride: 'Ride' };
    const metres = prop.object.position.distanceTo(this.#world.character.object.position);
    if (prop.owner === undefined || prop.locked || metres > REACH_METRES) return {};
    return prop.meta.carried ? { grab: 'Take' } : { grab: 'Pick up', ride: 'Ride' };
  }

  /** Call it each frame, after the character has moved and before `sync.update`. */
  update(seconds: number): void {
    const { prop } = this;
    const { board, character, intent } = this.#world;
    // Somebody has taken it, or their claim has beaten ours.
    if (!prop.mine) this.letGo();
    const { grab, ride } = this.choices;
    if (intent.grab && grab) {
      if (grab === 'Throw') this.#throw();
      else if (this.#claim()) this.#carry();
    } else if (intent.ride && ride) {
      if (ride === 'Step off') this.letGo();
      else if (this.#claim()) this.#ride();
    }

    if (!prop.mine) {
      // So that it flies on, should it become ours in mid-air.
      board.velocity.copy(prop.velocity);
      board.spin.copy(prop.angularVelocity);
      return;
    }
    if (this.#use === 'none') board.step(seconds);
    if (this.#use === 'riding') character.placeUnderfoot(board.object);
    // Meta outlasts an owner, so this also clears the word of one who left with the board in their hand.
    const carried = this.#use === 'carrying';
    if (carried !== Boolean(prop.meta.carried)) prop.setMeta({ carried });
  }

  /** Leaves the board where it is, at the player's own speed. */
  letGo(): void {
    if (this.#use === 'none') return;
    const { board, character, stage } = this.#world;
    this.#use = 'none';
    stage.scene.attach(board.object);
    board.velocity.copy(character.velocity);
    board.spin.set(0, 0, 0);
    character.isRiding = false;
    this.#me.setParent(undefined);
    if (this.prop.mine) this.prop.unlock();
  }

  /** A claim takes effect at once, so there is nothing to wait for. `update` notices if it is lost after all. */
  #claim(): boolean {
    if (!this.prop.mine) void this.prop.claim();
    return this.prop.mine;
  }

  #carry(): void {
    this.#use = 'carrying';
    this.#world.character.placeInHand(this.prop.object);
  }

  #ride(): void {
    this.letGo();
    this.#use = 'riding';
    this.prop.lock();
    this.#world.character.isRiding = true;
    this.#me.setParent(this.prop.object);
  }

  #throw(): void {
    const { board, character } = this.#world;
    const ahead = character.object.getWorldDirection(new Vector3());
    this.letGo();
    board.velocity.addScaledVector(ahead, THROW.forward).y += THROW.up;
    board.spin.copy(ahead).multiplyScalar(THROW.flip);
  }
}
