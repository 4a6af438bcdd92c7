import { checkFunction, checkNumber, checkTime, Emitter, explain } from '../../base/index.js';
import { checkText } from '../../bits/index.js';
import { type Connection, createConnection, type Link } from '../../net/index.js';
import { createCatalogue, type Declaration } from '../../schema/index.js';
import type { ReplicaEvents } from '../../state/index.js';
import { RoomCore } from '../room-core.js';
import { AssetExchange } from './asset-exchange.js';
import { type ClientParts, ClientSession } from './client-session.js';
import { addStats, NO_STATS } from './client-stats.js';
import type {
  Attachment,
  Disconnection,
  HostedClient,
  HostedClientOptions,
  HostedRoom,
  HostedRoomEvents,
} from './hosted-room.js';
import { dismissal, playerIdOf, readDismissal } from './identity.js';
import { OwnAvatars } from './own-avatars.js';
import { encodeBroadcast, encodeRecord, HOSTED_VERSION, SECRET_BYTES, TEXT_BYTES } from './records.js';
import type { RoomLanes } from './room-lanes.js';
import { StandingListeners } from './standing-listeners.js';
import { WaitingLine } from './waiting-line.js';

/** Half of what a host allows by default, so that a backlog after a stall is no offence. */
const BYTES_PER_SECOND = 2 ** 19;
/** Heartbeats and requests are looked at this often. */
const UPKEEP_MS = 250;
/** A frame's time is always a little off the link's. More than this is another clock. */
const SKEW_MS = 100;

const FAREWELL: Disconnection = /* @__PURE__ */ Object.freeze({
  code: 'closed',
  reason: 'the player left',
  retry: false,
});

class Client implements HostedClient {
  readonly room: HostedRoom;
  readonly #parts: ClientParts;
  readonly #hello: { readonly secret: Uint8Array; readonly room: string; readonly name: string };
  readonly #declarations: readonly Declaration[];
  readonly #timeoutMs: number;
  readonly #linkClock: (() => number) | undefined;
  readonly #listeners: StandingListeners<Connection>;
  readonly #waiting = new WaitingLine();
  #state: HostedRoom['state'] = 'connecting';
  #session: ClientSession | undefined;
  /** Why this end has ended the connection in hand. */
  #verdict: Disconnection | undefined;
  #pastStats = NO_STATS;
  #attempts = 0;
  #nowMs = 0;
  #upkeepAtMs = 0;
  #updating = false;
  /** Whether the players, avatars and entities of a lost connection are leaving. */
  #emptying = false;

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
    this.#hello = { secret, room, name };

    const id = playerIdOf(secret);
    const core = new RoomCore();
    const canSend = (): boolean => (this.#open?.lanes.allowance(this.#nowMs) ?? 0) > 0;
    this.#parts = {
      core,
      events: core.events as unknown as Emitter<HostedRoomEvents>,
      worldEvents: new Emitter<ReplicaEvents>((error, event) => this.#reportThrow(error, event)),
      players: new Map(),
      own: new OwnAvatars({ core, peer: id, delivery: 'acked', canSend }, id),
      assets: new AssetExchange(core),
      skew: { aheadMs: 0 },
      entities,
    };
    this.room = this.#createRoom(id);
  }

