import { costOf, type Parcel, ResendQueue, type RoomLanes, type RoomRecord, sendParcel } from '../hosted/index.js';
import { Pacer } from './pacer.js';
import type { WaitingSends } from './waiting-sends.js';

/** How much may be sent and unconfirmed, and how much more may wait behind that. */
const WINDOW_BYTES = 2 ** 20;
const MAX_WAITING_BYTES = 2 ** 22;
/** A host of level 1 states no limits, so its default is assumed. It confirms chat only by its echo. */
const LEVEL_1_CHATS_PER_SECOND = 5;
const ECHO_TIMEOUT_MS = 10_000;

/** A parcel of this player's. */
export interface Outgoing extends Parcel {
  /** Which of the host's rates it counts against. */
  readonly rate?: 'chat' | 'tell';
  /** Set for a line of chat, which is the only parcel beside a declared message that a host of level 1 takes. */
  readonly text?: string;
  /** Hears, once, whether the host has passed it on. */
  readonly settle?: (isPassedOn: boolean) => void;
}

/** Sends this player's parcels in order and at the host's pace, and again on a connection that resumes the session. */
export class ReliableSender {
  readonly #waiting: WaitingSends;
  readonly #onLost: (parcel: Parcel) => void;
  readonly #sent = new ResendQueue<Outgoing>();
  readonly #refused = new Set<Outgoing>();
  /** The lines of chat that a host of level 1 has yet to echo. */
  readonly #unechoed: { readonly line: Outgoing; readonly untilMs: number }[] = [];
  #pacers = { chat: new Pacer(0), tell: new Pacer(0) };
  /** Whether the host confirms parcels by their numbers, which one of level 1 does not. */
  #hostConfirms = false;
  #waitingBytes = 0;

  constructor(waiting: WaitingSends, onLost: (parcel: Parcel) => void) {
    this.#waiting = waiting;
    this.#onLost = onLost;
  }

  add(parcel: Outgoing): void {
    if (this.#waitingBytes + costOf(parcel) > MAX_WAITING_BYTES) return this.#lose(parcel);
    const leave = (): void => void (this.#waitingBytes -= costOf(parcel));
    this.#waiting.add({
      isReady: (nowMs) => this.#sent.bytes < WINDOW_BYTES && (this.#pacerOf(parcel)?.hasRoom(nowMs) ?? true),
      send: (lanes, nowMs) => (leave(), this.#send(parcel, lanes, nowMs)),
      drop: () => (leave(), this.#lose(parcel)),
    });
    this.#waitingBytes += costOf(parcel);
  }

  /** Starts on a new connection. `terms` is undefined for a host of level 1. */
  open(lanes: RoomLanes, terms: RoomRecord<'terms'> | undefined, isResumed: boolean): void {
    const received = terms?.received ?? 0;
    if (!isResumed) {
      this.giveUp();
      this.#sent.first = received + 1;
    }
    this.#hostConfirms = terms !== undefined;
    this.#pacers = {
      chat: new Pacer(terms?.chatsPerSecond ?? LEVEL_1_CHATS_PER_SECOND),
      tell: new Pacer(terms?.tellsPerSecond ?? 0),
    };
    for (const parcel of this.#sent.from(0)) this.#pacerOf(parcel)?.reserve();
    for (const parcel of this.#sent.from(received + 1)) sendParcel(lanes, parcel);
  }

  /** The host has refused a parcel, and will confirm it with the others. */
  refuse(number: number): void {
    const parcel = this.#sent.at(number);
    if (parcel) this.#refused.add(parcel);
  }

  /** The host has dealt with every parcel up to `last`. */
  confirm(last: number, nowMs: number): void {
    for (const parcel of this.#sent.shiftWhile((_, number) => number <= last)) {
      this.#pacerOf(parcel)?.pay(nowMs);
      const isRefused = this.#refused.delete(parcel);
      parcel.settle?.(!isRefused);
    }
  }

  /**
   * Takes the echo of a line from a host of level 1. Echoes come in order, so any lines before the one that matches
   * were dropped. If none matches, the host has reworded the oldest.
   */
  takeEcho(text: string): void {
    const match = this.#unechoed.findIndex(({ line }) => line.text === text);
    for (const { line } of this.#unechoed.splice(0, match)) line.settle?.(false);
    this.#unechoed.shift()?.line.settle?.(true);
  }

  update(nowMs: number): void {
    while (nowMs >= (this.#unechoed[0]?.untilMs ?? Infinity)) this.#lose(this.#unechoed.shift()!.line);
  }

  /** Reports all that was sent and is unconfirmed as lost. */
  giveUp(): void {
    const unechoed = this.#unechoed.splice(0).map(({ line }) => line);
    for (const parcel of [...unechoed, ...this.#sent.shiftWhile(() => true)]) this.#lose(parcel);
    this.#refused.clear();
  }

  #pacerOf({ rate }: Outgoing): Pacer | undefined {
    return rate && this.#pacers[rate];
  }

  #send(parcel: Outgoing, lanes: RoomLanes, nowMs: number): void {
    if (!this.#hostConfirms && !parcel.message && parcel.text === undefined) return parcel.settle?.(false);
    this.#pacerOf(parcel)?.reserve();
    if (this.#hostConfirms) this.#sent.push(parcel);
    else if (!parcel.message) {
      this.#pacers.chat.pay(nowMs);
      this.#unechoed.push({ line: parcel, untilMs: nowMs + ECHO_TIMEOUT_MS });
    }
    sendParcel(lanes, parcel);
  }

  #lose(parcel: Outgoing): void {
    parcel.settle?.(false);
    this.#onLost(parcel);
  }
}
