import { carryProps, type PropLink, Publisher } from '../avatar/index.js';
import { checkFunction, checkNumber, checkTime, Emitter, tagged } from '../base/index.js';
import { checkText } from '../bits/index.js';
import {
  type Attachment,
  attemptOf,
  avatarIdOf,
  countMessages,
  type Disconnection,
  dismissal,
  encodeBroadcast,
  encodeRecord,
  HOSTED_VERSION,
  playerIdOf,
  readDismissal,
  SECRET_BYTES,
  StandingListeners,
  TEXT_BYTES,
} from '../hosted/index.js';
import { type Connection, createConnection, type Link } from '../net/index.js';
import { createCatalogue, type Declaration } from '../schema/index.js';
import type { ReplicaEvents } from '../state/index.js';
import { AssetExchange } from './asset-exchange.js';
import { type ClientParts, ClientSession } from './client-session.js';
import { addStats, NO_STATS } from './client-stats.js';
import { createHostedCore } from './hosted-core.js';
import type { HostedClient, HostedClientOptions, HostedRoom } from './hosted-room.js';
import { Messenger } from './messenger.js';
import { OwnView } from './own-view.js';

/** Half of what a host allows by default, so that a backlog which arrives at once after a stall stays within its limit. */
const BYTES_PER_SECOND = 2 ** 19;
/** Heartbeats and requests are looked at this often. */
const UPKEEP_MS = 250;
/** The time that a game gives the room is always a little off the link's. A larger gap means that it has its own clock. */
const SKEW_MS = 100;

const FAREWELL: Disconnection = /* @__PURE__ */ Object.freeze({
  code: 'closed',
  reason: 'the player left',
  retry: false,
});

class Client implements HostedClient {
  readonly [Symbol.toStringTag] = 'HostedClient';
  readonly room: HostedRoom;
  readonly #parts: ClientParts;
  readonly #hello: { readonly secret: Uint8Array; readonly room: string };
  readonly #declarations: readonly Declaration[];
  readonly #timeoutMs: number;
  readonly #linkClock: (() => number) | undefined;
  readonly #listeners: StandingListeners<Connection>;
  #state: HostedRoom['state'] = 'connecting';
  #session: ClientSession | undefined;
  /** Why the current connection is ending, if this end is the one that ends it. */
  #ownReason: Disconnection | undefined;
  /** The totals of the connections that have ended. */
  #pastStats = NO_STATS;
  #attempts = 0;
  #nowMs = 0;
  #upkeepAtMs = 0;

