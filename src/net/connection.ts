import type { Subscribe } from '../base/index.js';
import type { Message, Rpc } from '../schema/index.js';
import type { Link } from './link.js';

/** `closing` is the wait, after `close`, for reliable messages to be acknowledged. */
export type ConnectionState = 'connecting' | 'open' | 'closing' | 'closed';

/**
 * Why a connection ended.
 * - `closed`: one end called `close`.
 * - `refused`: the server refused, or the ends disagree on `link.ordered`.
 * - `timeout`: the peer was silent, or the handshake was unfinished, for `timeoutMs`.
 * - `stalled`: reliable data made no progress, or the link's buffer stayed full.
 * - `overflow`: reliable data could not be queued, or a large message could not be sent.
 * - `wrong-version`, `wrong-declarations`: the ends differ in their protocol, or in their declared messages.
 * - `link-failed`: `abort` was called, or an ordered link's `send` threw.
 */
export type CloseCode =
  | 'closed'
  | 'refused'
  | 'timeout'
  | 'stalled'
  | 'overflow'
  | 'wrong-version'
  | 'wrong-declarations'
  | 'link-failed';

/** How a connection ended. */
export interface Closure {
  /** The cause, as a fixed word. */
  readonly code: CloseCode;
  /** The cause, in words for a person. When `remote` is true, this is the peer's own text. */
  readonly reason: string;
  /** Whether it was the peer that ended it. */
  readonly remote: boolean;
}

/** Why a packet was refused. A refused packet changes nothing but a counter. */
export type RefusalCode = 'malformed' | 'too-large' | 'unexpected' | 'wrong-session' | 'stale' | 'bad-message';

/** A total for each direction. */
export interface Traffic {
  /** The total that has gone out. */
  readonly sent: number;
  /** The total that has come in. */
  readonly received: number;
}

/** Running totals and current estimates. */
export interface ConnectionStats {
  /** How many packets have been sent and received. */
  readonly packets: Traffic;
  /** How many bytes have been sent and received. */
  readonly bytes: Traffic;
  /** Bytes by `headers`, `unreliable`, `latest`, `reliable`, `rpc`, `large` and each lane's name. They add up to `bytes`. */
  readonly channels: Readonly<Record<string, Traffic>>;
  /** The time that a packet and its answer take. Undefined until it has been measured. */
  readonly roundTripMs: number | undefined;
  /** The mean difference between one round trip and the next. */
  readonly jitterMs: number;
  /** The recent share of sent packets that went unacknowledged, 0 to 1. */
  readonly loss: number;
  /** Packets, and things inside them, that were refused, by code. */
  readonly refused: Readonly<Record<string, number>>;
  /** The send rate now allowed: the limit, or less after backing off. */
  readonly bytesPerSecond: number;
  /** True while nothing that was sent has been acknowledged for a long time. `allowance` is then 0. */
  readonly stalled?: boolean;
  /** Reliable and large data that is not yet delivered. */
  readonly queuedBytes: number;
  /** Segments of reliable and large data that were sent again. */
  readonly resent: number;
  /** Unreliable messages that were dropped unsent, from a queue that was full or seconds behind. */
  readonly dropped: number;
}

/** How a transfer ended. `failed` means that the connection closed, or that a limit at either end ruled it out. */
export type TransferOutcome = 'done' | 'cancelled' | 'failed';

/** A large message on its way, at either end. */
export interface Transfer {
  /** The name of its message or lane. */
  readonly name: string;
  /** The `label` that its sender gave. */
  readonly label: string;
  /** Its size on the wire, so after any compression. */
  readonly totalBytes: number;
  /** How much of `totalBytes` has been delivered. */
  readonly transferredBytes: number;
  /** `active` while it is on its way, and then how it ended. */
  readonly state: 'active' | TransferOutcome;
  /** Why it failed, in words. */
  readonly failure: string | undefined;
  /** Resolves to how it ended. It never rejects. */
  readonly finished: Promise<TransferOutcome>;
  /** Stops it at both ends. A cancel can cross with the last parts, so the other end may still see it done. */
  cancel(): void;
}

/** How to send one large message. */
export interface TransferOptions {
  /** Up to 128 bytes of text that the receiver sees from the start, such as a file's name. */
  readonly label?: string;
  /** Its weight against other traffic. The default is the message's own, or 1. */
  readonly priority?: number;
  /** Deflate it, if that makes it smaller. The default is the message's own setting, or false. */
  readonly compress?: boolean;
  /** Called as parts are delivered, and when it ends. */
  onProgress?(transfer: Transfer): void;
}

/**
 * What a layer on top of the connection hears on its lane. A payload is valid only during the call, except in
 * `receiveLarge`.
 */
export interface LaneHandlers {
  /** An unreliable payload. Return false to withhold its ack; the rest of its packet still counts. */
  receive?(payload: Uint8Array, nowMs: number): boolean | void;
  /** A payload from the peer's `sendReliable`. These arrive once each, and in order. */
  receiveReliable?(payload: Uint8Array, nowMs: number): void;
  /** A payload from the peer's `transfer`, once all of it is here. It is the handler's to keep. */
  receiveLarge?(payload: Uint8Array, transfer: Transfer, nowMs: number): void;
  /** The peer accepted the payload sent with `token`. On an ordered link: the link took it. */
  delivered?(token: unknown, nowMs: number): void;
  /** The payload sent with `token` was refused or is overdue. `delivered` can still follow an overdue one. */
  lost?(token: unknown, nowMs: number): void;
}

