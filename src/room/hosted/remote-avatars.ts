import { Joiner } from '../../net/index.js';
import { decodeRig, MAX_RIG_BYTES } from '../../pose/index.js';
import { decodeDescription, decodeEvent } from '../avatar-messages.js';
import { ReceivedAvatar } from '../received-avatar.js';
import type { RoomCore } from '../room-core.js';
import type { AvatarStats } from '../room.js';
import { decodeBundle } from './bundle.js';
import { AvatarClock, type ClockSkew, type HostTimeline } from './host-timeline.js';
import { encodeRecord, type RoomRecord } from './records.js';
import type { RoomLanes } from './room-lanes.js';

/** A host numbers its avatars below this. */
export const MAX_SLOTS = 32_768;
const SWEEP_MS = 100;
const ASK_AGAIN_MS = 500;
const ASK_RIG_AGAIN_MS = 10_000;

class HostedAvatar extends ReceivedAvatar {
  lanes!: RoomLanes;
  askAtMs = Infinity;

  /** The host leaves poses out on purpose, so gaps in their numbers are not loss. */
  override get stats(): AvatarStats {
    return { ...super.stats, loss: this.lanes.ordered ? 0 : this.lanes.connection.stats.loss };
  }
}

/** The avatars that the host has described on one connection, by slot. Its methods take the link's clock. */
export class RemoteAvatars {
  readonly #core: RoomCore;
  readonly #lanes: RoomLanes;
  readonly #timeline: HostTimeline;
  readonly #skew: ClockSkew;
  readonly #avatars = new Map<number, HostedAvatar>();
  readonly #slotsById = new Map<string, number>();
  readonly #rigsAskedAtMs = new Map<number, number>();
  readonly #joiner = new Joiner(MAX_RIG_BYTES, 1);
  #sweptAtMs = -Infinity;

  constructor(core: RoomCore, lanes: RoomLanes, timeline: HostTimeline, skew: ClockSkew) {
    this.#core = core;
    this.#lanes = lanes;
    this.#timeline = timeline;
    this.#skew = skew;
  }

  describe({ slot, avatar: id, player, description: bytes }: RoomRecord<'describe'>, nowMs: number): void {
    const description = decodeDescription(bytes);
    if (!description || slot >= MAX_SLOTS) return this.#core.refuse('malformed');
    let avatar = this.#avatars.get(slot);
    if (avatar?.id === id) avatar.describe(description);
    else {
      this.remove(slot);
      this.remove(this.#slotsById.get(id) ?? slot);
      const clock = new AvatarClock(description.rate, this.#timeline, this.#skew, nowMs);
      avatar = new HostedAvatar(this.#core, id, player, description, clock);
      avatar.lanes = this.#lanes;
      this.#avatars.set(slot, avatar);
      this.#slotsById.set(id, slot);
    }
    avatar.meter.bytes += bytes.length;
    this.#askForRig(avatar, nowMs);
  }

  remove(slot: number): void {
    const avatar = this.#avatars.get(slot);
    if (!avatar) return;
    this.#avatars.delete(slot);
    this.#slotsById.delete(avatar.id);
    avatar.leave();
  }

  clear(): void {
    for (const slot of this.#avatars.keys()) this.remove(slot);
  }

  takeRig(part: Uint8Array): void {
    const joined = this.#joiner.add(part);
    if (!joined.ok) return this.#core.refuse(joined.code);
    if (!joined.payload || !this.#core.rigs.lacks(joined.id) || !this.#core.hasMemory()) return;
    const rig = decodeRig(joined.payload);
    if (rig?.hash !== joined.id) return this.#core.refuse('malformed');
    this.#core.rigs.supply(rig);
    for (const avatar of this.#avatars.values()) if (avatar.description.rigHash === rig.hash) avatar.resume();
  }

  takeEvent({ slot, event: bytes }: RoomRecord<'event'>, nowMs: number): void {
    const event = decodeEvent(bytes);
    if (event) this.#avatars.get(slot)?.receiveEvent(event, nowMs + this.#skew.aheadMs);
    else this.#core.refuse('malformed');
  }

  /** Says whether to acknowledge it. An avatar that has yet to join asks for what it lacks, and holds up no other. */
  takeBundle(bytes: Uint8Array, nowMs: number): boolean {
    const bundle = decodeBundle(bytes);
    if (!bundle) {
      this.#core.refuse('malformed');
      return false;
    }
    this.#timeline.observeBundle(bundle.wireTime, nowMs);
    let accepted = true;
    for (const { slot, frame, bytes: entryBytes } of bundle.entries) {
      const avatar = this.#avatars.get(slot);
      if (!avatar) {
        this.#core.refuse('undescribed');
        continue;
      }
      avatar.meter.bytes += entryBytes;
      if (!frame) avatar.forgetReferences();
      else if (avatar.receiveFrame(frame, nowMs + this.#skew.aheadMs) === undefined) {
        accepted &&= !this.#core.avatars.has(avatar.id) || avatar.missingRig !== undefined;
      }
    }
    return accepted;
  }

  /** Asks for what avatars have lacked since the sweep before. */
  update(nowMs: number): void {
    if (nowMs - this.#sweptAtMs < SWEEP_MS) return;
    this.#sweptAtMs = nowMs;
    for (const hash of this.#rigsAskedAtMs.keys()) if (!this.#core.rigs.lacks(hash)) this.#rigsAskedAtMs.delete(hash);
    for (const [slot, avatar] of this.#avatars) {
      avatar.update(nowMs);
      this.#askForRig(avatar, nowMs);
      if (!avatar.needsRefresh) avatar.askAtMs = Infinity;
      else if (avatar.askAtMs === Infinity) avatar.askAtMs = nowMs;
      else if (nowMs >= avatar.askAtMs) {
        avatar.askAtMs = nowMs + ASK_AGAIN_MS + (this.#lanes.connection.roundTripMs ?? 0);
        this.#lanes.sendRecord(encodeRecord('refresh', { slot }));
      }
    }
  }

  #askForRig({ missingRig: hash }: HostedAvatar, nowMs: number): void {
    if (hash === undefined || nowMs - (this.#rigsAskedAtMs.get(hash) ?? -Infinity) < ASK_RIG_AGAIN_MS) return;
    this.#rigsAskedAtMs.set(hash, nowMs);
    this.#lanes.sendRecord(encodeRecord('askRig', { hash }));
  }
}