  constructor(options: HostedClientOptions) {
    const { room = 'lobby', name = '', messages = [], entities, timeoutMs = 10_000, linkClock, random } = options;
    checkText('room', room, TEXT_BYTES.room, 1);
    checkText('name', name, TEXT_BYTES.name);
    createCatalogue(messages, 'messages');
    if (entities) createCatalogue(entities, 'entities');
    this.#declarations = messages;
    this.#timeoutMs = checkNumber('timeoutMs', timeoutMs, 100, Infinity);
    this.#linkClock = linkClock && checkFunction('linkClock', linkClock);
    this.#listeners = new StandingListeners(messages);
    const secret = random
      ? Uint8Array.from({ length: SECRET_BYTES }, () => 256 * checkFunction('random', random)())
      : crypto.getRandomValues(new Uint8Array(SECRET_BYTES));
    this.#hello = { secret, room };

    const id = playerIdOf(secret);
    const core = createHostedCore();
    const canSend = (): boolean => this.#open !== undefined && !this.#open.findHold(this.#nowMs);
    const takesClips = (): boolean => (this.#open?.level ?? 1) > 1;
    const idOf = (slot: number): string => avatarIdOf(id, slot);
    const players: ClientParts['players'] = new Map();
    this.#parts = {
      id,
      core,
      worldEvents: new Emitter<ReplicaEvents>((error, event) => core.reportThrow(error, event)),
      players,
      messenger: new Messenger(core, players, name),
      view: new OwnView(),
      publisher: new Publisher({
        core,
        peer: id,
        delivery: 'acked',
        canSend,
        firstSlot: 0,
        idOf,
        get clipWaitMs() {
          return takesClips() ? Infinity : undefined;
        },
      }),
      assets: new AssetExchange(core),
      entities,
    };
    this.room = tagged('Room', this.#createRoom(id));
    carryProps(
      this.room,
      core.props,
      createPropLink(this.#parts, () => this.#open),
    );
  }

  get deadlineMs(): number {
    const ownMs = this.#open ? this.#upkeepAtMs : this.#parts.messenger.waiting.deadlineMs;
    return Math.min(this.#session?.lanes.connection.deadlineMs ?? Infinity, ownMs);
  }

  attach(link: Link, nowMs: number, token = ''): Attachment {
    this.#setTime(nowMs);
    checkText('token', token, TEXT_BYTES.token);
    this.#session?.lanes.connection.abort('another link took its place');
    this.#checkNotClosed('attach a link to');
    const { messenger } = this.#parts;
    const hello = encodeRecord('hello', {
      ...this.#hello,
      name: messenger.name,
      attempt: attemptOf(++this.#attempts),
      token,
    });
    const connection = createConnection({
      role: 'client',
      link,
      declarations: this.#declarations,
      hello: Uint8Array.of(HOSTED_VERSION, ...hello),
      timeoutMs: this.#timeoutMs,
      bytesPerSecond: BYTES_PER_SECOND,
      ownDelayMs: (): number => session.lanes.inbound.at(this.#nowMs) ?? 0,
      // The host's own limit is the one that holds.
      maxPacketBytes: link.ordered ? 65_000 : undefined,
    });
    const session = (this.#session = new ClientSession(this.#parts, connection));
    this.#ownReason = undefined;
    countMessages(connection, this.#declarations, messenger.count);
    this.#listeners.attach(connection);
    const { guard } = this.#parts.core;
    connection.on('open', (greeting) => guard.batch(() => this.#onOpen(session, greeting)));
    connection.on('close', (closure) =>
      guard.batch(() => this.#onEnd(session, this.#ownReason ?? readDismissal(closure))),
    );
    connection.on('error', (error) => this.#parts.core.reportThrow(error, 'message'));
    connection.update(nowMs);
    return {
      get ordered() {
        return connection.ordered;
      },
      receive: (packet, atMs) => void connection.receive(packet, this.#setTime(atMs)),
      setSideLink: (side) => connection.setSideLink(side),
      abort: (reason = 'the link was lost', code) => {
        if (code && session === this.#session) this.#ownReason = dismissal(code, reason);
        connection.abort(reason);
      },
    };
  }

  update(nowMs: number): void {
    this.#setTime(nowMs);
    const { core, messenger, publisher } = this.#parts;
    core.guard.run(() => {
      this.#upkeepAtMs = this.#nowMs + UPKEEP_MS;
      messenger.waiting.expire(this.#nowMs);
      messenger.sender.update(this.#nowMs);
      core.props.update(this.#nowMs);
      if (this.#open) this.#open.update(this.#nowMs);
      else publisher.dropUntold();
    });
    this.#session?.lanes.connection.flush(nowMs);
  }

  get #open(): ClientSession | undefined {
    return this.#state === 'open' ? this.#session : undefined;
  }

  #createRoom(id: string): HostedRoom {
    const { core, worldEvents, players, publisher, assets, messenger, view } = this.#parts;
    const listeners = this.#listeners;
    const noEntities = new Map();
    const state = (): HostedRoom['state'] => this.#state;
    const session = (): ClientSession | undefined => this.#session;
    const pastStats = (): typeof NO_STATS => addStats({ ...NO_STATS, refused: core.refused }, this.#pastStats);
    return {
      id,
      players,
      avatars: core.avatars,
      on: core.events.on,
      get state() {
        return state();
      },
      get stats() {
        return { ...addStats(pastStats(), session()?.lanes.connection.stats ?? NO_STATS), flow: session()?.flow };
      },
      world: {
        get entities() {
          return session()?.replica?.entities ?? noEntities;
        },
        get timeMs() {
          return session()?.replica?.timeMs;
        },
        on: worldEvents.on,
        all: (type) => session()?.replica?.all(type) ?? [],
      },
      publish: (rig, options) => (this.#checkNotClosed('publish in'), publisher.publish(rig, options)),
      share: (bytes, options) => (this.#checkNotClosed('share in'), assets.share(bytes, options)),
      fetch: async (hash, options) => (this.#checkNotClosed('fetch from'), assets.fetch(hash, options)),
      update: (nowMs) => this.#updateRoom(checkTime(nowMs)),
      close: () => this.#close(),
      chat: (text) => this.#sendSoon(messenger.chat(text)),
      tell: (name, data, to) => this.#sendSoon(messenger.tell(name, data, to)),
      rename: (name) => this.#sendSoon(messenger.rename(name)),
      setViewpoint: (position) => view.setViewpoint(position),
      setFocus: (ids) => view.setFocus(ids),
      broadcast: (name, data) => {
        const event = encodeBroadcast(name, data);
        this.#open?.lanes.sendVolatile(encodeRecord('broadcast', { event }), this.#nowMs);
      },
      send: (message, value) => {
        listeners.check('message', message);
        if (message.channel === 'reliable') return this.#sendSoon(messenger.send(message, value));
        if (this.#open) return this.#open.lanes.connection.send(message, value);
        // Encoding checks the value now, and the decoded copy is safe from later changes to it.
        const copy = message.decode(message.encode(value));
        if (copy.ok && message.channel === 'large') {
          messenger.waiting.add({ send: ({ connection }) => connection.send(message, copy.value) });
        }
      },
      call: (rpc, request, options) => {
        listeners.check('rpc', rpc);
        if (this.#open && messenger.waiting.isEmpty) return this.#open.lanes.connection.call(rpc, request, options);
        return messenger.waiting.addCall(rpc, request, options) as never;
      },
      onMessage: (message, listener) =>
        listeners.add('message', message, listener, (to) =>
          to.onMessage(message, (value) =>
            message.channel === 'reliable' && messenger.isRepeat ? undefined : listener(value),
          ),
        ),
      handle: (rpc, handler) => listeners.add('rpc', rpc, handler, (to) => to.handle(rpc, handler)),
    };
  }

  /** The room's `update`, whose time is on the game's clock. The client's own is on the link's. */
  #updateRoom(roomMs: number): void {
    const { core } = this.#parts;
    const linkMs = this.#linkClock?.() ?? roomMs;
    if (Math.abs(roomMs - linkMs - core.clockSkewMs) > SKEW_MS) {
      core.clockSkewMs = Math.abs(roomMs - linkMs) > SKEW_MS ? roomMs - linkMs : 0;
    }
    this.update(linkMs);
    this.#open?.replica?.update(roomMs - core.clockSkewMs);
  }

  /** Notes the time and passes it through. From the first connection on, `#nowMs` never runs backwards. */
  #setTime(nowMs: number): number {
    this.#nowMs = this.#attempts > 0 ? Math.max(this.#nowMs, checkTime(nowMs)) : checkTime(nowMs);
    return nowMs;
  }

  #checkNotClosed(action: string): void {
    if (this.#state === 'closed') throw new Error(`cannot ${action} a room that is closed`);
  }

  /** Sends what has just been queued, if its turn has come, and passes `result` through. */
  #sendSoon<T>(result: T): T {
    if (this.#open) this.#parts.messenger.waiting.sendReady(this.#open.lanes, this.#nowMs);
    return result;
  }

  #onOpen(session: ClientSession, greeting: Uint8Array): void {
    if (!session.open(greeting, this.#nowMs)) {
      this.#ownReason = { code: 'wrong-version', reason: 'the other end is not a relay of this version', retry: false };
      return session.lanes.connection.close(this.#ownReason.reason);
    }
    this.#state = 'open';
    this.#upkeepAtMs = this.#nowMs;
    const { core, assets, messenger, view } = this.#parts;
    assets.attach(session.lanes);
    view.restart();
    const hasMissed = messenger.open(session.lanes, session.terms);
    messenger.waiting.setConnected(true);
    messenger.waiting.sendReady(session.lanes, this.#nowMs);
    core.emit('connect');
    if (hasMissed) core.emit('missed');
  }

  #onEnd(session: ClientSession, disconnection: Disconnection): void {
    if (session !== this.#session) return;
    const { core, assets, messenger, publisher } = this.#parts;
    this.#session = undefined;
    this.#pastStats = addStats(this.#pastStats, session.lanes.connection.stats);
    this.#listeners.detach(session.lanes.connection);
    assets.attach(undefined);
    messenger.waiting.setConnected(false);
    publisher.restart();
    session.end(this.#nowMs);
    if (this.#state === 'closed') return;
    if (!disconnection.retry) {
      this.#state = 'closed';
      core.report(disconnection.code, `the room has closed: ${disconnection.reason}`, undefined, 'final');
      return this.#finish(disconnection);
    }
    this.#state = 'connecting';
    // A listener that hears the others leave may close the room. Closing fires its own `disconnect`, in place of this one.
    core.guard.run(() => this.#state !== 'closed' && core.events.emit('disconnect', disconnection));
  }

  #close(): void {
    if (this.#state === 'closed') return;
    const open = this.#open;
    this.#state = 'closed';
    this.#parts.core.guard.run(() => {
      const connection = this.#session?.lanes.connection;
      if (open) this.#parts.messenger.waiting.sendReady(open.lanes, this.#nowMs, true);
      if (connection?.state === 'open') open?.updateLast(this.#nowMs);
      connection?.close(FAREWELL.reason);
      // On a link that loses packets, nobody will be here to wait for the last acks.
      connection?.abort(FAREWELL.reason);
      this.#finish(FAREWELL);
    });
  }

  #finish(disconnection: Disconnection): void {
    const { core, publisher, assets, messenger, worldEvents } = this.#parts;
    publisher.unpublishAll();
    publisher.dropUntold();
    assets.close();
    messenger.close(disconnection === FAREWELL);
    core.emit('disconnect', disconnection);
    core.guard.run(() => worldEvents.clear());
    core.close();
  }
}

/** How props travel in a hosted room. `open` gives the current connection, if it is open. */
function createPropLink({ id, players, publisher }: ClientParts, open: () => ClientSession | undefined): PropLink {
  return {
    peer: id,
    delivery: 'acked',
    isJudged: true,
    publish: (rig, options) => publisher.publish(rig, options),
    get isOpen() {
      return open() !== undefined;
    },
    get isLossy() {
      return open()?.lanes.ordered === false;
    },
    get crowd() {
      return players.size;
    },
    get unsupported() {
      return open()?.level === 1 ? 'the relay is of an older release, so update it' : undefined;
    },
  };
}

/** Creates a hosted room for a transport of your own. `connectRoom` does this for WebSocket and WebRTC. */
export function createHostedClient(options: HostedClientOptions = {}): HostedClient {
  return new Client(options);
}
