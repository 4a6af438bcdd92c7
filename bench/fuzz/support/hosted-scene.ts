import { createRandom } from '../../../src/base/index.js';
import { defineRig } from '../../../src/pose/index.js';
import { createHost, type Host } from '../../../src/relay/index.js';
import { createHostedClient, type HostedRoom } from '../../../src/room/index.js';
import { defineMessage, field } from '../../../src/schema/index.js';
import { PropPlayer } from '../../prop-player.js';
import { mutate } from './mutation.js';
import { samplePlayer } from './sample-mix.js';

/** Which traffic is damaged: one client's to its host, the host's to that client, or that between two hosts. */
export type Victim = 'host' | 'client' | 'bus';

const FRAME_MS = 1000 / 30;
const rest = Float32Array.of(0, 1, 0, 0, 0, 0, 1, 0, 0.5, 0, 0, 0, 0, 1);
const rig = defineRig({ names: ['hips', 'head'], parents: [-1, 0], rest });
const Score = defineMessage('score', { points: field.integer(0, 999) });
const messages = [Score];
const poseAt = (timeMs: number): Float32Array => rest.map((value, i) => (i === 0 ? Math.sin(timeMs / 300) : value));

/** Plays two hosts and three clients with `inputs` damaged packets in all, and throws on a fault. */
export function fuzzHostedRoom(victim: Victim, seed: number, inputs: number): number {
  let done = 0;
  for (let scene = 0; done < inputs; scene++) {
    try {
      done += playScene(victim, createRandom(seed + 7919 * scene), Math.min(500, inputs - done));
    } catch (cause) {
      throw new Error(`hosted ${victim} fuzz, seed ${seed}, scene ${scene}: ${String(cause)}`, { cause });
    }
  }
  return done;
}

function playScene(victim: Victim, random: () => number, inputs: number): number {
  let nowMs = 0;
  let damaged = 0;
  const flight: (() => void)[] = [];
  const faults: unknown[] = [];
  const pick = <const T>(choices: readonly T[]): T | undefined => choices[Math.floor(random() * choices.length)];
  const carry = (exposed: boolean, packet: Uint8Array, deliver: (bytes: Uint8Array) => void): void => {
    for (; exposed && damaged < inputs && random() < 0.6; damaged++) {
      const bytes = mutate(packet, random);
      flight.push(() => deliver(bytes));
    }
    if (!exposed || damaged >= inputs || random() < 0.8) flight.push(() => deliver(packet));
  };
  const listeners = new Set<(message: Uint8Array, nowMs: number) => void>();
  const createNode = (node: string): Host<void> =>
    createHost({
      node,
      messages,
      limits: { nodeTimeoutMs: 1500, resumeMs: 1500 },
      bus: {
        publish: (_room, batch) =>
          carry(victim === 'bus', batch, (bytes) => listeners.forEach((to) => to(bytes, nowMs))),
        subscribe: (_room, listener) => (listeners.add(listener), () => void listeners.delete(listener)),
      },
    });
  const hosts = [createNode('a'), createNode('b')];

  function join(host: Host<void>, exposed: boolean): { room: HostedRoom; frame(): void } {
    const client = createHostedClient({ random, messages });
    const { room } = client;
    function connect(): void {
      const peer = host.accept(
        {
          ordered: true,
          send: (packet) => carry(exposed && victim === 'client', packet, (bytes) => link.receive(bytes, nowMs)),
        },
        nowMs,
      );
      const send = (packet: Uint8Array): void =>
        carry(exposed && victim === 'host', packet, (bytes) => peer.receive(bytes, nowMs));
      const link = client.attach({ ordered: true, send }, nowMs);
    }
    connect();
    const mix = random() < 0.5 ? samplePlayer(random) : undefined;
    const me = room.publish(rig, { codec: !mix && random() < 0.4 ? 'delta' : 'predictive', ...{ mix } });
    room.on('error', (error) => error.code === 'listener-threw' && faults.push(error.cause));
    const hand = new PropPlayer(room, random);
    const chores = [
      () => room.chat('hello'),
      () => room.tell('door', [1]),
      () => room.tell('trade', 2, pick([...room.players.keys()])),
      () => room.rename(pick(['Ann', 'Bo'])!),
      () => room.send(Score, { points: 1 }),
      () => host.rooms.get('lobby')?.send(Score, { points: 2 }),
      () => room.setViewpoint(pick([undefined, [100 * random(), 0, 0]])),
      () => room.setFocus([...room.avatars.keys()].filter(() => random() < 0.5).slice(0, 8)),
      () => exposed && damaged < inputs && random() < 0.5 && connect(),
      () => room.broadcast('spark', [1]),
      () => me.emit('wave', 1, nowMs),
      () => me.setMeta({ hat: random() }),
      () => void room.fetch(room.share(Uint8Array.of(4 * random())).hash),
    ];
    return {
      room,
      frame() {
        if (room.state === 'closed') return;
        me.send(mix?.pose(rig, poseAt(nowMs)) ?? poseAt(nowMs), nowMs);
        chores[Math.floor(random() * 40)]?.();
        hand.frame(nowMs, 0.1);
        room.update(nowMs);
        for (const avatar of room.avatars.values()) {
          const { from, to, amount } = avatar.sample(nowMs);
          if (![amount, ...from, ...to].every(Number.isFinite)) faults.push(new Error('a sample is not finite'));
        }
      },
    };
  }

  const players = [join(hosts[0]!, true), join(hosts[0]!, false), join(hosts[1]!, false)];
  function play(frames: number): void {
    for (let i = 0; i < frames; i++, nowMs += FRAME_MS) {
      for (const deliver of flight.splice(0)) deliver();
      for (const host of hosts) host.update(nowMs);
      for (const player of players) player.frame();
      if (faults.length > 0) throw faults[0];
    }
  }
  for (let before = -1; damaged > before && damaged < inputs; play(30)) before = damaged;
  const spent = damaged;
  damaged = inputs;

  play(60);
  const fresh = hosts.map((host) => join(host, false));
  players.push(...fresh);
  play(45);
  const lines: string[] = [];
  fresh[0]!.room.on('chat', (_from, text) => lines.push(text));
  void fresh[0]!.room.chat('still here');
  play(5);
  if (!lines.includes('still here')) throw new Error('chat no longer works');
  if (!fresh[0]!.room.avatars.has(`${fresh[1]!.room.id}:0`)) throw new Error('valid traffic no longer works');
  for (const host of hosts) host.close();
  if (hosts.some(({ stats }) => stats.assetBytes !== 0)) throw new Error('assets outlived their room');
  if (hosts.some(({ stats }) => stats.resumeBytes !== 0)) throw new Error('parcels outlived their host');
  return spent;
}
