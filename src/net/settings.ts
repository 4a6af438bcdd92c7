import { checkBoolean, checkChoice, checkFunction, checkInteger, checkNumber, describe } from '../base/index.js';
import type { Declaration, Message } from '../schema/index.js';
import type { Connection } from './connection.js';
import type { Link } from './link.js';

/** What a connection may send and hold. */
export interface ConnectionLimits {
  /** The largest packet, from 512 to 65,000. 1,200 by default. The smaller of the two ends' values holds for both. */
  readonly maxPacketBytes?: number;
  /** The send-rate limit, every header counted. 1 MiB by default. */
  readonly bytesPerSecond?: number;
  /** How long a message waits for others to share its packet. 10 by default. */
  readonly poolMs?: number;
  /** How long the peer may be silent, and the handshake may take. 10 s by default. */
  readonly timeoutMs?: number;
  /** How long reliable data may go without progress before the connection fails. 30 s by default. */
  readonly stallMs?: number;
  /**
   * The largest transfer that this end accepts, once it is inflated. It is also the most that unfinished transfers may
   * hold. 8 MiB + 4 KiB by default.
   */
  readonly maxTransferBytes?: number;
  /** How much reliable data may wait to be delivered before the connection fails. 4 MiB by default. */
  readonly maxQueuedBytes?: number;
  /** Sending pauses while `link.bufferedBytes()` is at least this, and transfers at half of it. 64 KiB by default. */
  readonly maxBufferedBytes?: number;
}

/** How to set up one end of a connection. */
export interface ConnectionOptions extends ConnectionLimits {
  /** The client speaks first. After the handshake the two ends are alike. */
  readonly role: 'client' | 'server';
  /** What carries packets to the peer. */
  readonly link: Link;
  /** Every message and call in use, in any order. Both ends must list the same. */
  readonly declarations?: readonly Declaration[];
  /** What a client tells the server at the handshake, such as a token. Up to 4,096 bytes, and one packet on a datagram link. */
  readonly hello?: Uint8Array;
  /** Asks a server about a client. Call `accept` or `refuse`, now or later. Without it, every client is accepted. */
  onHello?(hello: Uint8Array, connection: Connection): void;
  /**
   * How much of the recent delay is not the outgoing link's, as when a busy server keeps packets waiting. That much
   * delay does not lower the send rate.
   */
  ownDelayMs?(): number;
}

/** The limits with every default filled in. */
export type Limits = Required<ConnectionLimits>;

export const MIN_PACKET_BYTES = 512;
export const MAX_PACKET_BYTES = 65_000;
/** 8 MiB, and a little for the other fields of a message that carries a file of that size. */
export const MAX_TRANSFER_BYTES = 2 ** 23 + 4096;
export const MAX_RELIABLE_BYTES = 2 ** 16;
/** The slowest that a connection can be set to send. */
const MIN_BYTES_PER_SECOND = 2048;

/** Returns `bytes` if it is a Uint8Array of at most `maxBytes`, and throws an error that names it otherwise. */
export function checkBytes(name: string, bytes: Uint8Array, maxBytes: number): Uint8Array {
  if (!(bytes instanceof Uint8Array)) throw new TypeError(`${name} must be a Uint8Array, got ${describe(bytes)}`);
  if (bytes.length > maxBytes) throw new RangeError(`${name} may be at most ${maxBytes} bytes, got ${bytes.length}`);
  return bytes;
}

/** Returns an encoded message if its channel takes that much, and throws otherwise. */
export function checkMessageSize(message: Message, payload: Uint8Array, maxBytes = MAX_RELIABLE_BYTES): Uint8Array {
  if (payload.length <= maxBytes) return payload;
  const limit = `the ${message.channel} channel takes at most ${maxBytes}`;
  throw new RangeError(`${message.name} is ${payload.length} bytes, and ${limit}: declare it with channel "large"`);
}

/** Returns `link` if it is one, and throws an error that names what it lacks otherwise. */
export function checkLink(name: string, link: Link): Link {
  checkFunction(`${name}.send`, link?.send);
  checkBoolean(`${name}.ordered`, link.ordered);
  return link;
}

/** Checks the options, and gives the limits with their defaults. */
export function resolveLimits(options: ConnectionOptions): Limits {
  checkChoice('role', options?.role, ['client', 'server']);
  checkLink('link', options.link);
  for (const name of ['onHello', 'ownDelayMs'] as const)
    if (options[name] !== undefined) checkFunction(name, options[name]);
  const { maxPacketBytes = 1200, bytesPerSecond = 2 ** 20, poolMs = 10, timeoutMs = 10_000 } = options;
  const { stallMs = 30_000, maxTransferBytes = MAX_TRANSFER_BYTES } = options;
  const { maxQueuedBytes = 2 ** 22, maxBufferedBytes = 2 ** 16 } = options;
  return {
    maxPacketBytes: checkInteger('maxPacketBytes', maxPacketBytes, MIN_PACKET_BYTES, MAX_PACKET_BYTES),
    bytesPerSecond: checkNumber('bytesPerSecond', bytesPerSecond, MIN_BYTES_PER_SECOND, Infinity),
    poolMs: checkNumber('poolMs', poolMs, 0, 1000),
    timeoutMs: checkNumber('timeoutMs', timeoutMs, 100, Infinity),
    stallMs: checkNumber('stallMs', stallMs, 100, Infinity),
    maxTransferBytes: checkInteger('maxTransferBytes', maxTransferBytes, 0, MAX_TRANSFER_BYTES),
    maxQueuedBytes: checkInteger('maxQueuedBytes', maxQueuedBytes, 1024, Infinity),
    maxBufferedBytes: checkInteger('maxBufferedBytes', maxBufferedBytes, 1024, Infinity),
  };
}
