import { checkInteger, checkNumber, describe, ReentryGuard, type Subscribe } from '../base/index.js';
import { checkText } from '../bits/index.js';
import type { Message, Rpc } from '../schema/index.js';
import { AddressBook } from './address-book.js';
import { Calls } from './calls.js';
import type {
  CallOptions,
  Closure,
  Connection,
  ConnectionEvents,
  ConnectionState,
  ConnectionStats,
  Lane,
  LaneHandlers,
  RefusalCode,
  Transfer,
  TransferOptions,
} from './connection.js';
import { Context } from './context.js';
import { Handshake } from './handshake.js';
import { Inbox } from './inbox.js';
import type { Link } from './link.js';
import { Outbox } from './outbox.js';
import { RawLane } from './raw-lane.js';
import { Recipients } from './recipients.js';
import { Routes } from './routes.js';
import { checkBytes, type ConnectionOptions, resolveLimits } from './settings.js';
import { LANE_COUNT, PACKET } from './wire.js';

type LinkLoad = Pick<ConnectionStats, 'bytesPerSecond' | 'queuedBytes'>;

/** The connection's life from handshake to close, and the one door through which its parts are driven. */
class Endpoint implements Connection {
  readonly [Symbol.toStringTag] = 'Connection';
  closure: Closure | undefined;
  readonly on: Subscribe<ConnectionEvents>;
  readonly #context: Context;
  readonly #book: AddressBook;
  readonly #routes: Routes;
  readonly #outbox: Outbox;
  readonly #calls: Calls;
  readonly #recipients: Recipients;
  readonly #inbox: Inbox;
  readonly #handshake: Handshake;

  #started = false;
  /** When the time-out began: the start, the peer's last good packet, or the call to `close`. */
  #heardAtMs = -Infinity;
  #closeReason = '';
  /** A link or a listener can call back in. Packets that come that way wait until the work in hand is done. */
  readonly #guard = new ReentryGuard();
  #flushWanted = false;

