import { ByteReader } from '../../bits/index.js';
import { Joiner } from '../../net/index.js';
import { decodeRig, MAX_RIG_BYTES } from '../../pose/index.js';
import { decodeDescription, decodeEvent, decodeFrame } from '../avatar-messages.js';
import type { RoomCore } from '../room-core.js';
import { BROADCAST_VERSION, EVERY_SLOT, PacketReader } from './packet-format.js';
import type { PeerLimits, PeerTable, Seat } from './peer-table.js';
import { LOSS_MARK, type Requests } from './requests.js';
import type { TrafficMeter } from './traffic-meter.js';

/** What one peer's unfinished large messages may come to: a few poses of the largest rig. */
export const MAX_PARTED_BYTES = 262_144;
/** While a peer's poses get lost, it is told so this often. */
const LOSS_NOTICE_MS = 2000;

/** What an inbox needs from its room. */
export interface InboxSettings extends PeerLimits {
  readonly core: RoomCore;
  readonly traffic: TrafficMeter;
  readonly table: PeerTable;
  readonly requests: Requests;
  readonly peerId: number;
  /** Somebody wants one of this room's avatars, or every one. */
  onAsk(slot: number): void;
  onAskRig(hash: number, nowMs: number): void;
  /** Somebody has missed some of this room's poses. */
  onLoss(): void;
  /** The first packet of a version that this room cannot read. */
  onOtherVersion(): void;
}

/** Takes other rooms' packets apart and passes each message to whom it concerns. */
export class Inbox {
  readonly #settings: InboxSettings;
  readonly #packet = new PacketReader();
  /** The packet being read: who sent it, when it came, and the size of the current message with its framing. */
  #peerId = 0;
  #from: string | undefined;
  #nowMs = 0;
  #messageBytes = 0;
  #sweeps = 0;

  constructor(settings: InboxSettings) {
    this.#settings = settings;
  }

  /** Must not be called again from a listener that it runs. */
  receive(bytes: Uint8Array, nowMs: number, from: string | undefined): void {
    const { core, traffic, table, peerId } = this.#settings;
    const packet = this.#packet;
    const sound = packet.open(bytes);
    if (!sound || packet.peerId !== peerId) {
      traffic.countPacket('received', bytes.length);
      if (!sound) core.refuse('malformed');
      else if (packet.version !== BROADCAST_VERSION) this.#refuseVersion(packet.version);
      else {
        this.#peerId = packet.peerId;
        this.#from = from;
        this.#nowMs = nowMs;
        this.#readMessages(packet, bytes, table.claim(packet.peerId, from, nowMs));
      }
    }
    packet.close();
  }

  /** Times out the silent, and asks again for what has not come. Call it a few times a second. */
  sweep(nowMs: number): void {
    const { table, requests } = this.#settings;
    table.removeSilent();
    requests.forgetOld(nowMs);
    const ownersOfMissing = new Map<number, number[]>();
    for (const peer of table.peers.values()) {
      for (const [slot, { avatar }] of peer.seats) {
        avatar.update(nowMs);
        if (avatar.needsRefresh) requests.askAvatar(peer.id, slot, nowMs);
        if (avatar.losesPoses && table.activeMs - (peer.toldOfLossAtMs ?? -Infinity) >= LOSS_NOTICE_MS) {
          peer.toldOfLossAtMs = table.activeMs;
          requests.tellLoss(peer.id);
        }
        const hash = avatar.missingRig;
        if (hash !== undefined && !ownersOfMissing.get(hash)?.push(peer.id)) ownersOfMissing.set(hash, [peer.id]);
      }
    }
    // Owners take turns, in case one has stopped answering. Retries come every other sweep.
    const turn = this.#sweeps++ >> 1;
    for (const [hash, owners] of ownersOfMissing) requests.askRig(owners[turn % owners.length]!, hash, nowMs);
  }

