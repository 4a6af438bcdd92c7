// One core cannot run a thousand mixers and encoders, so their traffic is recorded from the real sender, and replayed.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { deserialize, serialize } from 'node:v8';
import { loadMannequin } from '../../fixtures/index.js';
import { type PoseMessage, Publisher, type PublisherOutlet, RoomCore } from '../../src/avatar/index.js';
import { createRandom } from '../../src/base/index.js';
import { encodeRecord, resourceRecords } from '../../src/hosted/records.js';
import { createMixerReader } from '../../src/three/index.js';
import { Player } from '../clips/player.js';
import { MAX_ERROR, RATE, type Scenario, TICK_MS } from './scenario.js';

const CLIP_RATE = 15;
/** Bots share this many players' motion, each at a place of its own. */
const PLAYERS = 40;

/** All that one bot with a mixer will send. */
export interface ClipTape {
  readonly idles: boolean;
  /** The records and poses of each tick. */
  readonly ticks: (Uint8Array | PoseMessage)[][];
  /** The records of each rig and clip, by hash, for when the relay asks. */
  readonly resources: Map<number, Uint8Array[]>;
}

function createOutlet({ ticks, resources }: ClipTape, publisher: Publisher): PublisherOutlet {
  return {
    describe(slot, { bytes, description, rig, replaces }) {
      for (const hash of description.clips ?? []) {
        const clip = resources.has(hash) ? undefined : publisher.find(hash);
        if (clip) resources.set(hash, [...resourceRecords(clip)]);
      }
      if (!resources.has(rig.hash)) resources.set(rig.hash, [...resourceRecords(rig)]);
      if (!replaces) ticks.at(-1)!.push(...resources.get(rig.hash)!);
      ticks.at(-1)!.push(encodeRecord('describe', { slot, description: bytes }));
    },
    pose: (_slot, message) => void ticks.at(-1)!.push(message),
    event() {},
    remove() {},
  };
}

async function record({ players: count, fieldMetres }: Scenario, frames: number): Promise<ClipTape[]> {
  const model = { name: 'mannequin', ...(await loadMannequin()) };
  const random = createRandom(1);
  const resources = new Map<number, Uint8Array[]>();
  const tapes = Array.from({ length: count }, (_, index): ClipTape => ({
    idles: index % 2 === 0,
    ticks: [],
    resources,
  }));
  for (let seed = 0; seed < PLAYERS; seed++) {
    const player = new Player(model, tapes[seed]!.idles ? { seed, gait: 'idle' } : { seed, neverStops: true });
    const reader = createMixerReader(player.object, player.mixer, { maxError: MAX_ERROR, scales: false });
    let now = reader.read();
    const options = { maxError: MAX_ERROR, rate: CLIP_RATE, mix: { read: () => now.mix } };
    const senders = tapes.flatMap((tape, index) => {
      if (index % PLAYERS !== seed) return [];
      const carriage = { peer: 'bot', delivery: 'ordered', clipWaitMs: 0, canSend: () => true } as const;
      const publisher = new Publisher({ ...carriage, core: new RoomCore(), firstSlot: 0, idOf: String });
      const avatar = publisher.publish(reader.rig, { ...options, meta: { index } });
      const [x, z] = [(random() - 0.5) * fieldMetres, (random() - 0.5) * fieldMetres];
      return { tape, publisher, avatar, outlet: createOutlet(tape, publisher), x, z };
    });
    const placed = reader.rig.rest.slice();
    for (let tick = 0; tick < frames; tick++) {
      player.advanceTo(tick * TICK_MS);
      now = reader.read();
      for (const { tape, publisher, avatar, outlet, x, z } of senders) {
        tape.ticks.push([]);
        placed.set(now.pose);
        placed[0]! += x;
        placed[2]! += z;
        if (tick % (RATE / CLIP_RATE) === 0) avatar.send(placed, tick * TICK_MS);
        publisher.sendTo(outlet, tick * TICK_MS);
      }
    }
  }
  return tapes;
}

/** A tape for each bot: every second one idles, and the rest walk, run and steer without a stop. */
export async function loadClipTapes(scenario: Scenario, frames: number): Promise<ClipTape[]> {
  const file = scenario.clipTapes!;
  if (!existsSync(file)) writeFileSync(file, serialize(await record(scenario, frames)));
  return deserialize(readFileSync(file)) as ClipTape[];
}
