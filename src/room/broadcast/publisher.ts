import type { Rig } from '../../pose/index.js';
import { encodeDescription, encodeFrame } from '../avatar-messages.js';
import { type Carriage, PublishedAvatar } from '../published-avatar.js';
import type { Publication, PublishOptions } from '../room.js';
import type { Outbox } from './outbox.js';
import { EVERY_SLOT, type Message } from './packet-format.js';
import { nameOfAvatar } from './peer-table.js';
import type { RigSender } from './rig-sender.js';

/** The goodbye for one slot, or every one. */
export function goodbye(slot: number): Message {
  return { kind: 'leave', slot, body: new Uint8Array(0) };
}

/** This room's own avatars, by slot. */
export class Publisher {
  readonly #carriage: Carriage;
  readonly #peerId: number;
  readonly #maxAvatars: number;
  readonly #avatars = new Map<number, PublishedAvatar>();
  /** The rig that each avatar was last described with. */
  readonly #describedRigs = new WeakMap<PublishedAvatar, Rig>();
  readonly #rigSender: RigSender;
  #lastSlot = 0;
  #refreshAll = false;

  constructor(carriage: Carriage, peerId: number, maxAvatars: number, rigSender: RigSender) {
    this.#rigSender = rigSender;
    this.#carriage = carriage;
    this.#peerId = peerId;
    this.#maxAvatars = maxAvatars;
  }

  publish(rig: Rig, options?: PublishOptions): Publication {
    const max = this.#maxAvatars;
    if (this.#avatars.size >= max && this.#countLive() >= max) {
      throw new RangeError(`cannot publish more than ${max} avatars (maxAvatarsPerPeer)`);
    }
    const avatar = new PublishedAvatar(this.#carriage, nameOfAvatar(this.#peerId, this.#lastSlot + 1), rig, options);
    this.#avatars.set(++this.#lastSlot, avatar);
    return avatar;
  }

  refresh(slot: number): void {
    if (slot !== EVERY_SLOT) return this.#avatars.get(slot)?.refresh();
    // Once a tick, so that a flood of hellos costs the same however many avatars there are.
    if (!this.#refreshAll) for (const avatar of this.#avatars.values()) avatar.refresh();
    this.#refreshAll = true;
  }

  /** The rig with this hash, if one of the avatars has it. */
  findRig(hash: number): Rig | undefined {
    for (const { rig } of this.#avatars.values()) if (rig?.hash === hash) return rig;
    return undefined;
  }

  /** Hands over every avatar's messages, and the goodbyes of those that were unpublished. */
  moveTo(outbox: Outbox, nowMs: number): void {
    this.#refreshAll = false;
    // Goodbyes go first, so that receivers have room for the avatars that took their places.
    for (const [slot, avatar] of this.#avatars) {
      if (!avatar.ended) continue;
      this.#move(slot, avatar, outbox, nowMs);
      if (avatar.rig) outbox.addNews(goodbye(slot), nowMs);
      this.#avatars.delete(slot);
    }
    for (const [slot, avatar] of this.#avatars) this.#move(slot, avatar, outbox, nowMs);
  }

  unpublishAll(): void {
    for (const avatar of this.#avatars.values()) avatar.unpublish();
  }

  /** Also forgets those that ended unseen, which would otherwise pile up while nothing can be sent. */
  #countLive(): number {
    let live = 0;
    for (const [slot, { ended, rig }] of this.#avatars) {
      if (!ended) live++;
      else if (!rig) this.#avatars.delete(slot);
    }
    return live;
  }

  #move(slot: number, avatar: PublishedAvatar, outbox: Outbox, nowMs: number): void {
    avatar.takeMessages(nowMs, (message) => {
      const { kind } = message;
      if (kind === 'frame') return outbox.add({ kind, slot, body: encodeFrame(message.frame) });
      if (kind === 'event') return outbox.addNews({ kind, slot, body: message.event }, nowMs);
      const body = encodeDescription(message.description);
      if (!message.isNew) return outbox.add({ kind, slot, body });
      outbox.addNews({ kind, slot, body }, nowMs);
      this.#pushNewRig(avatar, nowMs);
    });
  }

  /** Everyone watching needs an avatar's new rig, and would see it freeze for the round trip of asking. */
  #pushNewRig(avatar: PublishedAvatar, nowMs: number): void {
    const rig = avatar.rig!;
    if ((this.#describedRigs.get(avatar) ?? rig) !== rig) this.#rigSender.request(rig, nowMs);
    this.#describedRigs.set(avatar, rig);
  }
}
