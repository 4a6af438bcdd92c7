import { isIP } from 'node:net';
import { checkServerIdentity, type ConnectionOptions as TlsOptions } from 'node:tls';
import type { ConnectionOptions, NatsConnection } from '@nats-io/transport-node';
import type { NatsOptions } from './options.js';

/** What the client keeps to itself. package.json pins its version for this, and test/server/nats.test.ts checks it. */
interface Insides {
  readonly protocol: { readonly transport: { close(): Promise<void>; discard(): void } };
}

const SETTINGS: ConnectionOptions = {
  name: 'posewire',
  noEcho: true,
  timeout: 5000,
  maxReconnectAttempts: -1,
  reconnectTimeWait: 250,
  ignoreAuthErrorAbort: true,
  // The client buffers without limit for a server that has stopped reading, until its pings go unanswered.
  pingInterval: 2000,
  maxPingOut: 2,
};

/** For a server that is named by IP address, the client would ask for a certificate for `localhost`. */
function tlsFor(urls: readonly URL[]): TlsOptions {
  const addresses = urls.map(({ hostname }) => hostname.replace(/^\[|\]$/g, '')).filter((host) => isIP(host));
  return {
    checkServerIdentity(name, certificate) {
      const fitsAnAddress = addresses.some((address) => !checkServerIdentity(address, certificate));
      return fitsAnAddress ? undefined : checkServerIdentity(name, certificate);
    },
  };
}

function decodeCredential(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    throw new TypeError('nats.url has a % that starts no escape; write it as %25');
  }
}

/** The client drops a URL's scheme and credentials, so they are made into options here. */
function readUrls(given: NatsOptions['url']): ConnectionOptions & { servers: string[] } {
  const texts = [given].flat().map((text) => (/:\/\//.test(text) ? text : `nats://${text}`));
  const urls = texts.filter((text) => URL.canParse(text)).map((text) => new URL(text));
  // A bare number is a port that has lost its host, and would be dialled as an address.
  const sound =
    [given].flat().every((text) => typeof text === 'string') &&
    urls.every(({ protocol, hostname }) => !/^\d*$/.test(hostname) && (protocol === 'nats:' || protocol === 'tls:'));
  if (!given || urls.length === 0 || urls.length < texts.length || !sound) {
    // It may hold a password, so it stays out of the message.
    throw new TypeError('nats.url must be like "nats://127.0.0.1:4222" or "tls://user:password@nats.example"');
  }
  const { username = '', password = '' } = urls.find((url) => url.username) ?? {};
  const [user, pass] = [username, password].map(decodeCredential);
  return {
    servers: urls.map((url) => url.host),
    ...(urls.some((url) => url.protocol === 'tls:') && { tls: tlsFor(urls) as ConnectionOptions['tls'] }),
    ...(pass ? { user, pass } : user ? { token: user } : {}),
  };
}

/** Connects, or throws if it cannot. After that the client reconnects for as long as it takes. */
export async function openConnection(url: NatsOptions['url']): Promise<NatsConnection> {
  const target = readUrls(url);
  const { connect } = await import('@nats-io/transport-node');
  return connect({ ...SETTINGS, ...target }).catch((cause: Error) => {
    throw new Error(`cannot connect to NATS at ${target.servers.join(', ')}: ${cause.message}`, { cause });
  });
}

/** Ends a stale socket, so that the client reconnects. It would first wait for a write that a full socket never takes. */
export function dropSocket(nats: NatsConnection): void {
  void (nats as unknown as Insides).protocol.transport.close();
}

/** Closes for good, with any attempt to reconnect, whose socket the client would leave open. */
export async function closeConnection(nats: NatsConnection): Promise<void> {
  await nats.close();
  (nats as unknown as Insides).protocol.transport.discard();
}
