import type { Json } from '../avatar/index.js';
import { checkText } from '../bits/index.js';
import {
  encodeRecord,
  encodeTell,
  packMessage,
  type Parcel,
  type Player,
  readTell,
  type RoomLanes,
  type RoomRecord,
  TEXT_BYTES,
  unpack,
} from '../hosted/index.js';
import type { Message } from '../schema/index.js';
import type { HostedCore } from './hosted-core.js';
import { type Outgoing, ReliableSender } from './reliable-sender.js';
import { WaitingSends } from './waiting-sends.js';

/** The records that are parcels, from a host. */
type HostParcel = RoomRecord<'line' | 'tell' | 'refused' | 'returned' | 'missed'>;

/** A client's end of its session: all that is said once and in order, through any number of connections. */
export class Messenger {
  readonly waiting = new WaitingSends();
  readonly sender = new ReliableSender(this.waiting, (parcel) => this.#reportLoss(parcel));
  /** The name to ask for at the next connection. */
  name: string;
  /** Whether the parcel that was counted last has already been taken, on an earlier connection. */
  isRepeat = false;
  readonly #core: HostedCore;
  readonly #players: ReadonlyMap<string, Player>;
  /** The host's name for the session: undefined before the first connection, and 0 on a host of level 1. */
  #session: number | undefined;
  /** Numbers of the host's parcels: the last on this connection, the last taken, and the last acknowledged. */
  #counted = 0;
  #taken = 0;
  #acknowledged = 0;
  #reportsLosses = true;

  constructor(core: HostedCore, players: ReadonlyMap<string, Player>, name: string) {
    this.#core = core;
    this.#players = players;
    this.name = name;
  }

  chat(text: string): Promise<boolean> {
    const bytes = encodeRecord('chat', { text: checkText('text', text, TEXT_BYTES.chat) });
    return this.#ask({ bytes, rate: 'chat', text });
  }

  tell(name: string, data: Json | undefined, to: string | undefined): Promise<boolean> {
    return this.#ask({ bytes: encodeRecord('tell', encodeTell(name, data, to)), rate: 'tell' });
  }

  rename(name: string): Promise<boolean> {
    const bytes = encodeRecord('rename', { name: checkText('name', name, TEXT_BYTES.name) });
    return this.#ask({ bytes, rate: 'chat' }, () => (this.name = name));
  }

  send<T>(message: Message<T>, value: T): void {
    this.sender.add(packMessage(message, value));
  }

  /** Starts on a new connection, and says whether anything that was sent to this player may have been missed. */
  open(lanes: RoomLanes, terms: RoomRecord<'terms'> | undefined): boolean {
    const { session = 0, kept = 0, sent = 0 } = terms ?? {};
    const isResumed = session !== 0 && session === this.#session;
    this.#counted = this.#acknowledged = Math.max(0, sent - kept);
    const hasMissed = isResumed ? this.#counted > this.#taken : this.#session !== undefined;
    // If this player has been in another session since, what the host kept is stale, and may have been heard there.
    if (!isResumed) this.#taken = sent;
    this.#session = session;
    this.sender.open(lanes, terms, isResumed);
    return hasMissed;
  }

  /** Counts one of the host's parcels. */
  readonly count = (): void => {
    this.isRepeat = this.#session !== 0 && ++this.#counted <= this.#taken;
    this.#taken = Math.max(this.#taken, this.#counted);
  };

  take(record: HostParcel): void {
    this.count();
    if (this.isRepeat) return;
    if (record.kind === 'refused') return this.sender.refuse(record.number);
    if (record.kind === 'returned') return this.#reportLoss({ bytes: record.record });
    if (record.kind === 'missed') return this.#core.emit('missed');
    // The speaker may have left while this player was away.
    const { player: id, name } = record;
    const from = id === '' ? undefined : (this.#players.get(id) ?? { id, name });
    if (record.kind === 'line') return this.#core.emit('chat', from, record.text);
    const told = readTell(record);
    if (told) this.#core.emit('tell', from, told.name, told.data, told.to);
    else this.#core.refuse('malformed');
  }

  acknowledge(lanes: RoomLanes): void {
    if (this.#acknowledged === this.#counted) return;
    lanes.sendRecord(encodeRecord('ack', { number: (this.#acknowledged = this.#counted) }));
  }

  /**
   * Gives up all that is waiting or unconfirmed, whose promises resolve false. `lost` fires for each too, unless the
   * player `isLeaving` by their own choice. It never fires for what is sent to the closed room afterwards.
   */
  close(isLeaving: boolean): void {
    this.#reportsLosses = !isLeaving;
    this.sender.giveUp();
    this.waiting.close();
    this.#reportsLosses = false;
  }

  /** Queues a parcel, and resolves to whether the host passed it on. It throws if too many are already waiting. */
  #ask(parcel: Outgoing, onPassed?: () => void): Promise<boolean> {
    let resolve: (isPassedOn: boolean) => void;
    const outcome = new Promise<boolean>((settle) => (resolve = settle));
    this.sender.add({ ...parcel, settle: (isPassedOn) => (isPassedOn && onPassed?.(), resolve(isPassedOn)) });
    return outcome;
  }

  #reportLoss(parcel: Parcel): void {
    const sending = this.#reportsLosses ? unpack(parcel) : undefined;
    if (!sending) return;
    if (this.#core.events.has('lost')) this.#core.emit('lost', sending);
    else this.#core.report('lost', 'chat or a reliable message may not have arrived; the "lost" event says which');
  }
}