/** Raw payloads, for a layer that has its own format, such as snapshots or poses. */
export interface Lane {
  /**
   * Copies an unreliable payload into the packet being filled. Returns false, and sends nothing, when
   * `connection.allowance` is used up. With a `token`, `delivered` or `lost` reports its fate.
   */
  send(payload: Uint8Array, nowMs: number, token?: unknown): boolean;
  /** Queues a copy of up to 64 KiB on the reliable channel, in order with declared messages. */
  sendReliable(payload: Uint8Array, priority?: number): void;
  /** What the reliable channel holds undelivered, from every lane and message. At `maxQueuedBytes` the connection ends. */
  queuedReliableBytes(): number;
  /** Starts a transfer. `payload` is not copied, so many connections can share it; leave it unchanged. */
  transfer(payload: Uint8Array, options?: TransferOptions): Transfer;
}

/** What a connection reports. */
export interface ConnectionEvents {
  /** The handshake is done. `greeting` is the client's `hello` on the server, and the server's reply on the client. */
  open: [greeting: Uint8Array];
  /** Fires once, however it ends. */
  close: [closure: Closure];
  /** An incoming transfer began, advanced or ended. */
  progress: [transfer: Transfer];
  /** `ordered` changed, because a side link came into use or fell silent. */
  route: [ordered: boolean];
  /** One of your listeners threw. With nobody listening here, `receive` or `update` throws it once its work is done. */
  error: [error: unknown];
}

/** How to make one call. */
export interface CallOptions {
  /** How long to wait for the reply. 10,000 by default. */
  readonly timeoutMs?: number;
}

/** What a handler gives back: the result, or nothing if the call declares no result fields. */
export type Reply<Result> = keyof Result extends never ? Result | void : Result;

/** One end of a connection. It owns no socket, timer or clock: feed it with `receive`, and drive it with `update`. */
export interface Connection {
  /** Whether it is connecting, open, closing or closed. */
  readonly state: ConnectionState;
  /** How it ended. It is set once `state` is `closed`. */
  readonly closure: Closure | undefined;
  /** Its totals and estimates. Each read builds a new object. */
  readonly stats: ConnectionStats;
  /** The smoothed round trip; undefined until measured. */
  readonly roundTripMs: number | undefined;
  /** Whether unreliable data now travels on an ordered link, where none of it is lost. */
  readonly ordered: boolean;
  /** The largest unreliable payload or message. It can shrink at the handshake, to suit the peer. */
  readonly maxPayloadBytes: number;
  /** The largest lane payload that still fits in the packet being filled. */
  readonly spareBytes: number;
  /** When `update` next has work. Any other call can bring it forward. */
  readonly deadlineMs: number;
  /** Adds a listener, and returns the function that removes it. */
  readonly on: Subscribe<ConnectionEvents>;

  /** Takes one packet from either link, and keeps no part of it. Returns a code when it refuses the packet. */
  receive(packet: Uint8Array, nowMs: number): RefusalCode | undefined;
  /** Sends what is due, and runs retries and time-outs. It is cheap before `deadlineMs`, so call it every frame. */
  update(nowMs: number): void;
  /** As `update`, without waiting for a packet to fill. Call it at the end of a tick. */
  flush(nowMs: number): void;

  /** Queues a message on its channel, even before the connection is open. Does nothing once it is closed. */
  send<T>(message: Message<T>, value: T): void;
  /** As `send` for a message on the `large` channel, with progress and cancel. */
  transfer<T>(message: Message<T>, value: T, options?: TransferOptions): Transfer;
  /** Adds a listener for a message, and returns the function that removes it. */
  onMessage<T>(message: Message<T>, listener: (value: T) => void): () => void;
  /** Calls the peer's handler. Rejects with an `RpcError`. */
  call<Request, Result>(rpc: Rpc<Request, Result>, request: Request, options?: CallOptions): Promise<Result>;
  /** Answers a call, and returns the function that stops that. The message of what `handler` throws reaches the caller. */
  handle<Request, Result>(
    rpc: Rpc<Request, Result>,
    handler: (request: Request) => Reply<NoInfer<Result>> | PromiseLike<Reply<NoInfer<Result>>>,
  ): () => void;

  /** Opens lane `id`, from 0 to 7, which is the same at both ends. Its bytes are counted under `name`. */
  openLane(id: number, name: string, handlers: LaneHandlers): Lane;
  /** How many bytes of lane payloads the rate and the link's buffer allow now. The last payload may overshoot it. */
  allowance(nowMs: number): number;
  /**
   * Gives an ordered connection a second, unordered link, or takes it away. Unreliable data uses it for as long as it
   * is seen to work, and reliable data never does, so nothing reliable is lost when it dies.
   */
  setSideLink(link: Link | undefined): void;

  /** Lets in a client that `onHello` was asked about, with an optional reply for its `open` event. */
  accept(reply?: Uint8Array): void;
  /** Turns such a client away. */
  refuse(reason: string): void;
  /** Delivers the reliable messages already queued, and then ends the connection. Transfers fail. */
  close(reason?: string): void;
  /** Ends it at once and sends nothing, for when the link itself has gone. */
  abort(reason?: string): void;
}