  constructor(options: ConnectionOptions) {
    const context = new Context(resolveLimits(options), (code, reason) => this.#end({ code, reason, remote: false }));
    this.#context = context;
    if (options.ownDelayMs) context.roundTrips.ownDelayMs = options.ownDelayMs;
    this.on = context.events.on;
    this.#book = AddressBook.of(options.declarations);
    this.#routes = new Routes(context, options.link);
    this.#outbox = new Outbox(context, this.#routes);
    this.#calls = new Calls(context, this.#outbox.records);
    this.#recipients = new Recipients(context, this.#book, this.#calls, this.#outbox);
    this.#inbox = new Inbox(context, this.#routes, this.#recipients);
    this.#handshake = new Handshake(context, options, this.#book.catalogue, {
      onHello: (hello) => this.#onHello(hello, options.onHello),
      onOpen: (greeting) => this.#onOpen(greeting),
      onClosed: (closure) => this.#end(closure, false),
    });
  }

  get state(): ConnectionState {
    return this.#context.state;
  }

  get roundTripMs(): number | undefined {
    return this.#routes.fast.roundTripMs;
  }

  get ordered(): boolean {
    return this.#routes.fast.ordered;
  }

  get maxPayloadBytes(): number {
    return this.#context.maxPayloadBytes;
  }

  get spareBytes(): number {
    return Math.max(0, Math.min(this.#routes.fast.spareBytes, this.maxPayloadBytes));
  }

  get stats(): ConnectionStats {
    const { fast, datagram } = this.#routes;
    return {
      ...this.#context.meter.read(),
      roundTripMs: fast.roundTripMs,
      jitterMs: fast.jitterMs,
      loss: fast === datagram ? datagram.loss : 0,
      stalled: this.#routes.isStalled,
      ...this.load,
    };
  }

  get load(): LinkLoad {
    return {
      bytesPerSecond: this.#context.budget.estimate.bytesPerSecond,
      queuedBytes: this.#outbox.records.queuedBytes + this.#outbox.transfers.queuedBytes,
    };
  }

  get deadlineMs(): number {
    const { state, nowMs, limits, linkFailure } = this.#context;
    if (state === 'closed') return Infinity;
    if (!this.#started || this.#flushWanted || this.#guard.pending || linkFailure !== undefined) return nowMs;
    const workMs = state === 'connecting' ? this.#handshake.deadlineMs : this.#outbox.deadlineMs;
    return Math.max(nowMs, Math.min(workMs, this.#calls.deadlineMs, this.#heardAtMs + limits.timeoutMs));
  }

  receive(packet: Uint8Array, nowMs: number): RefusalCode | undefined {
    checkBytes('packet', packet, Infinity);
    this.#setTime(nowMs);
    return this.#work(this.#guard.busy ? new Uint8Array(packet) : packet);
  }

  update(nowMs: number): void {
    this.#setTime(nowMs);
    if (!this.#guard.busy && (this.#isDue || this.#context.unheard.length > 0)) this.#work(undefined);
  }

  flush(nowMs: number): void {
    this.#flushWanted = true;
    this.update(nowMs);
  }

  send<T>(message: Message<T>, value: T): void {
    this.#outbox.send(this.#book.addressOf('message', message), message, value);
  }

  sendEncoded(message: Message, payload: Uint8Array): void {
    const address = this.#book.addressOf('message', message);
    this.#outbox.records.push(address, payload, message.priority, this.#context.meter.reliable);
  }

  sendKept(laneId: number, payload: Uint8Array): void {
    this.#recipients.lanes[laneId]!.sendKept(payload);
  }

  transfer<T>(message: Message<T>, value: T, options: TransferOptions = {}): Transfer {
    return this.#outbox.transfer(this.#book.addressOf('message', message), message, value, options);
  }

  onMessage<T>(message: Message<T>, listener: (value: T) => void): () => void {
    return this.#recipients.listeners.on(
      this.#book.addressOf('message', message),
      listener as (value: unknown) => void,
    );
  }

  call<Request, Result>(rpc: Rpc<Request, Result>, request: Request, options: CallOptions = {}): Promise<Result> {
    return this.#calls.call(this.#book.addressOf('rpc', rpc), rpc, request, options) as Promise<Result>;
  }

  handle<Request, Result>(rpc: Rpc<Request, Result>, handler: (request: Request) => unknown): () => void {
    this.#book.addressOf('rpc', rpc);
    return this.#calls.handle(rpc, handler as (request: unknown) => unknown);
  }

  openLane(id: number, name: string, handlers: LaneHandlers): Lane {
    const taken = this.#recipients.lanes[checkInteger('id', id, 0, LANE_COUNT - 1)];
    if (taken) throw new RangeError(`id ${id} is already the lane ${describe(taken.name)}`);
    const lane = new RawLane(this.#context, this.#outbox, id, checkText('name', name), handlers ?? {});
    this.#recipients.lanes[id] = lane;
    return {
      send: (payload, nowMs, token) => {
        this.#setTime(nowMs);
        return this.#guard.hold(() => lane.send(payload, token));
      },
      sendReliable: (payload, priority) => lane.sendReliable(payload, priority),
      queuedReliableBytes: () => this.#outbox.records.queuedBytes,
      transfer: (payload, options) => lane.transfer(payload, options),
    };
  }

  allowance(nowMs: number): number {
    this.#setTime(nowMs);
    return this.#outbox.allowance;
  }

  setSideLink(link: Link | undefined): void {
    this.#routes.setSideLink(link);
    if (this.state === 'open') this.#act(() => this.#routes.choose());
  }

  accept(reply?: Uint8Array): void {
    this.#act(() => this.#handshake.accept(reply));
  }

  refuse(reason: string): void {
    checkText('reason', reason);
    if (this.#handshake.checkApplicant('refuse')) this.#act(() => this.#context.fail('refused', reason));
  }

  close(reason = 'the connection was closed'): void {
    checkText('reason', reason);
    const context = this.#context;
    if (!context.accepting) return;
    this.#act(() => {
      if (context.state === 'connecting') return context.fail('closed', reason);
      context.state = 'closing';
      this.#closeReason = reason;
      this.#heardAtMs = context.nowMs;
      this.#outbox.transfers.failAll(reason);
      this.#outbox.drain();
      this.#endIfDone();
    });
  }

  abort(reason = 'the link was lost'): void {
    checkText('reason', reason);
    this.#act(() => this.#end({ code: 'link-failed', reason, remote: false }, false));
  }

  get #isDue(): boolean {
    return this.#context.nowMs >= this.deadlineMs;
  }

  #setTime(nowMs: number): void {
    const context = this.#context;
    if (!Number.isFinite(nowMs)) checkNumber('nowMs', nowMs, -Number.MAX_VALUE, Number.MAX_VALUE);
    if (!this.#started) {
      this.#started = true;
      context.nowMs = this.#heardAtMs = nowMs;
    }
    // A frame's timestamp is a little older than a socket event's, so time may seem to step back.
    if (nowMs > context.nowMs) context.nowMs = nowMs;
  }

  /** Takes `packet`, if any, and does all that is due. A packet that has to wait gives no code. */
  #work(packet: Uint8Array | undefined): RefusalCode | undefined {
    let code: RefusalCode | undefined;
    this.#guard.run(() => {
      if (packet) code = this.#take(packet);
      // While packets wait, the last of them runs the timers.
      while (!this.#guard.pending && this.#isDue) {
        this.#runTimers();
        if (!this.#flushWanted) break;
      }
    });
    this.#throwUnheard();
    return code;
  }

  /** Runs an action of the user's that can send packets or call listeners. */
  #act(action: () => void): void {
    this.#guard.hold(action);
    this.#throwUnheard();
  }

  #throwUnheard(): void {
    const { unheard } = this.#context;
    if (unheard.length === 0 || this.#guard.busy) return;
    const errors = unheard.splice(0);
    throw errors.length === 1 ? errors[0] : new AggregateError(errors, `${errors.length} listeners threw`);
  }

  #take(packet: Uint8Array): RefusalCode | undefined {
    const context = this.#context;
    context.meter.packets.received++;
    context.meter.headers.received += packet.length;
    if (context.state === 'closed') {
      this.#handshake.repeatFarewell(packet);
      return context.meter.refuse('unexpected');
    }
    const isHandshake = packet[0] === PACKET.hello || packet[0] === PACKET.welcome || packet[0] === PACKET.close;
    const code = isHandshake ? this.#handshake.receive(packet) : this.#inbox.receive(packet);
    if (code) return context.meter.refuse(code);
    // Repeated hellos must not keep a half-open connection alive, nor acks a closing one.
    if (context.state === 'open' && !isHandshake) this.#heardAtMs = context.nowMs;
    this.#endIfDone();
    return undefined;
  }

  #runTimers(): void {
    const context = this.#context;
    const flush = this.#flushWanted;
    this.#flushWanted = false;
    this.#calls.expire();
    if (context.nowMs >= this.#heardAtMs + context.limits.timeoutMs) this.#timeOut();
    else if (context.state === 'connecting') this.#handshake.update();
    else this.#outbox.pump(flush);
    this.#endIfDone();
  }

  #timeOut(): void {
    const { state, limits, fail } = this.#context;
    if (this.#handshake.mismatched) fail('wrong-declarations', "the client's declarations differ from the server's");
    else if (state === 'connecting') fail('timeout', `the handshake was not done within ${limits.timeoutMs} ms`);
    else if (state === 'closing') fail('stalled', `reliable data was undelivered ${limits.timeoutMs} ms after closing`);
    else fail('timeout', `nothing was heard for ${limits.timeoutMs} ms`);
  }

  #onHello(hello: Uint8Array, onHello: ConnectionOptions['onHello']): void {
    if (!onHello) return this.accept();
    const onError = (error: unknown): void => {
      if (this.state === 'connecting') this.#context.fail('refused', 'the server could not check the hello');
      this.#context.fault(error);
    };
    try {
      // Left unhandled, a rejection that a stranger's hello has caused would end a Node process.
      Promise.resolve(onHello(hello, this)).catch(onError);
    } catch (error) {
      onError(error);
    }
  }

  #onOpen(greeting: Uint8Array): void {
    this.#context.state = 'open';
    this.#heardAtMs = this.#context.nowMs;
    this.#outbox.transfers.onOpen();
    if (this.state === 'open') this.#context.events.emit('open', greeting);
  }

  #endIfDone(): void {
    const { state, linkFailure, fail } = this.#context;
    if (linkFailure !== undefined) this.#end({ code: 'link-failed', reason: linkFailure, remote: false }, false);
    else if (state === 'closing' && this.#outbox.records.sender.idle) fail('closed', this.#closeReason);
  }

  #end(closure: Closure, tellPeer = true): void {
    if (this.#context.state === 'closed') return;
    this.#context.state = 'closed';
    this.closure = closure;
    if (tellPeer) this.#handshake.sayFarewell(closure.code, closure.reason);
    this.#calls.failAll(closure.reason);
    this.#outbox.clear(closure.reason);
    this.#inbox.clear();
    this.#recipients.transfers.failAll(closure.reason);
    this.#context.events.emit('close', closure);
  }
}

/** As `send`, for a reliable message that is already encoded. `payload` is not copied. */
export function sendEncoded(connection: Connection, message: Message, payload: Uint8Array): void {
  (connection as Endpoint).sendEncoded(message, payload);
}

/** As a lane's `sendReliable`, for a payload that will never change. It is not copied, so a crowd can share it. */
export function sendKept(connection: Connection, laneId: number, payload: Uint8Array): void {
  (connection as Endpoint).sendKept(laneId, payload);
}

/** Two of a connection's `stats`, without the cost of gathering the rest. */
export function linkLoadOf(connection: Connection): LinkLoad {
  return (connection as Endpoint).load;
}

/** Creates one end of a connection over any datagram or stream link. A client says hello at its first `update`. */
export function createConnection(options: ConnectionOptions): Connection {
  return new Endpoint(options);
}
