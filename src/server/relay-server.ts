import type { AddressInfo } from 'node:net';
import { checkFunction } from '../base/index.js';
import { createHost, type Host } from '../relay/index.js';
import { driveHost } from '../transport/index.js';
import { createAdminRoutes, type Reply } from './admin-routes.js';
import { createAdmission } from './admission.js';
import type { Ban, BanTarget } from './bans.js';
import type { SocketServices } from './client-socket.js';
import { loadDataChannels } from './data-channels.js';
import { type HttpFront, type HttpHandlers, urlOf } from './http-front.js';
import { createRequestHandler } from './http-routes.js';
import { createLog, errorText, type Log, logErrors } from './log.js';
import { RelayMetrics } from './metrics.js';
import { describePlayer, Moderation } from './moderation.js';
import { connectNats, type NatsBus } from './nats-bus.js';
import { checkOptions, type ClientInfo, hostOptionsOf, type Place, type RelayServerOptions } from './options.js';
import { listen } from './own-server.js';
import { embed } from './shared-server.js';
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
  /** Lifts the ban on an account or an address. */
  unban(target: BanTarget): void;
  /** Tells players to reconnect, here or elsewhere, and frees all that it holds. A shared server goes on serving. */
  close(): Promise<void>;
}

function logHostEvents(host: Host<ClientInfo>, log: Log): void {
  host.on('join', (player) => log('info', 'join', describePlayer(player)));
  host.on('leave', (player, { code, reason }) => log('info', 'leave', { ...describePlayer(player), code, reason }));
  host.on('error', (error) => log('error', 'error', { error: errorText(error) }));
}

async function start(
  options: RelayServerOptions,
  place: Place,
  bus: NatsBus | undefined,
  log: Log,
  metrics: RelayMetrics,
): Promise<RelayServer> {
  const admit = createAdmission(options, (target) => moderation.banOn(target));
  // A host with an `admit` refuses new names by default, but ours checks none.
  const { allowRename = () => !options.admit } = options;
  const host = createHost<ClientInfo>({ ...hostOptionsOf(options), admit, allowRename, bus: bus ?? options.bus });
  const moderation: Moderation = new Moderation(host, bus, log);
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
  const gate = new SocketGate(options, services, moderation);
  let closing: Promise<void> | undefined;
  logHostEvents(host, log);

  // Still 200 without NATS: this node serves its own players, and a balancer would otherwise drop every node at once.
  const health = (): Reply =>
    gate.closing ? [503, { status: 'closing' }] : [200, { status: bus?.connected === false ? 'degraded' : 'ok' }];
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
  const { server, tls } = options;
  const { halfOpen: maxHalfOpen, timeoutMs: handshakeMs } = host.limits;
  const front: HttpFront = server
    ? embed(server, place.path!, handlers)
    : await listen({ ...place, tls, maxHalfOpen, handshakeMs, ...services }, handlers);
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
      return urlOf(front.server, place.path);
    },
    ban: (ban) => moderation.ban(ban),
    unban: (target) => moderation.unban(target),
    close: () => (closing ??= shutDown()),
  };
}

/** Starts a relay, on a port of its own or on an HTTP server of yours. It handles no signal: call `close` from yours. */
export async function createRelayServer(options: RelayServerOptions = {}): Promise<RelayServer> {
  const place = checkOptions(options);
  const metrics = new RelayMetrics();
  const log = createLog(checkFunction('log', options.log ?? logErrors), () => metrics.droppedLogEntries++);
  const bus = options.nats === undefined ? undefined : await connectNats(options.nats, log);
  try {
    return await start(options, place, bus, log, metrics);
  } catch (error) {
    await bus?.close();
    throw error;
  }
}
