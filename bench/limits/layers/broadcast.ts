import assert from 'node:assert/strict';
import type { Rig } from 'posewire/codec';
import {
  type BroadcastRoom,
  type BroadcastRoomOptions,
  createBroadcastRoom,
  type Parent,
  type Publication,
  type PublishOptions,
  type RemoteAvatar,
} from 'posewire/room';
import { type Attempt, type Limit, topUp } from '../limit.js';
import { chain, isNear, json, stir, text } from '../samples.js';
import { Stage } from '../stage.js';

const small = chain({ bones: 2 });

/** One room that watches, and any number that send to it. An error in any of them is a fault. */
class Party extends Stage {
  readonly watcher: BroadcastRoom;
  readonly #senders: BroadcastRoom[] = [];
  readonly #options: Partial<BroadcastRoomOptions>;

  constructor(options: Partial<BroadcastRoomOptions> = {}) {
    super();
    this.#options = options;
    this.watcher = this.#open(this.#senders);
  }

  sender(index = 0): BroadcastRoom {
    return topUp(this.#senders, index + 1, () => this.#open([this.watcher]))[index]!;
  }

  /** Sends one pose, and waits until the watcher shows it. */
  async show(me: Publication, rig: Rig, parent?: Parent): Promise<RemoteAvatar> {
    const pose = stir(rig);
    me.send(pose, this.nowMs, parent);
    const find = (): RemoteAvatar | undefined => this.watcher.avatars.get(me.id);
    await this.until(() => find() && isNear(rig, pose, find()!.sample(this.nowMs).from));
    return find()!;
  }

  #open(others: readonly BroadcastRoom[]): BroadcastRoom {
    const send = this.carry((packet) => others.forEach((other) => other.receive(packet, this.nowMs)));
    const room = createBroadcastRoom({ ...this.#options, send });
    room.on('error', (error) => this.faults.push(error));
    this.steps.push(() => room.update(this.nowMs));
    return room;
  }
}

/** Gives each attempt an avatar that the watcher already shows. */
function withAvatar(
  attempt: (size: number, party: Party, me: Publication, seen: RemoteAvatar) => unknown,
): Limit['open'] {
  return async () => {
    const party = new Party();
    const me = party.sender().publish(small);
    const seen = await party.show(me, small);
    party.steps.push(() => seen.sample(party.nowMs));
    return (size) => attempt(size, party, me, seen);
  };
}

const emitting = (plan: (size: number) => [name: string, data: { a: string }][]): Limit['open'] =>
  withAvatar(async (size, party, me) => {
    const heard: unknown[] = [];
    const stop = party.watcher.on('event', (_, name, data) => heard.push([name, data]));
    const events = plan(size);
    for (const [name, data] of events) me.emit(name, data, party.nowMs);
    await party.wait(1000).finally(stop);
    assert.deepEqual(heard, events);
  });

const crowd = (perPeer: number) => (): Attempt => {
  const party = new Party();
  const avatars: Publication[] = [];
  const pose = stir(small);
  return async (count) => {
    topUp(avatars, count, (i) => party.sender(Math.floor(i / perPeer)).publish(small));
    for (const me of avatars) me.send(pose, party.nowMs);
    await party.until(() => party.watcher.avatars.size >= count);
    for (const seen of party.watcher.avatars.values()) assert(isNear(small, pose, seen.sample(party.nowMs).to));
  };
};

async function publish(rig: Rig, options: PublishOptions, room: Partial<BroadcastRoomOptions> = {}): Promise<void> {
  const party = new Party(room);
  const me = party.sender().publish(rig, options);
  assert.equal((await party.show(me, rig)).rig.hash, rig.hash);
}

const largest = (bones: number): Rig => chain({ bones, weights: Math.min(bones, 1024), nameBytes: 255, scales: true });

export const limits: Limit[] = [
  { what: 'bones of the largest rig', most: 1024, refusal: /1024/, open: () => (bones) => publish(largest(bones), {}) },
  {
    what: 'the same, lossy, in the smallest packets',
    most: 1024,
    refusal: /1024/,
    open: () => (bones) => publish(largest(bones), {}, { delivery: 'lossy', maxPacketBytes: 256 }),
  },
  {
    what: 'maxPacketBytes',
    most: 65_536,
    refusal: /maxPacketBytes .* 65536/,
    open: () => (maxPacketBytes) => publish(chain({ bones: 512, nameBytes: 255 }), {}, { maxPacketBytes }),
  },
  { what: 'poses a second', most: 240, refusal: /rate .* 240/, open: () => (rate) => publish(small, { rate }) },
  {
    what: 'ms of a fixed delay',
    most: 2000,
    refusal: /delay.* 2000/,
    open: withAvatar(async (delayMs, party, me, seen) => {
      seen.setDelay(delayMs);
      await party.show(me, small);
      assert.equal(seen.stats.delayMs, delayMs);
    }),
  },
  {
    what: 'bytes of meta',
    most: 2048,
    refusal: /meta.* 2048/,
    open: withAvatar(async (size, party, me, seen) => {
      me.setMeta(json(size));
      await party.show(me, small);
      assert.deepEqual(seen.meta, json(size));
    }),
  },
  {
    what: "bytes of an anchor's id",
    most: 128,
    refusal: /anchor.* 128/,
    open: withAvatar(async (size, party, me, seen) => {
      await party.show(me, small, { anchor: text(size) });
      assert.deepEqual(seen.sample(party.nowMs).fromParent, { anchor: text(size) });
    }),
  },
  { what: "bytes of an event's name", most: 64, refusal: /name.* 64/, open: emitting((n) => [[text(n), json(8)]]) },
  { what: "bytes of an event's data", most: 1024, refusal: /data.* 1024/, open: emitting((n) => [['a', json(n)]]) },
  {
    what: 'events waiting',
    most: 256,
    refusal: /too-many-events .* 256/,
    open: emitting((count) => topUp([], count, (i) => [`${i}`, json(1024)])),
  },
  { what: 'maxAvatarsPerPeer', most: 1024, refusal: /1024 avatars \(maxAvatarsPerPeer/, open: crowd(Infinity) },
  { what: 'maxAvatars', most: 4096, refusal: /too-many-avatars/, open: crowd(1024) },
];
