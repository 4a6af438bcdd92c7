import type { Rig } from '../../pose/index.js';
import type { Resource } from '../library.js';
import { type Description, encodeDescription, type PoseMessage } from '../messages.js';
import { type AvatarMessage, type Carriage, type MixOptions, PublishedAvatar } from './publication.js';

/** An avatar that a host has refused is offered again after this long, since the room may have emptied. */
const OFFER_AGAIN_MS = 5000;

/** A description on its way out. */
export interface Announcement {
  readonly description: Description;
  readonly bytes: Uint8Array;
  /** False when it is only repeated, for those who asked. */
  readonly isNew: boolean;
  readonly rig: Rig;
  /** The description that receivers hold, if any. */
  readonly replaces: Description | undefined;
}

/** How a carriage frames a publisher's messages. `told` is the avatar's last description. */
export interface PublisherOutlet {
  describe(slot: number, announcement: Announcement): void;
  pose(slot: number, message: PoseMessage, told: Description, rig: Rig): void;
  event(slot: number, event: Uint8Array, told: Description): void;
  remove(slot: number, told: Description): void;
}

/** How a carriage numbers and names its avatars. */
export interface PublisherSettings extends Carriage {
  readonly firstSlot: number;
  idOf(slot: number): string;
}

interface Slot {
  readonly avatar: PublishedAvatar;
  /** What receivers have been told. Nothing else is sent before it. */
  told: Description | undefined;
  /** After a host has refused the avatar, nothing of it is sent until this. */
  silentUntilMs: number;
}

/** The one sender of avatars: it holds a player's own, by slot, and hands their messages to whatever carries them. */
export class Publisher {
  readonly #settings: PublisherSettings;
  readonly #slots = new Map<number, Slot>();
  #nextSlot: number;
  #isRefreshingAll = false;

  constructor(settings: PublisherSettings) {
    this.#settings = settings;
    this.#nextSlot = settings.firstSlot;
  }

  publish(rig: Rig, options?: MixOptions): PublishedAvatar {
    const avatar = new PublishedAvatar(this.#settings, this.#settings.idOf(this.#nextSlot), rig, options);
    this.#slots.set(this.#nextSlot++, { avatar, told: undefined, silentUntilMs: -Infinity });
    return avatar;
  }

  /** Whether at least `count` avatars are published. */
  holds(count: number): boolean {
    if (this.#slots.size < count) return false;
    this.dropUntold();
    return [...this.#slots.values()].filter(({ avatar }) => avatar.state !== 'ended').length >= count;
  }

  /** The rig or clip with this hash, if an avatar has been described with it and still has it. */
  find(hash: number): Resource | undefined {
    for (const { avatar, told } of this.#slots.values()) {
      if (told?.rigHash === hash && avatar.rig!.hash === hash) return avatar.rig;
      if (told?.clips?.includes(hash) && avatar.clips.find(hash)) return avatar.clips.find(hash);
    }
    return undefined;
  }

  /** Sets from when receivers have a clip, for the avatar in `slot` or else for every one that lists it. */
  setClipUsable(hash: number, usableAtMs: number, slot?: number): void {
    for (const entry of slot === undefined ? this.#slots.values() : [this.#slots.get(slot)]) {
      entry?.avatar.clips.setUsable(hash, usableAtMs);
    }
  }

  refresh(slot: number): void {
    this.#slots.get(slot)?.avatar.refresh();
  }

  /** Refreshes every avatar. Further calls before the next send do nothing, so a flood of hellos costs little. */
  refreshAll(): void {
    if (!this.#isRefreshingAll) for (const { avatar } of this.#slots.values()) avatar.refresh();
    this.#isRefreshingAll = true;
  }

  /** Notes that the receiver knows none of the avatars any more, as when the connection to a host has ended. */
  restart(): void {
    for (const entry of this.#slots.values()) {
      entry.told = undefined;
      entry.silentUntilMs = -Infinity;
      entry.avatar.refresh();
      entry.avatar.clips.setUsable(undefined, Infinity);
    }
  }

  idOf(slot: number): string {
    return this.#settings.idOf(slot);
  }

  /** Notes that a host has refused an avatar, and gives its id. */
  reject(slot: number, nowMs: number): string | undefined {
    const entry = this.#slots.get(slot);
    if (!entry) return undefined;
    entry.told = undefined;
    entry.silentUntilMs = nowMs + OFFER_AGAIN_MS;
    entry.avatar.clips.setUsable(undefined, Infinity);
    return entry.avatar.id;
  }

  /** With `acked` delivery: a pose has arrived. */
  acknowledge(slot: number, stream: number, sequence: number): void {
    const entry = this.#slots.get(slot);
    if (entry?.told?.stream === stream) entry.avatar.acknowledge(sequence);
  }

  /** Forgets the avatars that ended with nobody to tell, which would otherwise pile up while nothing can be sent. */
  dropUntold(): void {
    for (const [slot, { avatar, told }] of this.#slots) if (avatar.state === 'ended' && !told) this.#slots.delete(slot);
  }

  /** Hands over every avatar's messages, and the goodbyes of those that were unpublished. */
  sendTo(outlet: PublisherOutlet, nowMs: number): void {
    this.#isRefreshingAll = false;
    // Goodbyes go first, so that receivers have room for the avatars that took their places.
    for (const [slot, entry] of this.#slots) {
      if (entry.avatar.state !== 'ended') continue;
      this.#send(outlet, slot, entry, nowMs);
      this.#slots.delete(slot);
      if (entry.told) outlet.remove(slot, entry.told);
    }
    for (const [slot, entry] of this.#slots) this.#send(outlet, slot, entry, nowMs);
  }

  unpublishAll(): void {
    for (const { avatar } of this.#slots.values()) avatar.unpublish();
  }

  #send(outlet: PublisherOutlet, slot: number, entry: Slot, nowMs: number): void {
    const isSilent = nowMs < entry.silentUntilMs;
    entry.avatar.takeMessages(nowMs, (message) => isSilent || this.#carry(outlet, slot, entry, message));
    if (!entry.told && !isSilent && entry.avatar.state === 'live') entry.avatar.refresh();
  }

  #carry(outlet: PublisherOutlet, slot: number, entry: Slot, message: AvatarMessage): void {
    const { told } = entry;
    if (message.kind === 'description') {
      const { description, isNew } = message;
      const rig = entry.avatar.rig!;
      // The rig has changed since this was queued. A later description, with the new rig, follows it.
      if (rig.hash !== description.rigHash) return;
      outlet.describe(slot, { description, bytes: encodeDescription(description), isNew, rig, replaces: told });
      entry.told = description;
    } else if (told && message.kind === 'pose') outlet.pose(slot, message.pose, told, entry.avatar.rig!);
    else if (told && message.kind === 'event') outlet.event(slot, message.event, told);
  }
}
