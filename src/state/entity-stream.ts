import type { Scheduled } from '../net/index.js';
import { type EntityFrame, frameOf, REFERENCE_FRAMES } from './entity-delta.js';
import { GENERATION_CYCLE } from './snapshot-format.js';
import { chooseCoding, type Coding, type SnapshotWriter } from './snapshot-writer.js';
import type { WorldEntity } from './world.js';

/** A guess at a record's kind, id and flags, for budgeting. The bytes really sent are what is charged. */
const RECORD_BITS = 12;
const REMOVAL: Coding = { prediction: undefined, bits: 0 };

/** One record of a snapshot. It is kept after it is sent, so that an ack can make its frame the next reference. */
export interface Dispatch {
  readonly stream: EntityStream;
  /** Its place among the stream's records. */
  readonly serial: number;
  /** Undefined for a removal. */
  readonly frame: EntityFrame | undefined;
}

/** A dispatch that has yet to be written. */
export interface Plan {
  readonly dispatch: Dispatch;
  readonly coding: Coding;
  readonly bytes: number;
  /** The stream's urgency when it was chosen, to give back if the connection then has no room. */
  readonly urgency: number;
}

/**
 * What one client knows of one entity, or of its removal. An id that changes hands gets a new stream, so an ack for
 * the old entity can never become a reference for the new one.
 */
export class EntityStream implements Scheduled {
  readonly id: number;
  /** Undefined when this stream carries a removal. */
  readonly entity: WorldEntity | undefined;
  readonly generation: number;
  urgency = 0;
  /** Its weight in this tick. */
  priority = 0;
  #acked: Dispatch | undefined;
  /** The newest record sent, unless it is known to be lost. */
  #awaited: Dispatch | undefined;
  #sentCount = 0;

  constructor(id: number, entity: WorldEntity | undefined, before: EntityStream | undefined) {
    this.id = id;
    this.entity = entity;
    this.generation = before ? (before.generation + (entity ? 1 : 0)) % GENERATION_CYCLE : 0;
  }

  /**
   * Whether the client has acknowledged a record made since the last change. Comparing values would not do: after a
   * change from A to B and back, the client may hold B.
   */
  get settled(): boolean {
    return this.#isCurrent(this.#acked);
  }

  /** Whether the present state is on its way, so that sending it again is only insurance. */
  get underway(): boolean {
    return this.#isCurrent(this.#awaited);
  }

  plan(tick: number): Plan {
    const { entity } = this;
    const acked = this.#acked;
    // Any of the records sent since the acknowledged one may have pushed it out of the client's history.
    const reference = acked && this.#sentCount - acked.serial < REFERENCE_FRAMES ? acked.frame : undefined;
    const coding = entity ? chooseCoding(entity, reference, tick) : REMOVAL;
    const frame = entity && frameOf(tick, entity.values, coding.prediction?.reference);
    const dispatch = { stream: this, serial: this.#sentCount + 1, frame };
    return { dispatch, coding, bytes: (coding.bits + RECORD_BITS) / 8, urgency: this.urgency };
  }

  /** Returns false when the record does not fit. */
  write(writer: SnapshotWriter, coding: Coding): boolean {
    return this.entity ? writer.add(this.id, this.generation, this.entity, coding) : writer.remove(this.id);
  }

  sent(dispatch: Dispatch): void {
    this.#sentCount = dispatch.serial;
    this.#awaited = dispatch;
  }

  delivered(dispatch: Dispatch): void {
    if (dispatch.serial > (this.#acked?.serial ?? 0)) this.#acked = dispatch;
  }

  lost(dispatch: Dispatch): void {
    if (dispatch === this.#awaited) this.#awaited = undefined;
  }

  /** Assumes that the client knows nothing. */
  forget(): void {
    this.#acked = this.#awaited = undefined;
  }

  #isCurrent(dispatch: Dispatch | undefined): boolean {
    return dispatch !== undefined && dispatch.frame?.values === this.entity?.values;
  }
}