  #refuseVersion(version: number): void {
    const { core, onOtherVersion } = this.#settings;
    core.refuse('wrong-version');
    const message = `another player uses version ${version} of the posewire protocol and this one uses version ${BROADCAST_VERSION}, so they cannot see each other`;
    if (core.report('wrong-version', message, undefined, version)) onOtherVersion();
  }

  #readMessages(packet: PacketReader, bytes: Uint8Array, owned: boolean): void {
    const { core, traffic } = this.#settings;
    if (!owned) core.refuse('wrong-sender');
    // The first message bears the packet's header.
    for (let start = 0; packet.next(); start = packet.end) {
      this.#messageBytes = packet.end - start;
      traffic.countBody('received', packet.kind, packet.end - packet.start);
      // Anyone may ask: a peer that has just reconnected needs the others before they know it again.
      if (!owned && packet.kind !== 'ask' && packet.kind !== 'ask-rig') continue;
      const code = this.#readMessage(packet, bytes);
      if (code) core.refuse(code);
    }
  }

  /** Returns the code of a refusal. */
  #readMessage({ kind, slot, start, end }: PacketReader, bytes: Uint8Array): string | void {
    if (kind === 'frame') return this.#readFrame(slot, bytes, start, end);
    const body = bytes.subarray(start, end);
    if (kind === 'description') return this.#readDescription(slot, body);
    if (kind === 'event') return this.#readEvent(slot, body);
    if (kind === 'leave') return this.#settings.table.leave(this.#peerId, this.#from, slot);
    if (kind === 'rig') return this.#readRigPart(body);
    if (kind === 'part') return this.#readPart(body);
    return this.#readRequest(kind, slot, body);
  }

  /** The avatar in `slot`, now counted as heard. */
  #hear(slot: number): Seat | undefined {
    const { table } = this.#settings;
    const peer = table.peers.get(this.#peerId);
    const seat = peer?.seats.get(slot);
    if (!seat) return undefined;
    seat.heardAtMs = peer!.heardAtMs = table.activeMs;
    seat.avatar.meter.bytes += this.#messageBytes;
    return seat;
  }

  /** Why this sender cannot add the avatar in `slot`, if it cannot. */
  #refusalOfNew(slot: number): string | undefined {
    const { core, table, maxAvatarsPerPeer, maxAvatars } = this.#settings;
    if (table.hasLeft(this.#peerId, this.#from, slot, this.#nowMs)) return 'departed';
    if (table.hasRoom(this.#peerId, this.#from)) return undefined;
    const message = `an avatar is not shown: the limits are ${maxAvatarsPerPeer} a peer (maxAvatarsPerPeer) and ${maxAvatars} in all (maxAvatars)`;
    core.report('too-many-avatars', message);
    return 'too-many-avatars';
  }

  #askForUnknown(slot: number): string {
    const refusal = slot === EVERY_SLOT ? 'malformed' : this.#refusalOfNew(slot);
    if (!refusal) this.#settings.requests.askAvatar(this.#peerId, slot, this.#nowMs);
    return refusal ?? 'undescribed';
  }

  #readFrame(slot: number, bytes: Uint8Array, start: number, end: number): string | void {
    const frame = decodeFrame(bytes, start, end);
    if (!frame) return 'malformed';
    const seat = this.#hear(slot);
    if (!seat) return this.#askForUnknown(slot);
    const { table, requests } = this.#settings;
    if (seat.wireTime === undefined && table.isReplay(this.#peerId, slot, frame.wireTime)) return 'departed';
    if (seat.avatar.receiveFrame(frame, this.#nowMs) !== undefined) seat.wireTime = frame.wireTime;
    if (seat.avatar.needsRefresh) requests.askAvatar(this.#peerId, slot, this.#nowMs);
  }

  #readDescription(slot: number, body: Uint8Array): string | void {
    const { table, requests } = this.#settings;
    const description = decodeDescription(body);
    if (!description || slot === EVERY_SLOT) return 'malformed';
    if (!table.peers.get(this.#peerId)?.seats.has(slot)) {
      const refusal = this.#refusalOfNew(slot);
      if (refusal) return refusal;
      table.seat(table.admit(this.#peerId, this.#from), slot, description);
    }
    const avatar = this.#hear(slot)?.avatar;
    avatar?.describe(description);
    if (avatar?.missingRig !== undefined) requests.askRig(this.#peerId, avatar.missingRig, this.#nowMs);
  }

  #readEvent(slot: number, body: Uint8Array): string | void {
    const event = decodeEvent(body);
    if (!event) return 'malformed';
    const avatar = this.#hear(slot)?.avatar;
    return avatar ? avatar.receiveEvent(event, this.#nowMs) : this.#askForUnknown(slot);
  }

  #readRequest(kind: 'ask' | 'ask-rig', slot: number, body: Uint8Array): string | void {
    const { peerId, table, onAsk, onAskRig, onLoss } = this.#settings;
    if (kind === 'ask' && body.length === 0) return onAsk(EVERY_SLOT);
    const reader = new ByteReader(body);
    const target = reader.u32() | 0;
    const hash = kind === 'ask-rig' ? reader.u32() : undefined;
    const isLoss = body.length === 5 && reader.u8() === LOSS_MARK;
    if (!reader.finished || (body.length === 5 && !isLoss)) return 'malformed';
    if (target !== peerId) {
      const other = table.peers.get(target);
      // One notice serves for all who hear it.
      if (other && isLoss) other.toldOfLossAtMs = table.activeMs;
    } else if (isLoss) onLoss();
    else if (hash === undefined) onAsk(slot);
    else onAskRig(hash, this.#nowMs);
  }

  #readRigPart(body: Uint8Array): string | void {
    const { core, table, requests } = this.#settings;
    const peer = table.peers.get(this.#peerId);
    const hash = new ByteReader(body).varint();
    // Everyone hears the answer to anyone's request, so a rig that nobody here waits for is no fault.
    if (!peer || !core.rigs.lacks(hash)) return;
    if (!core.hasMemory()) return 'too-many-bones';
    const joined = (peer.rigParts ??= new Joiner(MAX_RIG_BYTES)).add(body);
    if (!joined.ok) return joined.code;
    requests.postponeRig(hash, this.#nowMs);
    if (!joined.payload) return;
    const rig = decodeRig(joined.payload);
    if (rig?.hash !== hash) return 'wrong-rig';
    core.rigs.supply(rig);
    for (const { seats } of table.peers.values()) for (const { avatar } of seats.values()) avatar.resume();
  }

  #readPart(body: Uint8Array): string | void {
    const { table } = this.#settings;
    const refusal = table.peers.has(this.#peerId) ? undefined : this.#refusalOfNew(EVERY_SLOT);
    if (refusal) return refusal;
    const peer = table.admit(this.#peerId, this.#from);
    const joined = (peer.parts ??= new Joiner(MAX_PARTED_BYTES)).add(body);
    if (!joined.ok) return joined.code;
    if (!joined.payload) return;
    const whole = new PacketReader();
    if (!whole.openMessages(joined.payload) || !whole.next() || whole.kind === 'part') return 'malformed';
    this.#messageBytes = joined.payload.length;
    return this.#readMessage(whole, joined.payload);
  }
}
