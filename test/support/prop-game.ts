import { createPoseSync } from 'posewire';
import { createHost } from 'posewire/relay';
import { createHostedClient } from 'posewire/room';
import { createSimulatedLink } from 'posewire/sim';
import { BoxGeometry, Mesh, Scene } from 'three';
import { createRandom } from '../../src/base/index.js';
import { createMemoryBus } from './hosted-world.js';
import { FRAME_MS } from './three-game.js';
import { createFigure } from './three-models.js';

export const PROP_ROOMS = ['broadcast', 'relay', 'two nodes'] as const;
const box = new BoxGeometry(0.3, 0.3, 0.3);

/** Players who share props, on a virtual clock. Each can be cut off, hidden or crashed. */
export function createPropGame(kind: (typeof PROP_ROOMS)[number], options: any = {}) {
  const { conditions = { latencyMs: 40 }, ordered = true, seed = 1, host: hostOptions, tamper } = options;
  const random = createRandom(seed);
  const pumps: (() => void)[] = [];
  const players: any[] = [];
  const game = { nowMs: 1000, players, random, hosts: [] as any[], join, run };
  const bus = kind === 'two nodes' ? createMemoryBus(() => game.nowMs) : undefined;
  for (const node of kind === 'broadcast' ? [] : bus ? ['a', 'b'] : ['a']) {
    game.hosts.push(createHost({ ...hostOptions, node, bus }));
  }

  function wire(isOpen: () => boolean, deliver: (bytes: Uint8Array) => void, waits: boolean) {
    const link = createSimulatedLink({ ordered, conditions, seed: Math.floor(random() * 1e9) });
    pumps.push(() => {
      if (waits && !isOpen()) return;
      for (let bytes; (bytes = link.poll(game.nowMs));) if (isOpen()) deliver(tamper?.(bytes) ?? bytes);
    });
    return { ordered, send: (bytes: Uint8Array) => void link.send(bytes, game.nowMs), bufferedBytes: () => 0 };
  }

  function connect(player: any) {
    const client = createHostedClient({ random });
    const host = game.hosts[players.length % game.hosts.length];
    const dial = () => {
      const isOpen = () => player.side === 0;
      const up = wire(isOpen, (bytes) => peer.receive(bytes, game.nowMs), ordered);
      const down = wire(isOpen, (bytes) => player.state !== 'crashed' && end.receive(bytes, game.nowMs), ordered);
      const peer = host.accept(down, game.nowMs);
      const end = client.attach(
        { ...up, send: (bytes) => ((player.sentBytes += bytes.length), up.send(bytes)) },
        game.nowMs,
      );
      player.needsDial = false;
    };
    client.room.on('disconnect', ({ retry }) => (player.needsDial = retry));
    pumps.push(() => player.needsDial && player.side === 0 && player.state !== 'crashed' && dial());
    dial();
    return { room: client.room };
  }

  function broadcast(player: any) {
    const links = new Map<any, any>();
    const send = (bytes: Uint8Array) => {
      player.sentBytes += bytes.length;
      for (const other of players) {
        if (other === player) continue;
        const isOpen = () => player.side === other.side && other.state !== 'crashed';
        if (!links.has(other))
          links.set(
            other,
            wire(isOpen, (packet) => other.sync.receive(packet), false),
          );
        links.get(other).send(bytes);
      }
    };
    return { ...options.room, send, random, delivery: ordered ? 'ordered' : 'lossy' } as const;
  }

  function join() {
    const scene = new Scene();
    const offsetMs = Math.floor(random() * 1e6);
    /** Players hear each other while they are on one `side`. A relay is on side 0. */
    const player: any = { scene, state: 'playing', side: 0, sentBytes: 0, errors: [], log: [], onFrame: undefined };
    const sync = createPoseSync({
      ...(kind === 'broadcast' ? broadcast(player) : connect(player)),
      clock: () => game.nowMs + (kind === 'broadcast' ? offsetMs : 0),
      spawn: () => scene.add(createFigure()).children.at(-1),
    });
    sync.on('error', (error) => player.errors.push(error));
    for (const name of ['owner', 'prop', 'propChange', 'propEvent', 'propRemove'] as const) {
      sync.on(name, (...args: any[]) => player.log.push([name, ...args]));
    }
    player.sync = sync;
    player.name = (id = 'ball', publishOptions?: any, object: any = new Mesh(box)) =>
      sync.prop(id, scene.add(object).children.at(-1)!, publishOptions);
    player.leave = () => {
      sync.dispose();
      sync.room.close();
      player.state = 'left';
    };
    players.push(player);
    return player;
  }

  /** Runs frames for `ms`. `before` moves the game, and `after` looks at what would be drawn. */
  function run(ms: number, before?: () => unknown, after?: () => unknown) {
    for (let frame = Math.round(ms / FRAME_MS); frame > 0; frame--) {
      game.nowMs += FRAME_MS;
      for (const pump of pumps) pump();
      for (const host of game.hosts) host.update(game.nowMs);
      before?.();
      for (const { state, sync, onFrame } of players) {
        if (state === 'playing') onFrame?.();
        if (state === 'playing') sync.update();
        // A hidden tab has no frames, and a timer that fires once a second.
        else if (state === 'hidden' && game.nowMs % 1000 < FRAME_MS) sync.apply();
      }
      after?.();
    }
  }
  return game;
}

/** A few lines of physics: the owner rolls the prop on, at the speed that it came with. */
export function roll(player: any, prop: any, speed = 0) {
  const state = { speed };
  player.sync.on('owner', () => prop.mine && prop.velocity.x !== 0 && (state.speed = prop.velocity.x));
  player.onFrame = () => {
    if (!prop.mine) return;
    prop.object.position.x += (state.speed * FRAME_MS) / 1000;
    prop.object.rotateZ((-state.speed * FRAME_MS) / 1000);
  };
  return state;
}
