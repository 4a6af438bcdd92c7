import { type ConnectionOptions, createConnection } from '../../src/net/index.js';
import { field } from '../../src/schema/index.js';
import { createSimulatedLink, type SimulatedLinkOptions } from '../../src/sim/index.js';
import {
  type AuthorityOptions,
  type ClientOptions,
  createAuthority,
  createReplica,
  defineEntity,
  type ReplicaOptions,
} from '../../src/state/index.js';

export const Ball = defineEntity('ball', { x: field.float(-1000, 1000, 0.001), score: field.integer(0, 1_000_000) });
export const Sign = defineEntity('sign', { text: field.string(100) });

interface PlayerOptions {
  conditions?: SimulatedLinkOptions['conditions'];
  ordered?: boolean;
  /** Each end's `send` calls the other's `receive`. */
  direct?: boolean;
  seed?: number;
  connection?: Partial<ConnectionOptions>;
  client?: ClientOptions;
  replica?: Partial<ReplicaOptions>;
}

/** An authority and its players on a virtual clock. Packets move, and replicas update, four times a tick. */
export function createSession(options: Partial<AuthorityOptions> = {}, startMs = 0) {
  const world = { types: options.types ?? [Ball, Sign], maxEntities: options.maxEntities };
  const authority = createAuthority({ rate: 50, ...options, ...world });
  const frames: (() => void)[] = [];
  let nowMs = startMs;

  function join({ conditions = {}, ordered = false, direct = false, seed = 1, ...more }: PlayerOptions = {}) {
    const down = createSimulatedLink({ conditions, ordered, seed });
    const up = createSimulatedLink({ conditions, ordered, seed: seed + 1000 });
    const connect = (role: 'client' | 'server', send: (packet: Uint8Array) => void) =>
      createConnection({ timeoutMs: Infinity, ...more.connection, role, link: { ordered, send } });
    const server = connect('server', (packet) =>
      direct ? connection.receive(packet, nowMs) : down.send(packet, nowMs),
    );
    const connection = connect('client', (packet) => (direct ? server.receive(packet, nowMs) : up.send(packet, nowMs)));
    const client = authority.attach(server, more.client);
    const replica = createReplica(connection, { ...world, ...more.replica });
    const events: string[] = [];
    for (const name of ['spawn', 'despawn'] as const)
      replica.on(name, (view) => events.push(`${name} ${view.type.name} ${view.id}`));
    const player = { down, up, server, connection, client, replica, events, hidden: false };
    frames.push(() => {
      for (let packet; (packet = down.poll(nowMs));) connection.receive(packet, nowMs);
      connection.update(nowMs);
      for (let packet; (packet = up.poll(nowMs));) server.receive(packet, nowMs);
      server.update(nowMs);
      if (!player.hidden) replica.update(nowMs);
    });
    return player;
  }

  function run(ticks: number, onTick?: (tick: number) => void, onFrame?: () => void) {
    for (let tick = 0; tick < ticks; tick++) {
      onTick?.(tick);
      authority.tick(nowMs);
      for (let quarter = 0; quarter < 4; quarter++) {
        for (const frame of frames) frame();
        onFrame?.();
        nowMs += 250 / authority.rate;
      }
    }
  }

  return { authority, join, run, now: () => nowMs };
}

/** Every entity's id, type and state, to compare an authority with a replica. */
export function pictureOf(holder: {
  entities: ReadonlyMap<number, { id: number; type: { name: string }; state: unknown }>;
}) {
  return [...holder.entities.values()].sort((a, b) => a.id - b.id).map(({ id, type, state }) => [id, type.name, state]);
}
