import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { NatsConnection } from '@nats-io/transport-node';
import { checkOptionNames, describe } from '../base/index.js';
import { Joiner, splitPayload } from '../net/index.js';
import type { Bus } from '../relay/index.js';
import { errorText, type Log } from './log.js';
import { closeConnection, dropSocket, openConnection } from './nats-connection.js';
import type { NatsOptions } from './options.js';

/** A host's bus, and a second channel on which relays tell each other of bans. */
export interface NatsBus extends Bus {
  readonly connected: boolean;
  notify(notice: object): void;
  onNotice(listener: (notice: unknown) => void): void;
  /** Sends what is queued, for a second at most, and disconnects. */
  close(): Promise<void>;
}

const MAX_MESSAGE_BYTES = 2 ** 24;
/** Senders with a message half received, in one room. One more drops the oldest. */
const MAX_UNFINISHED = 16;
const FLUSH_TIMEOUT_MS = 1000;

class Adapter implements NatsBus {
  connected = true;
  readonly #nats: NatsConnection;
  readonly #prefix: string;
  readonly #log: Log;
  /** The last token of each subject that this relay publishes on, by which parts are told from another's. */
  readonly #sender = randomBytes(6).toString('hex');
  #nextId = 0;

  constructor(nats: NatsConnection, prefix: string, log: Log) {
    this.#nats = nats;
    this.#prefix = prefix;
    this.#log = log;
    void this.#watch();
  }

  publish(room: string, message: Uint8Array): void {
    this.#publish(this.#subjectOf(room), message);
  }

  subscribe(room: string, listener: (message: Uint8Array, nowMs: number) => void): () => void {
    return this.#subscribe(this.#subjectOf(room), (message) => listener(message, performance.now()));
  }

  notify(notice: object): void {
    this.#publish(`${this.#prefix}.notices`, Buffer.from(JSON.stringify(notice)));
  }

  onNotice(listener: (notice: unknown) => void): void {
    this.#subscribe(`${this.#prefix}.notices`, (message) => listener(JSON.parse(new TextDecoder().decode(message))));
  }

  async close(): Promise<void> {
    const timeout = sleep(FLUSH_TIMEOUT_MS, undefined, { ref: false });
    if (this.connected) await Promise.race([this.#nats.flush().catch(() => undefined), timeout]);
    this.connected = false;
    await closeConnection(this.#nats);
  }

  /** A room's name is a player's text, and in a subject dots, wildcards and spaces all mean something. */
  #subjectOf(room: string): string {
    return `${this.#prefix}.rooms.${Buffer.from(room).toString('base64url')}`;
  }

  #publish(subject: string, message: Uint8Array): void {
    // The client would queue it, and stale poses are worth nothing. Hosts ask each other for what they missed.
    const maxPayload = this.connected ? this.#nats.info?.max_payload : undefined;
    if (maxPayload === undefined) return;
    const id = (this.#nextId = (this.#nextId + 1) % 128);
    for (const part of splitPayload(id, message, maxPayload)) this.#nats.publish(`${subject}.${this.#sender}`, part);
  }

  #subscribe(subject: string, listener: (message: Uint8Array) => void): () => void {
    if (this.#nats.isClosed()) return () => undefined;
    const unfinished = new Map<string, Joiner>();
    const take = (sender: string, part: Uint8Array): void => {
      const joiner = unfinished.get(sender) ?? new Joiner(MAX_MESSAGE_BYTES, 1);
      const result = joiner.add(part);
      unfinished.delete(sender);
      if (!result.ok) return this.#log('warn', 'nats-refused', { code: result.code });
      if (result.payload) return listener(result.payload);
      unfinished.set(sender, joiner);
      if (unfinished.size > MAX_UNFINISHED) unfinished.delete(unfinished.keys().next().value!);
    };
    const subscription = this.#nats.subscribe(`${subject}.*`, {
      // A throw from here would land in the client's parser, and end the connection.
      callback: (failure, message) => {
        try {
          if (failure) throw failure;
          take(message.subject, message.data);
        } catch (error) {
          this.#log('error', 'nats-error', { error: errorText(error) });
        }
      },
    });
    return () => subscription.unsubscribe();
  }

  async #watch(): Promise<void> {
    for await (const status of this.#nats.status()) {
      if (status.type === 'error') this.#log('error', 'nats-error', { error: status.error.message });
      if (status.type === 'staleConnection') dropSocket(this.#nats);
      if (status.type === 'close') this.connected = false;
      if (status.type !== 'disconnect' && status.type !== 'reconnect') continue;
      const connected = status.type === 'reconnect';
      if (connected !== this.connected)
        this.#log(connected ? 'info' : 'warn', `nats-${status.type}`, { server: status.server });
      this.connected = connected;
    }
  }
}

/** Connects to NATS, or throws if it cannot. After that it reconnects for as long as it takes. */
export async function connectNats(options: NatsOptions | string, log: Log): Promise<NatsBus> {
  const given: NatsOptions = typeof options === 'string' ? { url: options } : options;
  const { url, prefix = 'posewire' } = checkOptionNames('nats', given, { url: true, prefix: true });
  if (typeof prefix !== 'string' || !/^[\w-]{1,64}(\.[\w-]{1,64}){0,7}$/.test(prefix)) {
    throw new RangeError(
      `nats.prefix must be words of letters, digits, - and _, with dots between, got ${describe(prefix)}`,
    );
  }
  return new Adapter(await openConnection(url), prefix, log);
}
