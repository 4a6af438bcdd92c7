import { loadFixture } from '../../fixtures/index.js';
import { createRandom } from '../../src/base/index.js';
import { createErrorMeter } from '../../src/pose/index.js';
import { createHost } from '../../src/relay/index.js';
import { createHostedClient } from '../../src/room/index.js';
import { createSimulatedLink } from '../../src/sim/index.js';

export const walk = loadFixture('walk');
export const { rig } = walk;
const FRAME_MS = 1000 / 60;
const STEP_MS = FRAME_MS / 4;
const meter = createErrorMeter(rig);

/** The walk at `index`, standing `x` metres to the side. */
export function walkPose(index: number, x = 0) {
  const pose = walk.frames[index % walk.frames.length]!.slice();
  pose[0]! += x;
  return pose;
}

/** Hosts and clients on simulated links and a virtual clock. Each client's clock is off by its own amount. */
export function createWorld(seed = 1, startMs = 1000) {
  const random = createRandom(seed);
  const hosts = new Set<any>();
  const players = new Set<any>();
  const pipes = new Set<any>();
  /** The poses sent, by avatar, for receivers to be checked against. */
  const sent = new Map<string, Float32Array[]>();
  let steps = 0;

  function pipe(conditions: any, ordered: boolean, deliver: (packet: Uint8Array) => void) {
    const link = createSimulatedLink({ conditions, ordered, seed: Math.floor(random() * 1e9) });
    const entry = {
      link,
      deliver,
      cut: false,
      largest: 0,
      ordered,
      send(packet: Uint8Array) {
        entry.largest = Math.max(entry.largest, packet.length);
        if (!entry.cut) link.send(packet, world.now);
      },
      bufferedBytes: () => link.bufferedBytes(world.now),
    };
    pipes.add(entry);
    return entry;
  }

  const world = {
    now: startMs,
    random,
    hosts,
    players,
    addHost(options: any = {}) {
      const host = createHost<any>(options);
      hosts.add(host);
      return host;
    },

    join(host: any, options: any = {}) {
      const { conditions = 'lan', down = conditions, ordered = true, token, ...rest } = options;
      const offset = Math.floor(random() * 1e7);
      const client = createHostedClient({ random, ...rest });
      const { room } = client;
      const player: any = { client, room, log: [], errors: [], poses: new Map(), movers: [], paused: false };
      player.now = () => world.now + offset;
      for (const name of [
        'connect',
        'disconnect',
        'playerJoin',
        'playerLeave',
        'chat',
        'broadcast',
        'join',
        'leave',
        'event',
        'change',
      ]) {
        room.on(name as any, (...args: any[]) => player.log.push([name, ...args]));
      }
      player.heard = (name: string) =>
        player.log.filter((line: any[]) => line[0] === name).map((line: any[]) => line.slice(1));
      player.ending = () => player.heard('disconnect').at(-1)?.[0];
      room.on('error', (error) => player.errors.push(error));
      room.on('pose', (record) => {
        if (record.local)
          return void sent.set(record.id, [...(sent.get(record.id) ?? []).slice(-90), record.pose.slice()]);
        const list = player.poses.get(record.id) ?? player.poses.set(record.id, []).get(record.id);
        const pose = record.pose.slice();
        const exact =
          undefined !==
          sent
            .get(record.id)
            ?.some((each) => each.length === pose.length && each.every((value, i) => value === pose[i]));
        list.push({ ...record, pose, exact, atMs: world.now });
      });
      player.connect = (to = host) => {
        player.up = pipe(conditions, ordered, (packet) => peer.receive(packet, world.now));
        player.down = pipe(down, ordered, (packet) => attachment.receive(packet, player.now()));
        const peer = (player.peer = to.accept(player.down, world.now, { address: 'here' }));
        const attachment = (player.attachment = client.attach(player.up, player.now(), token));
      };
      player.addSideLink = (side: any) => {
        player.sideUp = pipe(side, false, player.up.deliver);
        player.sideDown = pipe(side, false, player.down.deliver);
        player.attachment.setSideLink(player.sideUp);
        player.peer.setSideLink(player.sideDown);
      };
      /** Publishes a walking avatar. Set `x`, `frozen` or `parent` on the result. */
      player.walk = (publishOptions: any = {}, x = 0) => {
        const mover = {
          me: room.publish(rig, publishOptions),
          x,
          index: 7 * players.size,
          frozen: false,
          parent: null,
          pose: walkPose(0),
        };
        player.movers.push(mover);
        return Object.assign(mover, { id: mover.me.id });
      };
      player.connect();
      players.add(player);
      return player;
    },

    /** Closes a player's room, and lets go of them and their links. */
    leave(player: any) {
      player.room.close();
      world.run(50);
      players.delete(player);
      for (const each of [player.up, player.down]) pipes.delete(each);
    },

    run(durationMs: number, onFrame?: () => void) {
      for (let left = Math.round(durationMs / STEP_MS); left > 0; left--) {
        world.now += STEP_MS;
        for (const each of pipes) for (let packet; (packet = each.link.poll(world.now));) each.deliver(packet);
        for (const host of hosts) host.update(world.now);
        steps++;
        [...players].forEach((player, index) => (steps + index) % 4 === 0 && frame(player));
        if (steps % 4 === 0) onFrame?.();
      }
    },

    /** As `run`, letting promises settle on the way. */
    async settle(durationMs: number) {
      for (let left = durationMs; left > 0; left -= 50) {
        world.run(50);
        await new Promise(setImmediate);
      }
    },
  };

  function frame(player: any) {
    const nowMs = player.now();
    if (player.paused) return player.client.update(nowMs);
    for (const mover of player.movers) {
      if (!mover.me.isDue(nowMs)) continue;
      mover.pose = walkPose(mover.frozen ? mover.index : ++mover.index, mover.x);
      mover.me.send(mover.pose, nowMs, mover.parent);
    }
    player.room.update(nowMs);
    for (const avatar of player.room.avatars.values()) avatar.sample(nowMs);
  }

  return world;
}

/** How far apart two poses are, in metres. */
export function errorBetween(a: Float32Array, b: Float32Array) {
  return meter.measure(a, b);
}

/** A bus in memory, which delivers at once, to the sender too. Set `down` to have it lose everything. */
export function createMemoryBus(now: () => number) {
  const listeners = new Set<{ subject: string; listener: any }>();
  const bus = {
    down: false,
    listeners,
    publish(subject: string, message: Uint8Array) {
      if (!bus.down)
        for (const each of Array.from(listeners)) if (each.subject === subject) each.listener(message, now());
    },
    subscribe(subject: string, listener: any) {
      const entry = { subject, listener };
      listeners.add(entry);
      return () => void listeners.delete(entry);
    },
  };
  return bus;
}
