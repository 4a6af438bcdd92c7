import { checkFunction, checkOptionNames, viewOfBytes } from '../base/index.js';
import { ByteReader, ByteWriter } from '../bits/index.js';
import type { SimulationOptions } from './degraded-link.js';
import { DelayLines, type NetworkConditions } from './delay-line.js';

/** The two directions of a game's own socket. */
export interface SocketSimulationOptions extends SimulationOptions {
  /** Sends on the real socket. */
  send(bytes: Uint8Array<ArrayBuffer>): void;
  /** Takes what has crossed the simulated network, as `sync.receive` does. */
  receive(bytes: Uint8Array<ArrayBuffer>, from?: string | number): void;
  /** True by default, as for a WebSocket, where a loss shows as a stall. False loses, repeats and reorders packets. */
  readonly ordered?: boolean;
}

/** A game's own socket behind a simulated network. Its functions need no `this`. */
export interface DegradedSocket {
  /** Use it in place of the socket's own. */
  readonly send: (bytes: Uint8Array) => void;
  /** Give it what the socket receives. It takes an ArrayBuffer, a view or a Blob, and returns false for all else. */
  readonly receive: (data: unknown, from?: string | number) => boolean;
  /** Bytes that wait for the simulated bandwidth, like a socket's `bufferedAmount`. */
  readonly bufferedBytes: () => number;
  /** Changes the conditions, or makes the network perfect with undefined. Packets on their way keep their times. */
  readonly simulate: (conditions: NetworkConditions | undefined) => void;
  /** Drops what is on its way. The real socket stays open. */
  readonly close: () => void;
}

/** Puts a simulated network, both ways, between a game and its own socket. */
export function simulateSocket(options: SocketSimulationOptions): DegradedSocket {
  checkOptionNames('simulateSocket', options, {
    send: true,
    receive: true,
    conditions: true,
    ordered: true,
    seed: true,
  });
  checkFunction('send', options.send);
  checkFunction('receive', options.receive);
  const { conditions = 'perfect', ordered = true, seed = 1 } = options;
  // The simulator carries only bytes, so an incoming packet crosses it in an envelope: its `from` as JSON, then itself.
  const leave = (envelope: Uint8Array<ArrayBuffer>): void => {
    const reader = new ByteReader(envelope);
    const from = reader.text(envelope.length);
    const bytes = envelope.slice(envelope.length - reader.remaining);
    options.receive(bytes, from ? (JSON.parse(from) as string | number) : undefined);
  };
  const lines = new DelayLines({ conditions, ordered, seed }, (bytes) => options.send(bytes), leave);
  const { up, down } = lines;
  const enter = (bytes: Uint8Array, from: string | number | undefined): void => {
    const envelope = new ByteWriter().text(JSON.stringify(from) ?? '');
    down.send(envelope.bytes(bytes).take());
  };
  /** Blobs are read one after another, so that they keep their order. */
  let blobs: Promise<unknown> = Promise.resolve();

  return {
    send: (bytes) => up.send(bytes),
    receive(data, from) {
      const bytes = viewOfBytes(data);
      if (bytes) enter(bytes, from);
      else if (data instanceof Blob) {
        // A Blob that cannot be read is a lost packet.
        const read = blobs.then(() => data.arrayBuffer()).catch(() => undefined);
        blobs = read;
        void read.then((buffer) => buffer && enter(new Uint8Array(buffer), from));
      } else return false;
      return true;
    },
    bufferedBytes: () => up.bufferedBytes,
    simulate: (next) => lines.configure(next),
    close() {
      up.stop();
      down.stop();
    },
  };
}
