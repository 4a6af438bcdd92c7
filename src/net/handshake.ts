import { createRandom } from '../base/index.js';
import type { Catalogue } from '../schema/index.js';
import type { CloseCode, Closure, RefusalCode } from './connection.js';
import type { Context } from './context.js';
import {
  type Greeting,
  GREETING_HEADER_BYTES,
  MAX_GREETING_BYTES,
  readFarewell,
  readGreeting,
  writeFarewell,
  writeGreeting,
} from './handshake-packets.js';
import type { Link } from './link.js';
import { checkBytes, type ConnectionOptions } from './settings.js';
import { PACKET, PROTOCOL_VERSION } from './wire.js';

/** What the handshake tells its connection. */
export interface HandshakeListener {
  /** A fitting client has said hello, and awaits `accept` or a refusal. */
  onHello(hello: Uint8Array): void;
  onOpen(greeting: Uint8Array): void;
  onClosed(closure: Closure): void;
}

const EMPTY = /* @__PURE__ */ new Uint8Array(0);
const HELLO_RETRY_MS = 200;
const FAREWELL_COPIES = 3;
/** How many of the peer's later packets are answered with the close packet again, in case every copy was lost. */
const MAX_FAREWELL_REPEATS = 32;
const FAREWELL_HEADER_BYTES = 8;

/** The packets that open and close a connection. */
export class Handshake {
  /** When the client next says hello. */
  deadlineMs: number;
  /** A server has found that the client's declarations differ, and is waiting to hear how. */
  mismatched = false;
  readonly #context: Context;
  readonly #link: Link;
  readonly #isClient: boolean;
  readonly #catalogue: Catalogue;
  readonly #listener: HandshakeListener;
  readonly #hello: Uint8Array;
  /** Whether `context.session` is settled. */
  #bound = false;
  /** On a server, the client's hello while it awaits an answer. */
  #applicant: Greeting | undefined;
  /** The last thing that a server or a closed end has said, to say again if it was not heard. */
  #answer: Uint8Array<ArrayBuffer> | undefined;
  #farewellRepeats = 0;
  #repeatedAtMs = -Infinity;

  constructor(context: Context, options: ConnectionOptions, catalogue: Catalogue, listener: HandshakeListener) {
    this.#context = context;
    this.#link = options.link;
    this.#isClient = options.role === 'client';
    this.#catalogue = catalogue;
    this.#listener = listener;
    this.#hello = new Uint8Array(checkBytes('hello', options.hello ?? EMPTY, this.#maxGreetingBytes));
    this.deadlineMs = this.#isClient ? -Infinity : Infinity;
  }