  get deadlineMs(): number {
    const ownMs = this.#open ? this.#upkeepAtMs : this.#waiting.deadlineMs;
    return Math.min(this.#session?.lanes.connection.deadlineMs ?? Infinity, ownMs);
  }

  attach(link: Link, nowMs: number, token = ''): Attachment {
    this.#setTime(nowMs);
    checkText('token', token, TEXT_BYTES.token);
    this.#session?.lanes.connection.abort('another link took its place');
    this.#checkNotClosed('attach a link to');
    const hello = encodeRecord('hello', { ...this.#hello, attempt: ++this.#attempts, token });
    const connection = createConnection({
      role: 'client',
      link,
      declarations: this.#declarations,
      hello: Uint8Array.of(HOSTED_VERSION, ...hello),
      timeoutMs: this.#timeoutMs,
      bytesPerSecond: BYTES_PER_SECOND,
      // The host's own limit is the one that holds.
      maxPacketBytes: link.ordered ? 65_000 : undefined,
    });
    const session = (this.#session = new ClientSession(this.#parts, connection));
    this.#verdict = undefined;
    this.#listeners.attach(connection);
    connection.on('open', (greeting) => this.#onOpen(session, greeting));
    connection.on('close', (closure) => this.#onEnd(session, this.#verdict ?? readDismissal(closure)));
    connection.on('error', (error) => this.#reportThrow(error, 'message'));
    connection.update(nowMs);
    return {
      get ordered() {
        return connection.ordered;
      },
      receive: (packet, atMs) => void connection.receive(packet, this.#setTime(atMs)),
      setSideLink: (side) => connection.setSideLink(side),
      abort: (reason = 'the link was lost', code) => {
        if (code && session === this.#session) this.#verdict = dismissal(code, reason);
        connection.abort(reason);
      },
    };
  }

  update(nowMs: number): void {
    this.#setTime(nowMs);
    if (this.#updating) return;
    this.#updating = true;
    try {
      this.#upkeepAtMs = this.#nowMs + UPKEEP_MS;
      this.#waiting.expire(this.#nowMs);
      const open = this.#open;
      if (!open) this.#parts.own.dropEnded();
      else if (open.lanes.allowance(nowMs) > 0) this.#parts.own.moveTo(open.lanes, this.#nowMs);
      open?.update(this.#nowMs);
      this.#session?.lanes.connection.flush(nowMs);
    } finally {
      this.#updating = false;
    }
  }

  get #open(): ClientSession | undefined {
    return this.#state === 'open' ? this.#session : undefined;
  }

  #createRoom(id: string): HostedRoom {
    const { core, events, worldEvents, players, own, assets } = this.#parts;
    const listeners = this.#listeners;
    const noEntities = new Map();
    const state = (): HostedRoom['state'] => this.#state;
    const session = (): ClientSession | undefined => this.#session;
    const pastStats = (): typeof NO_STATS => addStats({ ...NO_STATS, refused: core.refused }, this.#pastStats);
    return {
      id,
      players,
      avatars: core.avatars,
      on: events.on,
      get state() {
        return state();
      },
      get stats() {
        return addStats(pastStats(), session()?.lanes.connection.stats ?? NO_STATS);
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
      publish: (rig, options) => (this.#checkNotClosed('publish in'), own.publish(rig, options)),
      share: (bytes, options) => (this.#checkNotClosed('share in'), assets.share(bytes, options)),
      fetch: async (hash, options) => (this.#checkNotClosed('fetch from'), assets.fetch(hash, options)),
      update: (nowMs) => this.#updateRoom(checkTime(nowMs)),
      close: () => this.#close(),
      chat: (text) => {
        const record = encodeRecord('chat', { text: checkText('text', text, TEXT_BYTES.chat) });
        this.#whenOpen((lanes) => lanes.sendRecord(record));
      },
      broadcast: (name, data) => {
        const event = encodeBroadcast(name, data);
        this.#open?.lanes.sendVolatile(encodeRecord('broadcast', { event }), this.#nowMs);
      },
      send: (message, value) => {
        listeners.check('message', message);
        if (this.#open) return this.#open.lanes.connection.send(message, value);
        // Going through the bytes checks the value now, and keeps it as it is now.
        const copy = message.decode(message.encode(value));
        if (copy.ok && (message.channel === 'reliable' || message.channel === 'large')) {
          this.#whenOpen(({ connection }) => connection.send(message, copy.value));
        }
      },
      call: (rpc, request, options) => {
        listeners.check('rpc', rpc);
        if (this.#open) return this.#open.lanes.connection.call(rpc, request, options);
        const reply = this.#waiting.addCall(rpc, request, options);
        if (this.#state === 'closed') this.#waiting.dropAll();
        return reply as never;
      },
      onMessage: (message, listener) =>
        listeners.add('message', message, listener, (to) => to.onMessage(message, listener)),
      handle: (rpc, handler) => listeners.add('rpc', rpc, handler, (to) => to.handle(rpc, handler)),
    };
  }

  #updateRoom(roomMs: number): void {
    const { skew } = this.#parts;
    const linkMs = this.#linkClock?.() ?? roomMs;
    if (Math.abs(roomMs - linkMs - skew.aheadMs) > SKEW_MS) {
      skew.aheadMs = Math.abs(roomMs - linkMs) > SKEW_MS ? roomMs - linkMs : 0;
    }
    this.update(linkMs);
    this.#open?.replica?.update(roomMs - skew.aheadMs);
  }

  #setTime(nowMs: number): number {
    this.#nowMs = this.#attempts > 0 ? Math.max(this.#nowMs, checkTime(nowMs)) : checkTime(nowMs);
    return nowMs;
  }

  #checkNotClosed(action: string): void {
    if (this.#state === 'closed') throw new Error(`cannot ${action} a room that is closed`);
  }

  #reportThrow(error: unknown, event: string): void {
    this.#parts.core.report('listener-threw', `a "${event}" listener threw: ${explain(error)}`, error, event);
  }

  #whenOpen(errand: (lanes: RoomLanes) => void): void {
    if (this.#open) errand(this.#open.lanes);
    else if (this.#state === 'connecting') this.#waiting.add(errand);
  }

  #onOpen(session: ClientSession, greeting: Uint8Array): void {
    if (!session.open(greeting, this.#nowMs)) {
      this.#verdict = { code: 'wrong-version', reason: 'the other end is not a relay of this version', retry: false };
      return session.lanes.connection.close(this.#verdict.reason);
    }
    this.#state = 'open';
    this.#upkeepAtMs = this.#nowMs;
    this.#parts.assets.attach(session.lanes);
    this.#parts.own.restart();
    this.#waiting.sendAll(session.lanes, this.#nowMs);
    this.#parts.events.emit('connect');
  }

  #onEnd(session: ClientSession, disconnection: Disconnection): void {
    if (session !== this.#session) return;
    this.#session = undefined;
    this.#pastStats = addStats(this.#pastStats, session.lanes.connection.stats);
    this.#listeners.detach(session.lanes.connection);
    this.#parts.assets.attach(undefined);
    const closedHere = this.#state === 'closed';
    this.#state = disconnection.retry && !closedHere ? 'connecting' : 'closed';
    this.#emptying = true;
    session.end(this.#nowMs);
    this.#emptying = false;
    if (closedHere) return;
    if (disconnection.retry && this.#state === 'closed') return this.#finish(FAREWELL);
    if (disconnection.retry) return this.#parts.events.emit('disconnect', disconnection);
    this.#parts.core.report(disconnection.code, `the room has closed: ${disconnection.reason}`, undefined, 'final');
    this.#finish(disconnection);
  }

  #close(): void {
    if (this.#state === 'closed') return;
    const { reason } = FAREWELL;
    this.update(this.#nowMs);
    if ((this.#state as string) === 'closed') return;
    this.#state = 'closed';
    // The listeners must first hear the rest leave, and `#onEnd` then finishes.
    if (this.#emptying) return;
    const connection = this.#session?.lanes.connection;
    connection?.close(reason);
    // On a link that loses packets, nobody will be here to wait for the last acks.
    connection?.abort(reason);
    this.#finish(FAREWELL);
  }

  #finish(disconnection: Disconnection): void {
    const { own, assets, events, worldEvents } = this.#parts;
    own.unpublishAll();
    assets.close();
    this.#waiting.dropAll();
    events.emit('disconnect', disconnection);
    events.clear();
    worldEvents.clear();
  }
}

/** Creates a hosted room for a transport of your own. `connectRoom` does this for WebSocket and WebRTC. */
export function createHostedClient(options: HostedClientOptions = {}): HostedClient {
  return new Client(options);
}
