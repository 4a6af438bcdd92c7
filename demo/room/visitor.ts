import type { Avatar } from 'posewire';
import type { HostedRoom } from 'posewire/room';
import type { Object3D, SkinnedMesh } from 'three';
import { Shirt } from './shirt.js';
import { TransferBar } from './transfer-bar.js';
import type { World } from './world.js';

const BOT_COLOUR = '#5d6b85';

/** Somebody else on this screen, a player or a bot. Their meta is their own word, so each part of it is checked. */
export class Visitor {
  readonly object: Object3D;
  readonly isBot: boolean;
  readonly #avatar: Avatar;
  readonly #room: HostedRoom;
  readonly #world: World;
  readonly #shirt: Shirt;
  #download: { readonly hash: string; readonly bar: TransferBar } | undefined;

  constructor(avatar: Avatar, room: HostedRoom, world: World) {
    this.#avatar = avatar;
    this.#room = room;
    this.#world = world;
    this.isBot = avatar.peer === 'host';
    this.object = world.mannequin.create();
    const { colour } = avatar.meta;
    this.#shirt = new Shirt(
      this.object,
      typeof colour === 'string' && /^#[\da-f]{6}$/.test(colour) ? colour : BOT_COLOUR,
    );
    world.stage.scene.add(this.object);
    this.showName();
  }

  showName(): void {
    if (!this.isBot) this.#world.tags.set(this.object, this.#name);
  }

  get #name(): string {
    return this.#room.players.get(this.#avatar.peer)?.name || 'Somebody';
  }

  /** Fetches and wears the shirt that their meta names, unless that is done already. Rejects in words. */
  async dress(): Promise<void> {
    const { shirt: hash } = this.#avatar.meta;
    if (typeof hash !== 'string' || hash === this.#download?.hash) return;
    const title = `${this.#name}’s shirt`;
    const bar = new TransferBar(title);
    this.#download?.bar.remove();
    const download = (this.#download = { hash, bar });
    try {
      const bytes = await this.#room.fetch(hash, { onProgress: bar.onProgress });
      if (download !== this.#download) return;
      await this.#shirt.print(bytes);
      bar.finish(bytes.length);
    } catch (cause) {
      bar.remove();
      if (download === this.#download)
        throw new Error(`${title} cannot be shown: ${(cause as Error).message}`, { cause });
    }
  }

  dispose(): void {
    this.#download?.bar.remove();
    this.#download = undefined;
    this.#shirt.dispose();
    this.#world.tags.remove(this.object);
    this.object.removeFromParent().traverse((node) => (node as SkinnedMesh).skeleton?.dispose());
  }
}
