import {
  createSessionId,
  encodeRecord,
  type Parcel,
  ResendQueue,
  type RoomLanes,
  sendParcel,
} from '../../hosted/index.js';
import type { Member } from '../room/member.js';

/** What a session needs of its host. */
export interface SessionKeeper {
  readonly total: { resumeBytes: number };
  /** Holds the session, which has just grown, and the host to their limits. */
  trim(session: Session): void;
  onLost(session: Session, parcel: Parcel): void;
}

/** What a host keeps for a player from one connection to the next: the parcels that they may lack, and a count of theirs. */
export class Session {
  readonly id = createSessionId();
  readonly queue: ResendQueue;
  /** How many of the player's parcels have been dealt with. */
  received = 0;
  /** The player, as of their latest connection. */
  member!: Member;
  readonly #keeper: SessionKeeper;
  #lanes: RoomLanes | undefined;
  #acknowledged = 0;
  #isEnded = false;

  constructor(keeper: SessionKeeper) {
    this.#keeper = keeper;
    this.queue = new ResendQueue(keeper.total);
  }

  get isEnded(): boolean {
    return this.#isEnded;
  }

  /** The name that the player last went by, unless the host gave it. */
  get chosenName(): string | undefined {
    return this.member?.isNameGiven ? undefined : this.member?.name;
  }

  /** Its part of the `terms` record. */
  get terms(): { session: number; received: number; sent: number; kept: number } {
    const { first, next } = this.queue;
    return { session: this.id, received: this.received, sent: next - 1, kept: next - first };
  }

  /** Sends a new connection all that is kept. */
  attach(member: Member): void {
    this.member = member;
    const lanes = (this.#lanes = member.lanes!);
    this.#acknowledged = 0;
    for (const parcel of this.queue.from(0)) sendParcel(lanes, parcel);
  }

  detach(): void {
    this.#lanes = undefined;
  }

  send(parcel: Parcel): void {
    if (this.#isEnded) return this.#keeper.onLost(this, parcel);
    this.queue.push(parcel);
    if (this.#lanes) sendParcel(this.#lanes, parcel);
    this.#keeper.trim(this);
  }

  /** Counts one of the player's parcels, once it has been dealt with. */
  count(isPassedOn: boolean): void {
    this.received++;
    if (!isPassedOn) this.send({ bytes: encodeRecord('refused', { number: this.received }) });
  }

  acknowledge(): void {
    if (this.#acknowledged === this.received) return;
    this.#lanes?.sendRecord(encodeRecord('ack', { number: (this.#acknowledged = this.received) }));
  }

  /** The player has every parcel up to `last`. */
  confirm(last: number): void {
    this.queue.shiftWhile((_, number) => number <= last);
  }

  /** Gives up the oldest parcels, until the rest fit in `maxBytes`. */
  shrink(maxBytes: number): void {
    for (const parcel of this.queue.shiftWhile(() => this.queue.bytes > maxBytes)) this.#keeper.onLost(this, parcel);
  }

  end(): void {
    this.#isEnded = true;
    this.shrink(0);
  }
}
