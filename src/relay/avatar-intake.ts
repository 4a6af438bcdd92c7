import { Joiner } from '../net/index.js';
import { decodeRig, encodeRig, MAX_RIG_BYTES, type Rig } from '../pose/index.js';
import {
  decodeBundle,
  decodeDescription,
  decodeEvent,
  encodeEvent,
  encodeRecord,
  type RoomRecord,
} from '../room/index.js';
import type { AvatarTable, HeldRig } from './avatar-table.js';
import type { RelayAvatar } from './host.js';
import { SourceAvatar } from './source-avatar.js';

/** A frame that is merely behind its description gets this long, and an answer gets the other. */
const ASK_AFTER_MS = 100;
const ASK_AGAIN_MS = 500;
/** A keyframe with other settings has a lattice built, which takes about as long as decoding this many poses. */
const POSES_PER_SET_UP = 64;

/** Why an avatar is not taken. */
export interface Rejection {
  readonly code: string;
  readonly reason: string;
}

/** Whose an avatar is. */
export interface Ownership {
  readonly id: string;
  readonly peer: string;
  /** Its owner's avatars, which the intake keeps up to date. */
  readonly avatars?: Set<RelayAvatar>;
}

/** A player, another node or the host itself, as a source of avatars. */
export interface Sender {
  readonly local: boolean;
  identify(record: RoomRecord<'describe'>): Ownership | undefined;
  /** Whether it may do this now. */
  may?(what: 'pose' | 'event' | 'setup'): boolean;
  /** Hears that what it was allowed to do was done for `rig`, or for one that proved malformed. */
  charge?(what: 'pose' | 'setup', rig: Rig | undefined, times?: number): void;
  /** Why it may not have an avatar with `rig`, in place of `replaced` if there is one. */
  object?(rig: Rig, replaced: RelayAvatar | undefined): Rejection | undefined;
  reject(slot: number, rejection: Rejection): void;
  askForKeyframe(slot: number): void;
}

const isSame = (a: Uint8Array, b: Uint8Array): boolean => a.length === b.length && a.every((byte, i) => byte === b[i]);

/** Takes one sender's avatars into a room, by the slots that the sender gives them. */
export class AvatarIntake {
  readonly seats = new Map<number, { readonly avatar: SourceAvatar; readonly ownership: Ownership }>();
  readonly #table: AvatarTable;
  readonly #sender: Sender;
  readonly #joiner = new Joiner(MAX_RIG_BYTES, 1);
  /** The rig that the next description will name. */
  #offered: HeldRig | undefined;

  constructor(table: AvatarTable, sender: Sender) {
    this.#table = table;
    this.#sender = sender;
  }

  /** Takes a record if it is about avatars, and says whether it was. */
  takeRecord(record: RoomRecord): boolean {
    if (record.kind === 'rig') this.#takeRig(record.part);
    else if (record.kind === 'describe') this.#describe(record);
    else if (record.kind === 'remove') this.remove(record.slot);
    else if (record.kind === 'event') this.#takeEvent(record);
    else if (record.kind === 'poses') this.takeBundle(record.bundle);
    else return false;
    return true;
  }

