// The game's client side of the network: the part to copy into a game of your own.
import { type Avatar, createPoseSync, type LocalAvatar, type PoseSync } from 'posewire';
import type { Player, SharedAsset } from 'posewire/room';
import type { ConnectedRoom } from 'posewire/transport';
import type { Object3D, Vector3 } from 'three';
import type { Chat } from './chat.js';
import { Ball } from './rules.js';
import { Skater } from './skater.js';
import { TransferBar } from './transfer-bar.js';
import { Visitor } from './visitor.js';
import type { World } from './world.js';

/** One stay in a room, through any number of reconnections. */
export class Session {
  readonly room: ConnectedRoom;
  readonly sync: PoseSync;
  readonly skater: Skater;
  readonly #world: World;
  readonly #colour: string;
  readonly #me: LocalAvatar;
  /** By object, since a respawn makes an avatar's new one before it takes the old one away. */
  readonly #visitors = new Map<Object3D, Visitor>();
  #upload: { readonly asset: SharedAsset; readonly bar: TransferBar } | undefined;

  constructor(room: ConnectedRoom, world: World, chat: Chat, colour: string) {
    this.room = room;
    this.#world = world;
    this.#colour = colour;

    this.sync = createPoseSync({
      room,
      spawn: (avatar) => {
        const visitor = new Visitor(avatar, room, world);
        this.#visitors.set(visitor.object, visitor);
        return visitor.object;
      },
      despawn: (_, object) => {
        this.#visitors.get(object)?.dispose();
        this.#visitors.delete(object);
      },
    });
    this.#me = this.sync.publish(world.character.object, { mixer: world.character.mixer, meta: { colour } });
    this.skater = new Skater(this.sync.prop('skateboard', world.board.object), this.#me, world);

    const note = (error: Error): void => chat.note(error.message);
    const dress = ({ object }: Avatar): void => void (object && this.#visitors.get(object)?.dress().catch(note));
    this.sync.on('spawn', dress);
    this.sync.on('change', dress);
    this.sync.on('error', note);
    room.on('chat', (from, text) => this.#showBubble(from, text));
    room.on('playerJoin', ({ id, name }) => id !== room.id && chat.note(`${name} is here.`));
    room.on('playerRename', ({ id, name }, oldName) => {
      if (id !== room.id) chat.note(`${oldName} is now ${name}.`);
      for (const visitor of this.#visitors.values()) visitor.showName();
    });
    room.on('playerLeave', ({ name }) => room.state === 'open' && chat.note(`${name} has left.`));
  }

  /** Where the other players stand. */
  get others(): Vector3[] {
    return [...this.#visitors.values()].filter(({ isBot }) => !isBot).map(({ object }) => object.position);
  }

  /** Call it each frame, once the character has moved. */
  update(seconds: number): void {
    this.skater.update(seconds);
    this.sync.update();
    this.#world.ball.show(this.room.world.all(Ball)[0]?.state.position);
  }

  /** Gives the relay a shirt's picture. Its hash goes in the avatar's meta, which late joiners get too. */
  async shareShirt(picture: Uint8Array): Promise<void> {
    // The next session shares it.
    if (this.room.state === 'closed') return;
    const bar = new TransferBar('Sending your shirt');
    const asset = this.room.share(picture, { onProgress: bar.onProgress });
    this.#me.setMeta({ colour: this.#colour, shirt: asset.hash });
    this.#dropUpload();
    const upload = (this.#upload = { asset, bar });
    try {
      await asset.ready;
      bar.finish(picture.length);
    } catch (cause) {
      bar.remove();
      if (upload === this.#upload) throw new Error(`Your shirt was not sent: ${(cause as Error).message}`, { cause });
    }
  }

  close(): void {
    this.#dropUpload();
    this.skater.letGo();
    this.sync.dispose();
    this.room.close();
  }

  #dropUpload(): void {
    this.#upload?.asset.release();
    this.#upload?.bar.remove();
    this.#upload = undefined;
  }

  #showBubble(from: Player | undefined, text: string): void {
    const { tags, character } = this.#world;
    if (from?.id === this.room.id) tags.say(character.object, text);
    for (const { peer, object } of this.sync.avatars.values()) if (object && peer === from?.id) tags.say(object, text);
  }
}
