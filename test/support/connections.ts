import { type Connection, type ConnectionOptions, createConnection } from 'posewire/net';
import { defineMessage, defineRpc, field, type Message } from 'posewire/schema';
import { ConnectionPair, type PairOptions } from '../../bench/soak/connection-pair.js';

const n = field.integer(0, 1_000_000);
const data = field.bytes(2 ** 23);

export const Chat = defineMessage('chat', { n });
export const Blob = defineMessage('blob', { data });
export const Spark = defineMessage('spark', { n }, { channel: 'unreliable' });
export const Loud = defineMessage('loud', { data }, { channel: 'unreliable', priority: 1000 });
export const Quiet = defineMessage('quiet', { data }, { channel: 'unreliable', priority: 0.001 });
export const Aim = defineMessage('aim', { n }, { channel: 'latest' });
export const File = defineMessage('file', { data }, { channel: 'large' });
export const Packed = defineMessage('packed', { data }, { channel: 'large', compress: true });
export const Double = defineRpc('double', { request: { n }, result: { n } });
export const Fetch = defineRpc('fetch', { request: { data }, result: { data } });
export const Nudge = defineRpc('nudge');

export const declarations = [Chat, Blob, Spark, Loud, Quiet, Aim, File, Packed, Double, Fetch, Nudge];

/** The wire address of one of the declarations above. */
export const addressOf = ({ name }: { name: string }) => 10 + declarations.filter((other) => other.name < name).length;

/** Both kinds of link, for `describe.each`. */
export const LINK_KINDS = [
  { kind: 'a datagram link', ordered: false },
  { kind: 'an ordered link', ordered: true },
];

/** A pair with the declarations above, 20 ms apart unless told otherwise, that has not started. */
export const createPair = (options: PairOptions = {}) =>
  new ConnectionPair({ conditions: { latencyMs: 20 }, ...options, both: { declarations, ...options.both } });

/** Such a pair, open and at rest. */
export function openPair(options: PairOptions = {}) {
  const pair = createPair(options).open();
  pair.run(300);
  return pair;
}

/** A list that fills with what arrives. */
export function collect<T>(connection: Connection, message: Message<T>) {
  const values: T[] = [];
  connection.onMessage(message, (value) => values.push(value));
  return values;
}

/** Two ends whose links call each other at once, as a memory link does. */
export function createDirectPair(ordered: boolean, options: Partial<ConnectionOptions> = {}) {
  const clock = { nowMs: 0 };
  const end = (role: 'client' | 'server', peer: () => Connection) =>
    createConnection({
      declarations,
      ...options,
      role,
      link: { ordered, send: (packet) => void peer().receive(packet, clock.nowMs) },
    });
  const client: Connection = end('client', () => server);
  const server: Connection = end('server', () => client);
  return { client, server, clock };
}

export const range = (count: number) => Array.from({ length: count }, (_, i) => i);
