import { setTimeout as sleep } from 'node:timers/promises';
import { WebSocket } from 'ws';
import type { PoseClip } from 'posewire/recording';
import { connectRoom } from 'posewire/transport';
import { loadFixture } from '../../fixtures/index.js';
import { resolveLimits } from '../../src/relay/limits.js';
import { TICK_MS } from './scenario.js';
import { type ServerProcess, startServer } from './server-process.js';

/** What the relay holds after a full collection, once all visitors have gone. */
export interface Memory {
  readonly bytes: number;
  /** The part of `bytes` that is compiled code, which grows for as long as the engine finds more to optimise. */
  readonly codeBytes: number;
  readonly joins: number;
  readonly players: number;
}

const AT_ONCE = 20;
const VISIT_FRAMES = 4;
/** A relay keeps the session of a player who was cut off for this long, in case they come back. */
const RESUME_MS = resolveLimits().resumeMs;

/** Joins, shares an asset, moves for a few frames and leaves. One in three has a room to itself, and every other is cut off. */
async function visit(url: string, number: number, { rig, frames }: PoseClip): Promise<void> {
  const sockets: WebSocket[] = [];
  const room = connectRoom(url, {
    room: number % 3 === 0 ? `room ${number}` : 'lobby',
    name: `visitor ${number}`,
    reconnect: false,
    WebSocket: class extends WebSocket {
      constructor(address: string) {
        super(address);
        sockets.push(this);
      }
    },
  });
  const avatar = room.publish(rig, { meta: { number } });
  await Promise.all([room.ready, room.share(crypto.getRandomValues(new Uint8Array(2048))).ready]);
  for (let frame = 0; frame < VISIT_FRAMES; frame++) {
    avatar.send(frames[(number + frame) % frames.length]!, performance.now());
    room.update(performance.now());
    await sleep(TICK_MS);
  }
  if (number % 2 === 0) sockets[0]!.terminate();
  room.close();
}

async function settled(server: ServerProcess, waitMs = 0): Promise<Memory> {
  // Longer than a closing socket or an empty room can linger.
  await sleep(waitMs + 1500);
  return server.ask('memory');
}

/** The relay's memory at the start, and after each batch of visits. One player stays throughout, and so does the lobby. */
export async function runChurn(batches: readonly number[]): Promise<Memory[]> {
  const clip = loadFixture('leaps');
  const server = await startServer({ carrier: 'websocket', players: 100, tiered: true });
  const resident = connectRoom(server.url);
  try {
    await resident.ready;
    const readings = [await settled(server)];
    let [next, end] = [0, 0];
    for (const batch of batches) {
      end += batch;
      const visitors = Array.from({ length: AT_ONCE }, async () => {
        while (next < end) await visit(server.url, next++, clip);
      });
      await Promise.all(visitors);
      readings.push(await settled(server, RESUME_MS));
    }
    return readings;
  } finally {
    resident.close();
    await server.stop();
  }
}
