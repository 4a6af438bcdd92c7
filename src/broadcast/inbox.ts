import type { RoomCore } from '../avatar/index.js';
import { ByteReader } from '../bits/index.js';
import { type Ask, decodeAsk } from './asks.js';
import { BROADCAST_VERSION, PacketReader } from './packet-format.js';
import type { PeerTable } from './peer-table.js';
import type { Peer } from './peer.js';
import type { TrafficMeter } from './traffic-meter.js';

/** What an inbox needs from its room. */
export interface InboxSettings {
  readonly core: RoomCore;
  readonly traffic: TrafficMeter;
  readonly table: PeerTable;
  readonly peerId: number;
  /** Somebody wants something of this room or of another. */
  onAsk(ask: Ask | 'hello', fromPeerId: number, nowMs: number): void;
  /** Somebody has sent a part of the rig or clip with this hash. */
  onResource(hash: number, nowMs: number): void;
  /** The first packet of a version that this room cannot read. */
  onOtherVersion(): void;
}

/** Takes other rooms' packets apart and passes each message to whom it concerns. */
export class Inbox {
  readonly #settings: InboxSettings;
  readonly #packet = new PacketReader();

  constructor(settings: InboxSettings) {
    this.#settings = settings;
  }

  receive(bytes: Uint8Array, nowMs: number, from: string | undefined): void {
    const { core, traffic, table, peerId } = this.#settings;
    const packet = this.#packet;
    const isSound = packet.open(bytes);
    if (!isSound || packet.peerId !== peerId) {
      traffic.countPacket('received', bytes.length);
      if (!isSound) core.refuse('malformed');
      else if (packet.version !== BROADCAST_VERSION) this.#refuseVersion(packet.version);
      else this.#readMessages(table.find(packet.peerId, from, nowMs), bytes, nowMs);
    }
    packet.close();
  }

  #refuseVersion(version: number): void {
    const { core, onOtherVersion } = this.#settings;
    core.refuse('wrong-version');
    const message = `another player uses version ${version} of the posewire protocol and this one uses version ${BROADCAST_VERSION}, so they cannot see each other`;
    if (core.report('wrong-version', message, undefined, version)) onOtherVersion();
  }

  #readMessages(peer: Peer | undefined, bytes: Uint8Array, nowMs: number): void {
    const { core, traffic, table } = this.#settings;
    const packet = this.#packet;
    if (peer) peer.link.onPacket(bytes.length, nowMs);
    else core.refuse('wrong-sender');
    // The first message bears the packet's header.
    for (let start = 0; packet.next(); start = packet.end) {
      traffic.countBody('received', packet.kind, packet.end - packet.start);
      const code = this.#readMessage(peer, packet, bytes, packet.end - start, nowMs);
      if (code) core.refuse(code);
    }
    if (peer) table.keep(peer);
  }

  /** Returns the code of a refusal. `size` is that of the message with its framing. */
  #readMessage(
    peer: Peer | undefined,
    { kind, slot, start, end }: PacketReader,
    bytes: Uint8Array,
    size: number,
    nowMs: number,
  ): string | void {
    if (kind === 'pose') return peer?.takePose(slot, bytes, start, end, size, nowMs);
    const body = bytes.subarray(start, end);
    // Anyone may ask: a peer that has just reconnected needs the others before they know it again.
    if (kind === 'ask' || kind === 'ask-resource') {
      const ask = decodeAsk({ kind, slot, body });
      return ask ? this.#settings.onAsk(ask, this.#packet.peerId, nowMs) : 'malformed';
    }
    if (!peer) return;
    if (kind === 'description') return peer.takeDescription(slot, body, size, nowMs);
    if (kind === 'event') return peer.takeEvent(slot, body, size, nowMs);
    if (kind === 'leave') return this.#settings.table.leave(peer, slot);
    if (kind === 'part') return this.#readPart(peer, body, nowMs);
    if (!peer.isPresent) return;
    peer.receiver.takePart(body, nowMs);
    this.#settings.onResource(new ByteReader(body).varint(), nowMs);
  }

  #readPart(peer: Peer, part: Uint8Array, nowMs: number): string | void {
    const joined = peer.takePart(part, nowMs);
    if (!joined.ok) return joined.code;
    if (!joined.payload) return;
    const whole = new PacketReader();
    if (!whole.openMessages(joined.payload) || !whole.next() || whole.kind === 'part') return 'malformed';
    return this.#readMessage(peer, whole, joined.payload, joined.payload.length, nowMs);
  }
}
