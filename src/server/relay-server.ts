import type { AddressInfo } from 'node:net';
import { checkFunction, checkInteger, describe } from '../base/index.js';
import { createHost, type Host, type RelayPlayer } from '../relay/index.js';
import { driveHost } from '../transport/index.js';
import { createAdminRoutes, type Reply } from './admin-routes.js';
import { createAdmission } from './admission.js';
import { type Ban, BanList, type BanTarget } from './bans.js';
import type { SocketServices } from './client-socket.js';
import { loadDataChannels } from './data-channels.js';
import { embed, type HttpFront, type HttpHandlers, listen, urlOf } from './http-front.js';
import { createRequestHandler } from './http-routes.js';
import { createLog, errorText, type Log, logErrors } from './log.js';
import { RelayMetrics } from './metrics.js';
import { Moderation } from './moderation.js';
import { connectNats, type NatsBus } from './nats-bus.js';
import type { ClientInfo, RelayServerOptions } from './options.js';
import { maxMessageBytes, SocketGate } from './socket-gate.js';
import { WriteBatch } from './write-batch.js';

/** A running relay. */
export interface RelayServer {
  /** Its rooms and players, for a game that is the authority. */
  readonly host: Host<ClientInfo>;
  /** What to give `connectRoom` on this machine. Reading it throws while a shared server does not listen on a port. */
  readonly url: string;
  /** Sends away, and keeps out, an account or an address, on every relay that shares its NATS now. */
  ban(ban: Ban): void;
  unban(target: BanTarget): void;
  /** Tells players to reconnect, here or elsewhere, and frees all that it holds. A shared server goes on serving. */
  close(): Promise<void>;
}

const DEFAULT_PORT = 8787;
const SHARED_PATH = '/posewire';

/** Checks where the relay is to listen, and gives its path without a final slash. */
function checkPlace(options: RelayServerOptions): string | undefined {
  const { server, port = DEFAULT_PORT, address, path = server && SHARED_PATH } = options;
  const clash = (['port', 'address', 'tls'] as const).find((name) => options[name] !== undefined);
  if (server !== undefined) checkFunction('server.address', server?.address);
  if (server && clash) throw new TypeError(`give server or ${clash}, not both`);
  if (options.nats && options.bus) throw new TypeError('give nats or bus, not both');
  if ('host' in options) throw new TypeError('there is no option host; the one that says where to listen is address');
  checkInteger('port', port, 0, 65_535);
  // Node takes an empty address to mean all of them.
  if (address !== undefined && (typeof address !== 'string' || address === '')) {
    throw new TypeError(`address must be like "127.0.0.1" or "0.0.0.0", got ${describe(address)}`);
  }
  if (path === undefined || (typeof path === 'string' && /^\/[^\s?#]*$/.test(path))) return path?.replace(/\/$/, '');
  throw new RangeError(`path must be like "${SHARED_PATH}", got ${describe(path)}`);
}

function logHostEvents(host: Host<ClientInfo>, log: Log): void {
  const about = ({ id, name, room, user, context }: RelayPlayer<ClientInfo>): Record<string, string | undefined> => ({
    player: id,
    name,
    room: room.name,
    user,
    address: context?.address,
  });
  host.on('join', (player) => log('info', 'join', about(player)));
  host.on('leave', (player, { code, reason }) => log('info', 'leave', { ...about(player), code, reason }));
  host.on('error', (error) => log('error', 'error', { error: errorText(error) }));
}

async function start(
  options: RelayServerOptions,
  path: string | undefined,
  bus: NatsBus | undefined,
  log: Log,
): Promise<RelayServer> {
  const admit = createAdmission(options, (target) => bans.reasonFor(target, performance.now()));
  const host = createHost<ClientInfo>({ ...options, admit, bus: bus ?? options.bus });
  const bans = new BanList(host.limits.bans);
  const moderation = new Moderation(host, bans, bus, log);
  const metrics = new RelayMetrics();
  const webrtc = options.webrtc === true ? {} : options.webrtc || undefined;
  const listenAddress = (): string | undefined => (front.server.address() as AddressInfo | null)?.address;
  const services: SocketServices = {
    host,
    log,
    writes: new WriteBatch(),
    answerOffer: webrtc && (await loadDataChannels(webrtc, listenAddress, maxMessageBytes(host.limits.packetBytes))),
    onRefusal(code, reason, address) {
      metrics.onRefusal(code);
      log('warn', 'refused', { code, reason, address });
    },
  };
  const gate = new SocketGate(options, services, bans);
  let closing: Promise<void> | undefined;
  logHostEvents(host, log);

  // Still 200 without NATS: this node serves its own players, and a balancer would otherwise drop every node at once.
  const health = (): Reply =>
    closing ? [503, { status: 'closing' }] : [200, { status: bus?.connected === false ? 'degraded' : 'ok' }];
  const scrape = (): string =>
    metrics.format({
      host: host.stats,
      sockets: gate.clients.size,
      dataChannels: [...gate.clients].filter(({ peer }) => !peer.ordered).length,
      natsConnected: bus?.connected,
    });
  const handlers: HttpHandlers = {
    upgrade: (request, socket, head) => gate.upgrade(request, socket, head),
    request: createRequestHandler({
      health,
      metrics: options.metrics === false ? undefined : scrape,
      admin: options.adminSecret === undefined ? undefined : createAdminRoutes(options.adminSecret, moderation),
    }),
  };
  const { server, port = DEFAULT_PORT, address = '127.0.0.1', tls } = options;
  const { halfOpen: maxHalfOpen, timeoutMs: handshakeMs } = host.limits;
  const front: HttpFront = server
    ? embed(server, path!, handlers)
    : await listen({ port, address, tls, path, maxHalfOpen, handshakeMs, ...services }, handlers);
  const stopDriving = driveHost(host, (lateMs, tookMs) => metrics.onTick(lateMs, tookMs));

  async function shutDown(): Promise<void> {
    host.close('the relay is shutting down');
    stopDriving();
    await Promise.all([gate.close(), bus?.close()]);
    await front.close();
  }
  return {
    host,
    get url() {
      return urlOf(front.server, path);
    },
    ban: (ban) => moderation.ban(ban),
    unban: (target) => moderation.unban(target),
    close: () => (closing ??= shutDown()),
  };
}

/** Starts a relay, on a port of its own or on an HTTP server of yours. It handles no signal: call `close` from yours. */
export async function createRelayServer(options: RelayServerOptions = {}): Promise<RelayServer> {
  const path = checkPlace(options);
  const log = createLog(checkFunction('log', options.log ?? logErrors));
  const bus = options.nats === undefined ? undefined : await connectNats(options.nats, log);
  try {
    return await start(options, path, bus, log);
  } catch (error) {
    await bus?.close();
    throw error;
  }
}
