import { checkFunction, checkTime, Emitter, TokenBucket } from '../../base/index.js';
import { truncateText } from '../../bits/index.js';
import {
  ASSET_LANE,
  decodeRecord,
  type Disconnection,
  dismissal,
  type DismissalCode,
  encodeRecord,
  HOSTED_VERSION,
  levelOf,
  playerIdOf,
  readDismissal,
  RoomLanes,
  type RoomRecord,
  SECRET_BYTES,
  TEXT_BYTES,
  writeDismissal,
} from '../../hosted/index.js';
import {
  type Closure,
  type Connection,
  type CopyingLink,
  createConnection,
  type Link,
  type Transfer,
} from '../../net/index.js';
import { wrapTime } from '../../playout/index.js';
import type { Admission, HostPeer, RelayPlayer } from '../api.js';
import type { HostRoom } from '../room/room.js';
import type { Services } from '../services.js';
import { LocalPlayer, type PlayerHost, type PlayerLink } from './local-player.js';
import type { Sessions } from './sessions.js';

/** A link that stalls delivers its backlog at once, which is no offence. */
const FLOOD_SECONDS = 4;
/** What a connection may send beside poses: entities, records and assets. */
const OTHER_BYTES_PER_SECOND = 2 ** 20;
/** A transfer keeps a link's buffer half full on purpose, and poses then have the rest. */
const MAX_BUFFERED_BYTES = 2 ** 15;
/** Room for the other fields of a large message. */
const TRANSFER_MARGIN_BYTES = 4096;
/** A rate without a limit is stated as this. */
const MAX_STATED_RATE = 2 ** 30;

/** What a client's link needs of its host. */
export interface LinkHost extends PlayerHost {
  readonly services: Services;
  readonly sessions: Sessions;
  /** The room of this name, created if need be; undefined when there may be no more. */
  findRoom(name: string): HostRoom | undefined;
  /** The client has joined, or its link has closed. */
  onSettled(link: ClientLink): void;
}

/** One client's link, from its first packet through its admission to its end. */
export class ClientLink implements HostPeer, PlayerLink {
  readonly [Symbol.toStringTag] = 'HostPeer';
  readonly #events: Emitter<{ join: [RelayPlayer]; close: [Disconnection] }>;
  readonly on: HostPeer['on'];
  readonly connection: Connection;
  readonly lanes: RoomLanes;
  readonly #host: LinkHost;
  readonly #services: Services;
  /** The transport's word on the client. */
  readonly #context: unknown;
  readonly #packets: TokenBucket;
  readonly #bytes: TokenBucket;
  #local: LocalPlayer | undefined;
  /** The player, once the host's `join` has fired. */
  #announced: RelayPlayer | undefined;
  #verdict: Disconnection | undefined;

