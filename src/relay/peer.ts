import { checkFunction, checkTime, Emitter, TokenBucket } from '../base/index.js';
import { truncateText } from '../bits/index.js';
import { type Closure, type Connection, createConnection, type Link, type Transfer } from '../net/index.js';
import { wrapTime } from '../playout/index.js';
import {
  ASSET_LANE,
  decodeRecord,
  type Disconnection,
  dismissal,
  type DismissalCode,
  encodeRecord,
  HOSTED_VERSION,
  playerIdOf,
  readDismissal,
  RoomLanes,
  type RoomRecord,
  SECRET_BYTES,
  TEXT_BYTES,
  writeDismissal,
} from '../room/index.js';
import type { Hall } from './hall.js';
import type { HostContext } from './host-context.js';
import type { Admission, HostPeer, RelayPlayer } from './host.js';
import { LocalPlayer } from './local-player.js';

/** A link that stalls delivers its backlog at once, which is no offence. */
const FLOOD_SECONDS = 4;
/** What a connection may send beside poses: entities, records and assets. */
const OTHER_BYTES_PER_SECOND = 2 ** 20;
/** A link that still holds this much of the round before is slower than its poses, which would only grow stale. */
const BACKLOG_BYTES = 1024;
/** A transfer keeps a link's buffer half full on purpose, and poses then have the rest. */
const MAX_BUFFERED_BYTES = 2 ** 15;
/** Room for the other fields of a large message. */
const TRANSFER_MARGIN_BYTES = 4096;

/** What a peer needs of its host. */
export interface Doorway {
  readonly context: HostContext;
  /** The room of this name, created if need be; undefined when there may be no more. */
  findHall(name: string): Hall | undefined;
  /** The peer has joined or closed. */
  onSettled(peer: Peer): void;
}

/** One client's link, from its first packet through its admission to its end. */
export class Peer implements HostPeer {
  readonly #events: Emitter<{ join: [RelayPlayer]; close: [Disconnection] }>;
  readonly on: HostPeer['on'];
  readonly connection: Connection;
  readonly #doorway: Doorway;
  readonly #context: HostContext;
  readonly #linkContext: unknown;
  readonly #lanes: RoomLanes;
  readonly #packets: TokenBucket;
  readonly #bytes: TokenBucket;
  readonly #link: Link;
  #sideLink: Link | undefined;
  #local: LocalPlayer | undefined;
  /** The player, once the host's `join` has fired. */
  #announced: RelayPlayer | undefined;
  #verdict: Disconnection | undefined;

  constructor(doorway: Doorway, link: Link, linkContext: unknown) {
    const context = (this.#context = doorway.context);
    const { limits } = context;
    this.#doorway = doorway;
    this.#link = link;
    this.#linkContext = linkContext;
    this.#events = new Emitter((error) => context.fault(error));
    this.on = this.#events.on;
    this.#packets = new TokenBucket(limits.packetsPerSecond, FLOOD_SECONDS);
    this.#bytes = new TokenBucket(limits.uploadBytesPerSecond, FLOOD_SECONDS);
    const connection = (this.connection = createConnection({
      role: 'server',
      link: this.#counted(link),
      declarations: context.messages,
      onHello: (hello) => this.#onHello(hello),
      ownDelayMs: () => context.strain.delayMs,
      timeoutMs: limits.timeoutMs,
      maxPacketBytes: link.ordered ? limits.packetBytes : undefined,
      maxTransferBytes: limits.assetBytes + TRANSFER_MARGIN_BYTES,
      maxBufferedBytes: MAX_BUFFERED_BYTES,
      bytesPerSecond: context.bytesPerSecond + OTHER_BYTES_PER_SECOND,
    }));
    this.#lanes = new RoomLanes(connection, {
      onBundle: (bundle) => this.#local?.intake.takeBundle(bundle) ?? false,
      onDelivered: (token) => this.#local?.viewer.acknowledge(token),
      onLost: (token) => this.#local?.viewer.makeUpFor(token),
      onRecord: (record) => this.#local?.takeRecord(record),
      onAsset: (hash, bytes) => this.#local?.hall.assets.receive(this.#local.member, hash, bytes),
      refuse: (code) => context.refuse(code),
    });
    connection.on('progress', (transfer) => this.#checkUpload(transfer));
    connection.on('error', (error) => context.fault(error));
    connection.on('close', (closure) => this.#onClose(closure));
    connection.update(context.nowMs);
  }

  get player(): RelayPlayer | undefined {
    return this.#local?.member;
  }

  get ordered(): boolean {
    return this.connection.ordered;
  }

  receive(packet: Uint8Array, nowMs: number): void {
    const bytes = this.#context.busy ? new Uint8Array(packet) : packet;
    this.#context.run(checkTime(nowMs), () => this.#receive(bytes));
  }

  setSideLink(link: Link | undefined): void {
    this.connection.setSideLink(link && this.#counted(link));
    this.#sideLink = link;
  }

  isBackedUp(): boolean {
    const link = this.ordered ? this.#link : (this.#sideLink ?? this.#link);
    if ((link.bufferedBytes?.() ?? 0) <= BACKLOG_BYTES) return false;
    return link === this.#sideLink || this.connection.stats.queuedBytes === 0;
  }

  abort(reason = 'the link was lost', code?: DismissalCode): void {
    this.#context.run(this.#context.nowMs, () => {
      if (code) this.#verdict ??= dismissal(code, reason);
      this.connection.abort(reason);
    });
  }

