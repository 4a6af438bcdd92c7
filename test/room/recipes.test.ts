import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { Scene, Vector3 } from 'three';
import { expect, it, onTestFinished, vi } from 'vitest';
import { WebSocket } from 'ws';
import { runSample } from '../support/doc-sample.js';
import { createFigure, dance } from '../support/three-models.js';

const page = readFileSync(new URL('../../docs/recipes.md', import.meta.url), 'utf8');

/** The server and the client under a heading. */
function recipe(heading: string, port: number) {
  const section = page.split(/^## /m).find((text) => text.startsWith(`${heading}\n`))!;
  return [...section.matchAll(/^```ts\n([^]*?)^```/gm)].map(([, code]) => code!.replaceAll('8080', `${port}`));
}

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

const closeWs = (server: any) => {
  for (const client of server.clients) client.terminate();
  server.close();
};

const RECIPES = [
  { name: 'WebSocket', link: 'socket', stop: closeWs, hangUp: (socket: any) => socket.close(), identity: false },
  {
    name: 'WebSocket with identity',
    link: 'socket',
    stop: closeWs,
    hangUp: (socket: any) => socket.close(),
    identity: true,
  },
  {
    name: 'Socket.IO',
    link: 'socket',
    stop: (server: any) => server.close(),
    hangUp: (socket: any) => socket.close(),
    drop: (socket: any) => socket.io.engine.close(),
    identity: true,
  },
  {
    name: 'Colyseus',
    link: 'room',
    stop: (server: any) => server.gracefullyShutdown(false),
    hangUp: (room: any) => room.connection.close(),
    identity: true,
  },
];

it.each(RECIPES)(
  'the $name recipe shows each player the other',
  async ({ name, link, stop, hangUp, drop, identity }) => {
    const [serverSample, clientSample] = recipe(name, await freePort());
    const { server } = await runSample(serverSample!, {}, 'server');
    onTestFinished(() => stop(server));

    const join = async () => {
      const [scene, player] = [new Scene(), createFigure()];
      let timer: NodeJS.Timeout | undefined;
      const renderer = { render() {}, setAnimationLoop: (frame: () => void) => (timer = setInterval(frame, 16)) };
      const given = { scene, player, renderer, model: createFigure(), camera: {}, WebSocket };
      const { sync, connection } = await runSample(clientSample!, given, `sync, connection: ${link}`);
      const errors: unknown[] = [];
      sync.on('error', (error: unknown) => errors.push(error));
      onTestFinished(() => {
        clearInterval(timer);
        sync.dispose();
        hangUp(connection);
      });
      return { scene, player, sync, connection, errors };
    };
    const until = (check: () => void) => vi.waitFor(check, { timeout: 60_000, interval: 20 });
    const mirrors = (watcher: typeof ann, { player }: typeof ann) => {
      expect(watcher.scene.children).toHaveLength(1);
      const [shown, source] = [watcher.scene.children[0]!, player].map((root) => {
        const places: Vector3[] = [];
        root.traverse((node) => void ('isBone' in node && places.push(node.getWorldPosition(new Vector3()))));
        return places;
      });
      expect(source!.length).toBeGreaterThan(2);
      source!.forEach((place, bone) => expect(place.distanceTo(shown![bone]!)).toBeLessThan(0.0011));
    };

    const [ann, ben] = [await join(), await join()];
    for (const seconds of [1, 2]) {
      ann.player.position.x = seconds;
      dance(ann.player, seconds);
      dance(ben.player, 5 + seconds);
      await until(() => (mirrors(ben, ann), mirrors(ann, ben)));
    }
    if (drop) {
      const before = ann.connection.id;
      drop(ann.connection);
      await until(() => expect([...ben.sync.avatars.values()].map(({ peer }) => peer === before)).toEqual([false]));
      await until(() => (mirrors(ben, ann), mirrors(ann, ben)));
    }

    const gone = vi.spyOn(ben.sync, 'disconnect');
    const [{ peer }] = ben.sync.avatars.values();
    if (identity) hangUp(ann.connection);
    else ann.sync.dispose();
    await until(() => expect(ben.scene.children).toEqual([]));
    expect(gone.mock.calls.map(String)).toEqual(identity ? [peer] : []);
    expect([...ann.errors, ...ben.errors]).toEqual([]);
  },
);
