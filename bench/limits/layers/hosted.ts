import assert from 'node:assert/strict';
import type { Rig } from 'posewire/codec';
import { createHost, type Host, type HostOptions } from 'posewire/relay';
import { createHostedClient, type HostedRoom, type HostedRoomOptions, type SharedAsset } from 'posewire/room';
import { type Attempt, type Limit, MIB, topUp } from '../limit.js';
import { assertSameBytes, chain, isNear, noise, stir, text } from '../samples.js';
import { Stage } from '../stage.js';

const small = chain({ bones: 2 });

/** A host and its clients. An error in any client is a fault. */
class Party extends Stage {
  readonly host: Host<void>;

  constructor(options: HostOptions<void> = {}) {
    super();
    this.host = createHost(options);
    this.steps.push(() => this.host.update(this.nowMs));
  }

  join(options: HostedRoomOptions = {}, token?: string): HostedRoom {
    const client = createHostedClient(options);
    const up = this.carry((packet) => peer.receive(packet, this.nowMs));
    const down = this.carry((packet) => link.receive(packet, this.nowMs));
    const link = client.attach({ ordered: true, send: up }, this.nowMs, token);
    const peer = this.host.accept({ ordered: true, send: down }, this.nowMs);
    client.room.on('error', (error) => this.faults.push(error));
    client.room.on(
      'disconnect',
      ({ code, reason }) => code === 'closed' || this.faults.push({ code, message: reason }),
    );
    this.steps.push(() => client.room.update(this.nowMs));
    return client.room;
  }

  async enter(options?: HostedRoomOptions, token?: string): Promise<HostedRoom> {
    const room = this.join(options, token);
    await this.until(() => room.state === 'open');
    return room;
  }
}

/** Gives each attempt a host with two players in one room. */
function withPair(attempt: (size: number, party: Party, from: HostedRoom, to: HostedRoom) => unknown): Limit['open'] {
  return async () => {
    const party = new Party();
    const [from, to] = [await party.enter(), await party.enter()];
    return (size) => attempt(size, party, from, to);
  };
}

/** Publishes rigs, `perPlayer` to each player, and waits until a newcomer shows them all. */
const publishing = (perPlayer: number, plan: (size: number) => Rig[]) => (): Attempt => {
  const party = new Party({ priority: (player) => Number(player.name === 'watcher') });
  const players: HostedRoom[] = [];
  return async (size) => {
    const rigs = plan(size);
    const poses = rigs.map(stir);
    topUp(players, Math.ceil(rigs.length / perPlayer), () => party.join());
    await party.until(() => players.every(({ state }) => state === 'open'));
    const avatars = rigs.map((rig, i) => players[Math.floor(i / perPlayer)]!.publish(rig));
    try {
      for (const [i, me] of avatars.entries()) me.send(poses[i]!, party.nowMs);
      await party.until(() => party.host.stats.avatars === rigs.length);
      const watcher = await party.enter({ name: 'watcher' });
      await party.until(() => watcher.avatars.size === rigs.length);
      for (const [i, { id }] of avatars.entries()) {
        assert(isNear(rigs[i]!, poses[i]!, watcher.avatars.get(id)!.sample(party.nowMs).to));
      }
      watcher.close();
    } finally {
      for (const me of avatars) me.unpublish();
      // New avatars are rationed.
      await party.wait(8000);
    }
  };
};

/** Shares assets of the sizes planned, `perPlayer` to each player, and has another fetch the last. */
const sharing = (perPlayer: number, plan: (size: number) => number[]) => (): Attempt => {
  const party = new Party();
  const players: HostedRoom[] = [];
  const held: { bytes: Uint8Array; asset: SharedAsset }[] = [];
  return async (size) => {
    const sizes = plan(size);
    const firstOther = held.findIndex(({ bytes }, i) => bytes.length !== sizes[i]);
    if (firstOther >= 0) for (const { asset } of held.splice(firstOther)) asset.release();
    topUp(players, Math.ceil(sizes.length / perPlayer) + 1, () => party.join());
    await party.wait(500);
    topUp(held, sizes.length, (i) => {
      const bytes = noise(sizes[i]!);
      return { bytes, asset: players[1 + Math.floor(i / perPlayer)]!.share(bytes) };
    });
    await party.settle(Promise.all(held.map(({ asset }) => asset.ready)));
    const { bytes, asset } = held.at(-1)!;
    assertSameBytes(await party.settle(players[0]!.fetch(asset.hash)), bytes);
  };
};

/** `total` in pieces of `most`, and what is left over. */
const pieces = (total: number, most: number): number[] =>
  topUp([], Math.ceil(total / most), (i) => Math.min(most, total - i * most));

const joining = (options: (index: number) => HostedRoomOptions) => (): Attempt => {
  const party = new Party();
  const rooms: HostedRoom[] = [];
  return (count) => {
    const wanted = topUp(rooms, count, (i) => party.join(options(i))).slice(0, count);
    return party.until(() => wanted.every(({ state }) => state === 'open'));
  };
};

