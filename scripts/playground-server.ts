import { createRelayServer, type RelayServer } from 'posewire/server';
import { createServer, type ServerOptions, type ViteDevServer } from 'vite';
import { serveGame } from '../demo/room/game-server.js';
import { DECLARATIONS } from '../demo/room/rules.js';
import { playgroundConfig } from '../demo/vite.config.js';
import { loadFixture } from '../fixtures/index.js';

/** The playground's pages and the Room page's relay, which share one port. */
export interface Playground {
  readonly site: ViteDevServer;
  readonly relay: RelayServer;
}

/** Starts both on loopback. `cacheDir` is Vite's, for a second playground beside one that is running. */
export async function startPlayground(server: ServerOptions, cacheDir?: string): Promise<Playground> {
  // It is a native module, which not every platform has a build of. The page then offers no WebRTC, and says why.
  const webrtc = await import('node-datachannel').then(Boolean, () => false);
  const site = await createServer({
    ...playgroundConfig(),
    configFile: false,
    logLevel: 'warn',
    cacheDir,
    define: { 'import.meta.env.VITE_RELAY_TRANSPORTS': JSON.stringify(webrtc ? 'websocket webrtc' : 'websocket') },
    server: { ...server, host: '127.0.0.1' },
  });
  await site.listen();
  const relay = await createRelayServer({ ...DECLARATIONS, server: site.httpServer!, webrtc });
  serveGame(relay.host, { walk: loadFixture('walk'), run: loadFixture('run') });
  return { site, relay };
}
