import { createConnection } from 'posewire/net';
import { type Conditions, createSimulatedLink, type SimulatedLink } from 'posewire/sim';
import { createAuthority, createReplica, type Entity } from 'posewire/state';
import { type Ball, type Sprite, TICK_RATE } from './bouncing-world.js';
import { BallEntity } from './declared-ball.js';
import {
  createHandDelta,
  createJson,
  createPlainBinary,
  createTrimmedBinary,
  type HandSerialiser,
} from './hand-serialisers.js';

/** What one tick cost, and what the receiver made of it. */
export interface Carried {
  readonly bytes: number;
  /** What the receiver sent back. */
  readonly ackBytes: number;
  readonly sprites: readonly Sprite[];
}

/** Takes each tick of a world from a sender to a receiver. */
export type Carrier = (balls: readonly Ball[]) => Carried;

/** One way to serialise the world. */
export interface Rung {
  readonly name: string;
  readonly about: string;
  create(): Carrier;
}

function carryByHand(serialiser: HandSerialiser): Carrier {
  return (balls) => {
    const bytes = serialiser.write(balls);
    return { bytes: bytes.length, ackBytes: 0, sprites: serialiser.read(bytes) };
  };
}

/** An authority and a replica at the ends of a real connection, over a simulated datagram link and a virtual clock. */
export function carryDeclared(conditions: Partial<Conditions> = {}): Carrier {
  let nowMs = 0;
  const [down, up] = [1, 2].map((seed) => createSimulatedLink({ conditions, seed })) as [SimulatedLink, SimulatedLink];
  const [server, client] = [
    createConnection({ role: 'server', link: { ordered: false, send: (packet) => down.send(packet, nowMs) } }),
    createConnection({ role: 'client', link: { ordered: false, send: (packet) => up.send(packet, nowMs) } }),
  ];
  const authority = createAuthority({ types: [BallEntity], rate: TICK_RATE });
  authority.attach(server);
  // No playout delay, so that it shows what has just arrived, as the other rungs do.
  const replica = createReplica(client, { types: [BallEntity], timeline: { timeAt: (timeMs) => timeMs + 1 } });
  const entities = new Map<Ball, Entity>();

  function exchange(): void {
    for (let packet; (packet = down.poll(nowMs));) client.receive(packet, nowMs);
    client.update(nowMs);
    for (let packet; (packet = up.poll(nowMs));) server.receive(packet, nowMs);
    server.update(nowMs);
  }
  // The handshake is no part of a tick.
  for (; nowMs < 1000; nowMs += 10) exchange();

  return (balls) => {
    for (const [ball, entity] of entities) if (!balls.includes(ball) && entities.delete(ball)) entity.despawn();
    for (const ball of balls) if (!entities.has(ball)) entities.set(ball, authority.spawn(BallEntity, ball));
    const [bytesBefore, ackBytesBefore] = [server.stats.bytes.sent, client.stats.bytes.sent];
    nowMs += 1000 / TICK_RATE;
    authority.tick(nowMs);
    exchange();
    replica.update(nowMs);
    return {
      bytes: server.stats.bytes.sent - bytesBefore,
      ackBytes: client.stats.bytes.sent - ackBytesBefore,
      sprites: replica.all(BallEntity).map((view) => view.state),
    };
  };
}

/** From the largest to the smallest. */
export const RUNGS: readonly Rung[] = [
  { name: 'JSON', about: 'Every field, as text', create: () => carryByHand(createJson()) },
  { name: 'Plain binary', about: 'Every field, 21 bytes a ball', create: () => carryByHand(createPlainBinary()) },
  { name: 'Trimmed binary', about: 'No velocity, 8 bytes a ball', create: () => carryByHand(createTrimmedBinary()) },
  {
    name: 'Hand-written delta',
    about: 'No velocity, and no tick may be lost',
    create: () => carryByHand(createHandDelta()),
  },
  { name: 'posewire', about: 'Every field, with packet headers', create: () => carryDeclared() },
];