const burst = (event: 'chat' | 'broadcast', lines: (size: number) => string[]): Limit['open'] =>
  withPair(async (size, party, from, to) => {
    await party.wait(2000);
    const heard: string[] = [];
    const stop = to.on(event, (...args) => heard.push(args[1]));
    for (const line of lines(size)) from[event](line);
    await party.wait(200).finally(stop);
    assert.deepEqual(heard, lines(size));
  });

const numbered = (count: number): string[] => topUp([], count, String);

export const limits: Limit[] = [
  { what: 'rooms', most: 1000, refusal: /too-many-rooms .* 1000/, open: joining((i) => ({ room: `room ${i}` })) },
  { what: 'players in a room', most: 100, refusal: /room-full .* 100/, open: joining(() => ({})) },
  {
    what: 'halfOpen',
    most: 1024,
    refusal: /busy/,
    open() {
      const party = new Party({ admit: () => new Promise(() => {}) });
      const rooms: HostedRoom[] = [];
      return async (count) => {
        topUp(rooms, count, () => party.join());
        await party.wait(100);
        assert(party.host.stats.halfOpen >= count);
      };
    },
  },
  {
    what: 'avatarsPerPlayer',
    most: 64,
    refusal: /too-many-avatars .* 64/,
    open: publishing(100, (count) => topUp([], count, () => small)),
  },
  {
    what: 'avatarsPerRoom',
    most: 2048,
    refusal: /too-many-avatars .* 2048/,
    open: publishing(64, (count) => topUp([], count, () => small)),
  },
  {
    what: 'bones, with a weight counting as one',
    most: 1024,
    refusal: /too-many-bones .* 1024/,
    open: publishing(1, (size) => [chain({ bones: size - 1, weights: 1, nameBytes: 255, scales: true })]),
  },
  {
    what: 'bonesPerPlayer',
    most: 8192,
    refusal: /too-many-bones .* 8192/,
    open: publishing(100, (size) => pieces(size, 1024).map((bones) => chain({ bones, nameBytes: 255 }))),
  },
  { what: 'assetBytes', most: 4 * MIB, refusal: /4194304/, open: sharing(1, (size) => [size]) },
  { what: 'assetsPerPlayer', most: 32, refusal: /32/, open: sharing(100, (count) => topUp([], count, () => 99)) },
  {
    what: 'assetBytesPerPlayer',
    most: 8 * MIB,
    refusal: /8388608/,
    open: sharing(100, (size) => pieces(size, 4 * MIB)),
  },
  {
    what: 'assetBytesPerRoom',
    most: 128 * MIB,
    refusal: /134217728/,
    open: sharing(2, (size) => pieces(size, 4 * MIB)),
  },
  {
    what: "full lines of chat at once: 2 s' worth at 100 a second, and 4 MiB that wait",
    most: 200 + 3840,
    refusal: /lost/,
    open: () => async (count) => {
      const party = new Party({ limits: { chatsPerSecond: 100 } });
      const room = await party.enter();
      const outcomes = Array.from({ length: count }, () => room.chat(text(1024)));
      await party.wait(45_000);
      assert((await party.settle(Promise.all(outcomes))).every(Boolean));
    },
  },
  { what: 'events at once', most: 120, refusal: /rate-limited .* 60 events/, open: burst('broadcast', numbered) },
  { what: 'bytes of chat', most: 1024, refusal: /text.* 1024/, open: burst('chat', (size) => [text(size)]) },
  {
    what: 'assets awaited',
    most: 1024,
    refusal: /too-many-fetches .* 1024/,
    open: withPair(async (count, party, from) => {
      const fetches = topUp<Promise<unknown>>([], count, (i) => from.fetch(String(i).padStart(64, '0')));
      for (const end of await party.settle(Promise.allSettled(fetches))) {
        if (end.status === 'rejected' && end.reason.code !== 'missing-asset') throw end.reason;
      }
    }),
  },
  {
    what: "bytes of a room's name",
    most: 128,
    refusal: /room.* 128/,
    open: withPair(async (size, party) => {
      await party.enter({ room: text(size) });
      assert(party.host.rooms.has(text(size)));
    }),
  },
  {
    what: "bytes of a player's name",
    most: 64,
    refusal: /name.* 64/,
    open: withPair(async (size, party, _, to) => {
      const { id } = await party.enter({ name: text(size) });
      await party.until(() => to.players.get(id)?.name === text(size));
    }),
  },
  {
    what: 'bytes of a token, beside the longest names',
    most: 3800,
    refusal: /token.* 3800/,
    open: () => (size) =>
      new Party({ admit: ({ token }) => token === text(size) }).enter({ room: text(128), name: text(64) }, text(size)),
  },
  {
    what: 'chats that wait for a connection',
    most: 256,
    refusal: /256 messages/,
    open: () => (count) => {
      const party = new Party({ limits: { chatsPerSecond: Infinity } });
      const room = party.join();
      let heard = 0;
      room.on('chat', () => heard++);
      for (let i = 0; i < count; i++) room.chat(text(1024));
      return party.until(() => heard === count);
    },
  },
];
