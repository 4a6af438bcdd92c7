import { packetSequence } from '../../codec/index.js';
import { encodeRig, type Rig } from '../../pose/index.js';
import { type Description, encodeDescription } from '../avatar-messages.js';
import { type AvatarMessage, type Carriage, PublishedAvatar } from '../published-avatar.js';
import type { Publication, PublishOptions } from '../room.js';
import { type BundleSink, BundleWriter, encodeEntry } from './bundle.js';
import { avatarIdOf } from './identity.js';
import { encodeRecord, rigRecords } from './records.js';

/** An avatar that the host has refused is offered again after this long, since the room may have emptied. */
const OFFER_AGAIN_MS = 5000;

/** Where a sender's avatars go. */
export interface AvatarSink extends BundleSink {
  sendRecord(record: Uint8Array): void;
}

interface Own {
  readonly avatar: PublishedAvatar;
  /** What the host has been told on this connection. */
  told: { readonly stream: number; readonly rigHash: number } | undefined;
  silentUntilMs: number;
}

interface Receipt {
  readonly own: Own;
  readonly stream: number;
  readonly sequence: number;
}

/** The avatars that one sender publishes to a host. They outlive its connections. */
export class OwnAvatars {
  readonly #carriage: Carriage;
  readonly #idPrefix: string;
  readonly #slots = new Map<number, Own>();
  readonly #writer = new BundleWriter<Receipt>();
  #nextSlot = 0;

  constructor(carriage: Carriage, idPrefix: string) {
    this.#carriage = carriage;
    this.#idPrefix = idPrefix;
  }

  publish(rig: Rig, options?: PublishOptions): Publication {
    const avatar = new PublishedAvatar(this.#carriage, avatarIdOf(this.#idPrefix, this.#nextSlot), rig, options);
    this.#slots.set(this.#nextSlot++, { avatar, told: undefined, silentUntilMs: -Infinity });
    return avatar;
  }

  /** Starts every avatar again, for a host that knows none of them. */
  restart(): void {
    for (const own of this.#slots.values()) {
      own.told = undefined;
      own.silentUntilMs = -Infinity;
      own.avatar.refresh();
    }
  }

  refresh(slot: number): void {
    this.#slots.get(slot)?.avatar.refresh();
  }

  /** Notes that the host has refused an avatar, and gives its id. */
  reject(slot: number, nowMs: number): string | undefined {
    const own = this.#slots.get(slot);
    if (!own) return undefined;
    own.told = undefined;
    own.silentUntilMs = nowMs + OFFER_AGAIN_MS;
    return own.avatar.id;
  }

  /** Takes the token of a bundle that has been delivered. */
  acknowledge(token: unknown): void {
    for (const { own, stream, sequence } of token as Receipt[]) {
      if (own.told?.stream === stream) own.avatar.acknowledge(sequence);
    }
  }

  /** Forgets the avatars that have been unpublished, while there is no host to tell. */
  dropEnded(): void {
    for (const [slot, { avatar }] of this.#slots) if (avatar.ended) this.#slots.delete(slot);
  }

  /** Hands `sink` what is waiting. */
  moveTo(sink: AvatarSink, nowMs: number): void {
    this.#writer.begin(sink, nowMs);
    for (const [slot, own] of this.#slots) {
      own.avatar.takeMessages(nowMs, (message) => {
        if (nowMs >= own.silentUntilMs) this.#carry(sink, slot, own, message, nowMs);
      });
      if (own.avatar.ended) {
        this.#slots.delete(slot);
        if (own.told) sink.sendRecord(encodeRecord('remove', { slot }));
      } else if (!own.told && own.avatar.rig && nowMs >= own.silentUntilMs) own.avatar.refresh();
    }
    this.#writer.end();
  }

  unpublishAll(): void {
    for (const { avatar } of this.#slots.values()) avatar.unpublish();
    this.#slots.clear();
  }

  #carry(sink: AvatarSink, slot: number, own: Own, message: AvatarMessage, nowMs: number): void {
    if (message.kind === 'description') return this.#describe(sink, slot, own, message.description, nowMs);
    if (!own.told) return;
    if (message.kind === 'event') return sink.sendRecord(encodeRecord('event', { slot, event: message.event }));
    const { frame } = message;
    const receipt = { own, stream: own.told.stream, sequence: packetSequence(frame.packet) };
    this.#writer.add(encodeEntry(slot, frame, frame.packet), receipt);
  }

  #describe(sink: AvatarSink, slot: number, own: Own, description: Description, nowMs: number): void {
    const { stream, rigHash } = description;
    const rig = own.avatar.rig!;
    // A later description, with the rig now in use, is next in the queue.
    if (rig.hash !== rigHash) return;
    if (own.told) {
      // The frames before a description must not be overtaken by it.
      this.#writer.end();
      this.#writer.begin(sink, nowMs);
    }
    if (!this.#hostHolds(rigHash)) for (const record of rigRecords(rigHash, encodeRig(rig))) sink.sendRecord(record);
    sink.sendRecord(encodeRecord('describe', { slot, description: encodeDescription(description) }));
    own.told = { stream, rigHash };
  }

  #hostHolds(rigHash: number): boolean {
    for (const { told } of this.#slots.values()) if (told?.rigHash === rigHash) return true;
    return false;
  }
}