  constructor(host: LinkHost, link: Link, context: unknown) {
    const { settings, counters, faults, loop } = host.services;
    const { limits } = settings;
    this.#host = host;
    this.#services = host.services;
    this.#context = context;
    this.#events = new Emitter(faults.report);
    this.on = this.#events.on;
    this.#packets = new TokenBucket(limits.packetsPerSecond, FLOOD_SECONDS);
    this.#bytes = new TokenBucket(limits.uploadBytesPerSecond, FLOOD_SECONDS);
    const connection = (this.connection = createConnection({
      role: 'server',
      link: this.#counted(link),
      declarations: settings.messages,
      onHello: (hello) => this.#onHello(hello),
      ownDelayMs: (): number => Math.max(host.strain.delayMs, this.lanes.inbound.at(loop.nowMs) ?? 0),
      timeoutMs: limits.timeoutMs,
      maxPacketBytes: link.ordered ? limits.packetBytes : undefined,
      maxTransferBytes: limits.assetBytes + TRANSFER_MARGIN_BYTES,
      maxBufferedBytes: MAX_BUFFERED_BYTES,
      bytesPerSecond: settings.bytesPerSecond + OTHER_BYTES_PER_SECOND,
    }));
    this.lanes = new RoomLanes(connection, {
      onBundle: (bundle) => this.#local?.intake.receiver.takeBundle(bundle, loop.nowMs) ?? false,
      onDelivered: (token) => this.#local?.viewer.acknowledge(token),
      onLost: (token) => this.#local?.viewer.makeUpFor(token),
      onRecord: (record) => this.#local?.takeRecord(record, loop.nowMs),
      onAsset: (hash, bytes) => this.#local?.room.assets.receive(this.#local.member, hash, bytes),
      refuse: (code) => counters.refuse(code),
    });
    connection.on('progress', (transfer) => this.#checkUpload(transfer));
    connection.on('error', faults.report);
    connection.on('close', (closure) => this.#onClose(closure));
    connection.update(loop.nowMs);
  }

  get player(): RelayPlayer | undefined {
    return this.#local?.member;
  }

  get ordered(): boolean {
    return this.connection.ordered;
  }

  receive(packet: Uint8Array, nowMs: number): void {
    this.#services.loop.receive(checkTime(nowMs), packet, this.#receive);
  }

  setSideLink(link: Link | undefined): void {
    this.connection.setSideLink(link && this.#counted(link));
  }

  abort(reason = 'the link was lost', code?: DismissalCode): void {
    const { loop } = this.#services;
    loop.run(loop.nowMs, () => {
      if (code) this.#verdict ??= dismissal(code, reason);
      this.connection.abort(reason);
    });
  }

  /** Ends the connection, and tells the client why. */
  dismiss(disconnection: Disconnection): void {
    const { connection } = this;
    if (connection.state === 'closed') return;
    const words = writeDismissal((this.#verdict = disconnection));
    this.#local?.session?.acknowledge();
    connection.close(words);
    // On a link that loses packets it would wait for acks, and keep its place meanwhile.
    connection.abort(words);
  }

  #counted(link: CopyingLink): CopyingLink {
    const { packets, bytes } = this.#services.counters;
    checkFunction('link.send', link?.send);
    return {
      ordered: link.ordered,
      copies: link.copies,
      bufferedBytes: () => link.bufferedBytes?.() ?? 0,
      send(packet) {
        packets.sent++;
        bytes.sent += packet.length;
        return link.send(packet);
      },
    };
  }

  readonly #receive = (packet: Uint8Array): void => {
    const { settings, counters, loop } = this.#services;
    const { limits } = settings;
    const { nowMs } = loop;
    counters.packets.received++;
    counters.bytes.received += packet.length;
    if (!this.#packets.take(nowMs)) {
      return this.dismiss(dismissal('rate-limited', `a client may send ${limits.packetsPerSecond} packets a second`));
    }
    if (!this.#bytes.take(nowMs, packet.length)) {
      return this.dismiss(dismissal('rate-limited', `a client may send ${limits.uploadBytesPerSecond} bytes a second`));
    }
    const code = packet.length > limits.packetBytes ? 'too-large' : this.connection.receive(packet, nowMs);
    if (code) counters.refuse(code);
  };

  #onHello(bytes: Uint8Array): void {
    const { settings, faults, loop } = this.#services;
    const hello = bytes[0] === HOSTED_VERSION ? decodeRecord(bytes.subarray(1)) : undefined;
    if (hello?.kind !== 'hello' || hello.secret.length !== SECRET_BYTES || hello.room === '') {
      return this.dismiss(
        dismissal('refused', `the client did not ask for a hosted room of version ${HOSTED_VERSION}`),
      );
    }
    const id = playerIdOf(hello.secret);
    const { admit = () => true } = settings;
    const decide = (admission: Admission): void => loop.run(loop.nowMs, () => this.#decide(hello, id, admission));
    const fail = (error: unknown): void => {
      faults.report(error);
      this.dismiss(dismissal('busy', 'the host could not check the request'));
    };
    try {
      const answer = admit({ room: hello.room, name: hello.name, token: hello.token || undefined }, this.#context);
      if (typeof answer === 'object' && answer !== null && 'then' in answer) answer.then(decide, fail);
      else decide(answer);
    } catch (error) {
      fail(error);
    }
  }

  #decide(hello: RoomRecord<'hello'>, id: string, admission: Admission): void {
    const { settings, counters, faults, loop } = this.#services;
    const refuse = (code: DismissalCode, reason: string): void => this.dismiss(dismissal(code, reason));
    if (this.connection.state !== 'connecting') return;
    const answer = admission === true ? {} : admission;
    // Anything but a clear yes is a no, so that a check that forgets to answer lets nobody in.
    if (typeof answer !== 'object' || answer === null || 'refuse' in answer) {
      const reason = (answer || undefined)?.refuse ?? 'the host refused the request';
      return refuse('refused', truncateText(String(reason), TEXT_BYTES.reason));
    }
    const user = answer.user === undefined || answer.user === null ? undefined : String(answer.user);
    const ban = this.#host.moderator.bans.find({ id, user }, loop.nowMs);
    if (ban !== undefined) return refuse('banned', ban);
    const { sessions } = this.#host;
    const kick = sessions.findKick(id, hello.attempt);
    if (kick !== undefined) return refuse('kicked', kick);

    const room = this.#host.findRoom(hello.room);
    if (!room) return refuse('too-many-rooms', `the host may have ${settings.limits.rooms} rooms`);
    if (!room.makeWay(id, hello.attempt)) return refuse('replaced', 'this player has connected again');
    if (room.closed) return refuse('room-closed', 'the room was closed');
    if (room.members.size >= room.capacity) return refuse('room-full', `the room is full, at ${room.capacity} players`);
    this.connection.update(loop.nowMs);
    const welcome = { rate: settings.rate, wireTime: wrapTime(loop.nowMs) };
    const session = levelOf(hello.attempt) > 1 ? sessions.find(room.name, id, user) : undefined;
    const rates = {
      posesPerSecond: Math.min(settings.limits.posesPerSecond, MAX_STATED_RATE),
      chatsPerSecond: Math.min(settings.limits.chatsPerSecond, MAX_STATED_RATE),
      tellsPerSecond: Math.min(settings.limits.tellsPerSecond, MAX_STATED_RATE),
    };
    this.connection.accept(encodeRecord(session ? 'terms' : 'welcome', { ...welcome, ...rates, ...session?.terms }));
    if (this.connection.closure) return;

    const isNameGiven = answer.name !== undefined && answer.name !== null;
    // The client may not have heard that its last change of name went through.
    const name = truncateText(String(answer.name ?? session?.chosenName ?? hello.name), TEXT_BYTES.name);
    const identity = { id, name, isNameGiven, user, attempt: hello.attempt, context: this.#context };
    const { member } = (this.#local = new LocalPlayer(this.#host, room, this, identity, session));
    counters.joins++;
    this.#host.onSettled(this);
    this.#events.emit('join', member);
    // A listener may have sent them away already.
    if (this.connection.closure) return;
    this.#announced = member;
    faults.events.emit('join', member);
    if (!this.connection.closure) room.announce(member);
  }

  /** Stops an upload that was not asked for at its first packet. */
  #checkUpload(transfer: Transfer): void {
    if (transfer.name !== ASSET_LANE || transfer.state !== 'active') return;
    if (this.#local?.room.assets.expects(this.#local.member, transfer.label, transfer.totalBytes)) return;
    this.#services.counters.refuse('unexpected');
    transfer.cancel();
  }

  #onClose(closure: Closure): void {
    const { counters, faults } = this.#services;
    // What a client says of its own leaving is text, and no code of ours.
    const disconnection = this.#verdict ?? readDismissal({ ...closure, remote: false });
    counters.disconnections[disconnection.code] = (counters.disconnections[disconnection.code] ?? 0) + 1;
    this.#host.onSettled(this);
    this.#local?.leave(disconnection);
    if (this.#announced) faults.events.emit('leave', this.#announced, disconnection);
    this.#events.emit('close', disconnection);
    this.#events.clear();
  }
}