  /** Says whether to acknowledge it. */
  takeBundle(bytes: Uint8Array): boolean {
    const { context } = this.#table;
    const bundle = decodeBundle(bytes);
    if (!bundle) context.refuse('malformed');
    let accepted = bundle !== undefined;
    for (const { slot, frame } of bundle?.entries ?? []) {
      const avatar = this.seats.get(slot)?.avatar;
      // Only a host has several encoders for one avatar.
      if (!avatar || (!frame && this.#sender.local)) context.refuse('undescribed');
      else if (this.#sender.may?.('pose') === false) accepted = false;
      else {
        const { setUps } = avatar;
        if (!avatar.receive(frame)) accepted = false;
        // A stream's first set-up has been paid for with its description.
        this.#sender.charge?.('pose', avatar.rig, setUps > 0 && avatar.setUps > setUps ? POSES_PER_SET_UP : 1);
      }
    }
    return accepted;
  }

  remove(slot: number): void {
    const seat = this.seats.get(slot);
    if (!seat) return;
    this.seats.delete(slot);
    seat.ownership.avatars?.delete(seat.avatar);
    this.#table.remove(seat.avatar);
  }

  /** Removes the avatars of `peer`, or else all. */
  clear(peer?: string): void {
    for (const [slot, { avatar }] of this.seats) if (avatar.peer === (peer ?? avatar.peer)) this.remove(slot);
  }

  /** Asks for the keyframes that its avatars lack. */
  update(nowMs: number): void {
    for (const [slot, { avatar }] of this.seats) {
      if (nowMs < avatar.lostSinceMs + ASK_AFTER_MS) continue;
      avatar.lostSinceMs = nowMs + ASK_AGAIN_MS;
      this.#sender.askForKeyframe(slot);
    }
  }

  #takeRig(part: Uint8Array): void {
    const { context } = this.#table;
    const joined = this.#joiner.add(part);
    if (!joined.ok) return context.refuse(joined.code);
    if (!joined.payload) return;
    const held = this.#table.findRig(joined.id);
    this.#offered = held && isSame(held.bytes, joined.payload) ? held : undefined;
    if (this.#offered || this.#sender.may?.('setup') === false) return;
    const rig = decodeRig(joined.payload);
    this.#sender.charge?.('setup', rig);
    if (rig?.hash === joined.id) this.#offered = { rig, bytes: encodeRig(rig) };
    else context.refuse('malformed');
  }

  #describe(record: RoomRecord<'describe'>): void {
    const table = this.#table;
    const { slot } = record;
    const description = decodeDescription(record.description);
    const ownership = this.#sender.identify(record);
    const offered = this.#offered;
    this.#offered = undefined;
    if (!description || !ownership) return table.context.refuse(description ? 'unexpected' : 'malformed');
    if (this.seats.get(slot)?.avatar.id !== ownership.id) this.remove(slot);
    const known = this.seats.get(slot)?.avatar;
    if (known && description.revision <= known.description.revision) return;
    if (!known && table.avatars.has(ownership.id)) return table.context.refuse('unexpected');

    const held =
      table.findRig(description.rigHash) ?? (offered?.rig.hash === description.rigHash ? offered : undefined);
    const clashes = held && offered?.rig.hash === held.rig.hash && !isSame(offered.bytes, held.bytes);
    const rejection = clashes
      ? { code: 'wrong-rig', reason: 'another rig in the room has the same hash' }
      : this.#findObjection(held?.rig, known, description.stream);
    if (rejection) {
      this.remove(slot);
      table.context.refuse(rejection.code);
      return this.#sender.reject(slot, rejection);
    }
    table.retainRig(held!);
    if (known) table.releaseRig(known.rig.hash);
    const avatar =
      known ??
      table.add(
        ownership.avatars ?? this,
        (at) => new SourceAvatar(table, at, ownership.id, ownership.peer, this.#sender.local),
      );
    this.seats.set(slot, { avatar, ownership });
    ownership.avatars?.add(avatar);
    avatar.describe(description, record.description, held!.rig);
  }

  #findObjection(rig: Rig | undefined, known: SourceAvatar | undefined, stream: number): Rejection | undefined {
    const { avatars, context } = this.#table;
    const { avatarsPerRoom } = context.limits;
    if (!rig) return { code: 'wrong-rig', reason: 'the host does not have its rig' };
    if (known?.rig === rig && known.description.stream === stream) return undefined;
    if (!known && avatars.size >= avatarsPerRoom) {
      return { code: 'too-many-avatars', reason: `a room may have ${avatarsPerRoom} avatars` };
    }
    const objection = this.#sender.object?.(rig, known);
    if (objection) return objection;
    if (this.#sender.may?.('setup') === false) {
      return { code: 'rate-limited', reason: 'avatars were added or changed too often' };
    }
    this.#sender.charge?.('setup', rig);
    return undefined;
  }

  #takeEvent({ slot, event: bytes }: RoomRecord<'event'>): void {
    const { context, watchers } = this.#table;
    const avatar = this.seats.get(slot)?.avatar;
    const event = decodeEvent(bytes);
    if (!avatar || !event) return context.refuse(event ? 'undescribed' : 'malformed');
    if (this.#sender.may?.('event') === false) return;
    let restamped: Uint8Array;
    try {
      restamped = encodeEvent({ ...event, wireTime: avatar.restamp(event.wireTime) });
    } catch {
      // JSON such as 1e20 grows when it is written again, and can pass the limit.
      return context.refuse('malformed');
    }
    const record = encodeRecord('event', { slot: avatar.slot, event: restamped });
    for (const watcher of watchers) watcher.relayEvent(avatar, record);
  }
}