  update(): void {
    const { nowMs } = this.#context;
    if (nowMs < this.deadlineMs) return;
    // There is no source of randomness here. The time is enough to tell one attempt from the next.
    if (!this.#bound) this.#bind(Math.floor(0x10000 * createRandom((1000 * nowMs) % 2 ** 31)()));
    this.deadlineMs = this.#link.ordered ? Infinity : nowMs + HELLO_RETRY_MS;
    this.#send(this.#greeting('hello', this.#hello));
  }

  /** Takes a hello, a welcome or a close. */
  receive(packet: Uint8Array): RefusalCode | undefined {
    if (packet[0] === PACKET.close) return this.#onFarewell(packet);
    const greeting = readGreeting(packet);
    if (!greeting) return 'malformed';
    if ((packet[0] === PACKET.welcome) !== this.#isClient) return 'unexpected';
    if (this.#bound ? greeting.session !== this.#context.session : this.#isClient) return 'wrong-session';
    if ('version' in greeting) return this.#onForeignHello(greeting.session, greeting.version);
    if (!this.#isClient) return this.#onHello(greeting);
    if (this.#context.state !== 'connecting') return 'stale';
    this.deadlineMs = Infinity;
    this.#adopt(greeting);
    this.#listener.onOpen(greeting.payload);
    return undefined;
  }

  accept(reply: Uint8Array = EMPTY): void {
    const applicant = this.checkApplicant('accept');
    if (!applicant) return;
    this.#answer = this.#greeting('welcome', checkBytes('reply', reply, this.#maxGreetingBytes));
    this.#applicant = undefined;
    this.#send(this.#answer.slice());
    if (this.#context.state === 'connecting') this.#listener.onOpen(applicant.payload);
  }

  /** The hello that awaits an answer. Undefined when the client has gone meanwhile, which is no misuse. */
  checkApplicant(action: string): Greeting | undefined {
    if (this.#context.state === 'closed') return undefined;
    if (this.#applicant) return this.#applicant;
    throw new Error(`${action} needs a client that is waiting for an answer: call it once, after onHello`);
  }

  /** Tells the peer why the connection has ended. */
  sayFarewell(code: CloseCode, reason: string): void {
    if (!this.#bound) return;
    this.#answer = this.#farewell(code, reason);
    this.#farewellRepeats = this.#link.ordered ? 0 : MAX_FAREWELL_REPEATS;
    for (let copy = this.#link.ordered ? 1 : FAREWELL_COPIES; copy > 0; copy--) this.#send(this.#answer.slice());
  }

  /** Answers a packet from a peer that does not know yet that the connection has ended. */
  repeatFarewell(packet: Uint8Array): void {
    if (packet[0] !== PACKET.close && this.#farewellRepeats-- > 0) this.#send(this.#answer!.slice());
  }

  #onHello(hello: Greeting): RefusalCode | undefined {
    if (this.#bound) {
      // The answer can be far longer than the hello, so a flood of hellos must not earn a flood of answers.
      const tooSoon = this.#context.nowMs - this.#repeatedAtMs < HELLO_RETRY_MS / 2;
      if (this.#link.ordered || !this.#answer || tooSoon) return 'stale';
      this.#repeatedAtMs = this.#context.nowMs;
      this.#send(this.#answer.slice());
      return undefined;
    }
    this.#bind(hello.session);
    this.#adopt(hello);
    if (hello.ordered !== this.#link.ordered) {
      this.#context.fail(
        'refused',
        `link.ordered is ${hello.ordered} on the client and ${!hello.ordered} on the server`,
      );
    } else if (hello.declarationsHash !== this.#catalogue.hash) {
      // The client answers this with its own declarations, so that both ends can name the difference.
      this.mismatched = true;
      this.#answer = this.#farewell('wrong-declarations', '');
      this.#send(this.#answer.slice());
    } else {
      this.#applicant = hello;
      this.#listener.onHello(hello.payload);
    }
    return undefined;
  }

  #onForeignHello(session: number, version: number): RefusalCode | undefined {
    if (this.#bound) return 'unexpected';
    this.#bind(session);
    const reason = `the client speaks protocol version ${version}, and the server version ${PROTOCOL_VERSION}`;
    this.#context.fail('wrong-version', reason);
    return undefined;
  }

  #onFarewell(packet: Uint8Array): RefusalCode | undefined {
    const farewell = readFarewell(packet);
    if (!farewell) return 'malformed';
    if (!this.#bound || farewell.session !== this.#context.session) return 'wrong-session';
    const { code, reason, description } = farewell;
    if (code !== 'wrong-declarations') this.#listener.onClosed({ code, reason, remote: true });
    else {
      const difference = this.#catalogue.explain(description) ?? 'the declarations differ';
      if (this.#isClient) this.#context.fail(code, difference);
      else this.#listener.onClosed({ code, reason: difference, remote: false });
    }
    return undefined;
  }

  get #maxGreetingBytes(): number {
    const roomBytes = this.#link.ordered ? Infinity : this.#context.maxPacketBytes - GREETING_HEADER_BYTES;
    return Math.min(MAX_GREETING_BYTES, roomBytes);
  }

  #bind(session: number): void {
    this.#bound = true;
    this.#context.session = session;
  }

  #adopt(peer: Greeting): void {
    this.#context.maxPacketBytes = Math.min(this.#context.maxPacketBytes, peer.maxPacketBytes);
    this.#context.peerMaxTransferBytes = peer.maxTransferBytes;
  }

  #greeting(type: 'hello' | 'welcome', payload: Uint8Array): Uint8Array<ArrayBuffer> {
    const { session, limits } = this.#context;
    const declarationsHash = this.#catalogue.hash;
    return writeGreeting(type, { ...limits, session, ordered: this.#link.ordered, declarationsHash, payload });
  }

  #farewell(code: CloseCode, reason: string): Uint8Array<ArrayBuffer> {
    const { session, maxPacketBytes } = this.#context;
    if (code !== 'wrong-declarations') return writeFarewell({ session, code, reason, description: EMPTY });
    const description = this.#catalogue.describe(maxPacketBytes - FAREWELL_HEADER_BYTES);
    return writeFarewell({ session, code, reason: '', description });
  }

  #send(packet: Uint8Array<ArrayBuffer>): void {
    this.#context.transmit(this.#link, packet, packet.length);
  }
}