  /** Ends the connection, and tells the client why. */
  dismiss(disconnection: Disconnection): void {
    const { connection } = this;
    if (connection.state === 'closed') return;
    const words = writeDismissal((this.#verdict = disconnection));
    connection.close(words);
    // On a link that loses packets it would wait for acks, and keep its seat meanwhile.
    connection.abort(words);
  }

  #counted(link: Link): Link {
    const { packets, bytes } = this.#context.totals;
    checkFunction('link.send', link?.send);
    return {
      ordered: link.ordered,
      bufferedBytes: () => link.bufferedBytes?.() ?? 0,
      send(packet) {
        packets.sent++;
        bytes.sent += packet.length;
        link.send(packet);
      },
    };
  }

  #receive(packet: Uint8Array): void {
    const context = this.#context;
    const { limits, totals, nowMs } = context;
    totals.packets.received++;
    totals.bytes.received += packet.length;
    if (!this.#packets.take(nowMs)) {
      return this.dismiss(dismissal('rate-limited', `a client may send ${limits.packetsPerSecond} packets a second`));
    }
    if (!this.#bytes.take(nowMs, packet.length)) {
      return this.dismiss(dismissal('rate-limited', `a client may send ${limits.uploadBytesPerSecond} bytes a second`));
    }
    const code = packet.length > limits.packetBytes ? 'too-large' : this.connection.receive(packet, nowMs);
    if (code) context.refuse(code);
  }

  #onHello(bytes: Uint8Array): void {
    const context = this.#context;
    const hello = bytes[0] === HOSTED_VERSION ? decodeRecord(bytes.subarray(1)) : undefined;
    if (hello?.kind !== 'hello' || hello.secret.length !== SECRET_BYTES || hello.room === '') {
      return this.dismiss(
        dismissal('refused', `the client did not ask for a hosted room of version ${HOSTED_VERSION}`),
      );
    }
    const id = playerIdOf(hello.secret);
    const { admit = () => true } = context.options;
    const decide = (admission: Admission): void => context.run(context.nowMs, () => this.#decide(hello, id, admission));
    const fail = (error: unknown): void => {
      context.fault(error);
      this.dismiss(dismissal('busy', 'the host could not check the request'));
    };
    try {
      const answer = admit({ room: hello.room, name: hello.name, token: hello.token || undefined }, this.#linkContext);
      if (typeof answer === 'object' && answer !== null && 'then' in answer) answer.then(decide, fail);
      else decide(answer);
    } catch (error) {
      fail(error);
    }
  }

  #decide(hello: RoomRecord<'hello'>, id: string, admission: Admission): void {
    const context = this.#context;
    const refuse = (code: DismissalCode, reason: string): void => this.dismiss(dismissal(code, reason));
    if (this.connection.state !== 'connecting') return;
    const answer = admission === true ? {} : admission;
    // Anything but a clear yes is a no, so that a check that forgets to answer lets nobody in.
    if (typeof answer !== 'object' || answer === null || 'refuse' in answer) {
      const reason = (answer || undefined)?.refuse ?? 'the host refused the request';
      return refuse('refused', truncateText(String(reason), TEXT_BYTES.reason));
    }
    const user = answer.user === undefined || answer.user === null ? undefined : String(answer.user);
    const ban = context.bans.find(id, context.nowMs) ?? context.bans.find(user, context.nowMs);
    if (ban !== undefined) return refuse('banned', ban);

    const hall = this.#doorway.findHall(hello.room);
    if (!hall) return refuse('too-many-rooms', `the host may have ${context.limits.rooms} rooms`);
    if (!hall.makeWay(id, hello.attempt)) return refuse('replaced', 'this player has connected again');
    if (hall.closed) return refuse('room-closed', 'the room was closed');
    if (hall.members.size >= hall.capacity) return refuse('room-full', `the room is full, at ${hall.capacity} players`);
    this.connection.update(context.nowMs);
    this.connection.accept(encodeRecord('welcome', { rate: context.rate, wireTime: wrapTime(context.nowMs) }));
    if (this.connection.closure) return;

    const name = truncateText(String(answer.name ?? hello.name), TEXT_BYTES.name);
    const identity = { id, name, user, attempt: hello.attempt, context: this.#linkContext };
    const { member } = (this.#local = new LocalPlayer(hall, this.#lanes, identity, this));
    context.totals.joins++;
    this.#doorway.onSettled(this);
    this.#events.emit('join', member);
    // A listener may have sent them away already.
    if (this.connection.closure) return;
    this.#announced = member;
    context.events.emit('join', member);
    if (!this.connection.closure) hall.announce(member);
  }

  /** Stops an upload that was not asked for at its first packet. */
  #checkUpload(transfer: Transfer): void {
    if (transfer.name !== ASSET_LANE || transfer.state !== 'active') return;
    if (this.#local?.hall.assets.expects(this.#local.member, transfer.label, transfer.totalBytes)) return;
    this.#context.refuse('unexpected');
    transfer.cancel();
  }

  #onClose(closure: Closure): void {
    const { totals, events } = this.#context;
    // What a client says of its own leaving is text, and no code of ours.
    const disconnection = this.#verdict ?? readDismissal({ ...closure, remote: false });
    totals.disconnections[disconnection.code] = (totals.disconnections[disconnection.code] ?? 0) + 1;
    this.#doorway.onSettled(this);
    this.#local?.leave();
    if (this.#announced) events.emit('leave', this.#announced, disconnection);
    this.#events.emit('close', disconnection);
    this.#events.clear();
  }
}
