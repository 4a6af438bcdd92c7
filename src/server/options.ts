import type { IncomingHttpHeaders } from 'node:http';
import type { ServerOptions } from 'node:https';
import type { Server } from 'node:net';
import {
  checkBoolean,
  checkFunction,
  checkInteger,
  checkOptionNames,
  describe,
  type OptionNames,
} from '../base/index.js';
import { HOST_OPTIONS, type HostOptions } from '../relay/index.js';
import type { TokenOptions } from './join-tokens.js';
import type { LogEntry } from './log.js';

/** What the connection itself says about a client. It is `admit`'s second argument, and a player's `context`. */
export interface ClientInfo {
  /** Its IP address: the socket's, or with `proxies`, the one that they forwarded. */
  readonly address: string;
  /** The headers of its WebSocket request, such as `cookie` and `origin`. */
  readonly headers: IncomingHttpHeaders;
  /** With `tokens`, the claims of its token, once that has been checked. */
  readonly claims?: Readonly<Record<string, unknown>>;
}

/** Where data channels listen. */
export interface WebRtcOptions {
  /** One UDP port for all clients. Without it, each gets a free one. */
  readonly port?: number;
  /** The address to listen on. The WebSocket's own by default. */
  readonly bindAddress?: string;
  /** The address that clients are told, for a relay behind a NAT that forwards the same port. */
  readonly publicAddress?: string;
}

/** How to reach NATS. */
export interface NatsOptions {
  /** Such as `nats://user:password@10.0.0.5:4222`, or several, of one cluster. `tls://` insists on TLS. */
  readonly url: string | readonly string[];
  /** Relays share rooms with those of the same prefix. `posewire` by default. */
  readonly prefix?: string;
}

/** How a relay runs: the host's own options, and those of its sockets. */
export interface RelayServerOptions extends HostOptions<ClientInfo> {
  /** The port to listen on. 8787 by default; 0 picks a free one. */
  readonly port?: number;
  /** The address to listen on. 127.0.0.1 by default, which only this machine can reach. */
  readonly address?: string;
  /** Serves `wss:`. These are the options of `https.createServer`, such as `key` and `cert`. */
  readonly tls?: ServerOptions;
  /** An HTTP or HTTPS server to share, in place of `port`, `address` and `tls`. */
  readonly server?: Server;
  /** The WebSocket's path. On a shared server it is `/posewire` by default, and otherwise any path will do. */
  readonly path?: string;
  /** How many proxies stand in front. Each must append to `X-Forwarded-For`, which is ignored at the default of 0. */
  readonly proxies?: number;
  /** The pages that may connect, such as `https://game.example` or `https://*.example`. Any by default. */
  readonly origins?: readonly string[];
  /** Lets in only those who bring a valid JWT. An `admit` of yours is asked after that. */
  readonly tokens?: TokenOptions;
  /** Turns on the routes under `/admin`, for requests that bring this as a bearer token. At least 32 characters. */
  readonly adminSecret?: string;
  /** The most open WebSockets. 4,096 by default. */
  readonly maxConnections?: number;
  /** The most open WebSockets from one address, other than loopback. 256 by default. */
  readonly maxConnectionsPerAddress?: number;
  /** Lets clients move poses to a data channel. It needs the node-datachannel package. */
  readonly webrtc?: WebRtcOptions | boolean;
  /** Shares rooms and bans with other relays. A string is the `url`. */
  readonly nats?: NatsOptions | string;
  /** Whether `/metrics` is served. True by default. */
  readonly metrics?: boolean;
  /** Takes each log entry. By default errors go to stderr, and the rest nowhere. */
  log?(entry: LogEntry): void;
}

const OPTIONS: OptionNames<RelayServerOptions> = {
  port: true,
  address: true,
  tls: true,
  server: true,
  path: true,
  proxies: true,
  origins: true,
  tokens: true,
  adminSecret: true,
  maxConnections: true,
  maxConnectionsPerAddress: true,
  webrtc: true,
  nats: true,
  metrics: true,
  log: true,
  ...HOST_OPTIONS,
};
const SHARED_PATH = '/posewire';

/** Where a relay listens, with the defaults filled in. */
export interface Place {
  readonly port: number;
  readonly address: string;
  /** Without a final slash. Without one at all, a WebSocket may ask for any path, so that a proxy need not rewrite it. */
  readonly path: string | undefined;
}

/** Those of the options that are the host's. */
export function hostOptionsOf(options: RelayServerOptions): HostOptions<ClientInfo> {
  return Object.fromEntries(Object.entries(options).filter(([name]) => name in HOST_OPTIONS));
}

/** Checks the options' names and how they go together, and gives the place. Each part checks its own values. */
export function checkOptions(options: RelayServerOptions): Place {
  if (options && Object.hasOwn(options, 'host')) {
    throw new TypeError('there is no option host; the one that says where to listen is address');
  }
  checkOptionNames('createRelayServer', options, OPTIONS);
  const { server, tls, port = 8787, address = '127.0.0.1', path = server && SHARED_PATH, metrics = true } = options;
  const clash = (['port', 'address', 'tls'] as const).find((name) => options[name] !== undefined);
  if (server !== undefined) checkFunction('server.address', server?.address);
  if (server && clash) throw new TypeError(`give server or ${clash}, not both`);
  if (options.nats && options.bus) throw new TypeError('give nats or bus, not both');
  checkBoolean('metrics', metrics);
  // Node would listen without a certificate, and fail every handshake.
  if (tls && !(tls.key && tls.cert) && !tls.pfx && !tls.SNICallback) {
    throw new TypeError('tls needs key and cert, or pfx, or SNICallback');
  }
  // Node takes an empty address to mean all of them.
  if (typeof address !== 'string' || address === '') {
    throw new TypeError(`address must be like "127.0.0.1" or "0.0.0.0", got ${describe(address)}`);
  }
  if (path !== undefined && (typeof path !== 'string' || !/^\/[^\s?#]*$/.test(path))) {
    throw new RangeError(`path must be like "${SHARED_PATH}", got ${describe(path)}`);
  }
  return { port: checkInteger('port', port, 0, 65_535), address, path: path?.replace(/\/$/, '') };
}
