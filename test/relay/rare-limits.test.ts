import { describe, expect, it } from 'vitest';
import { createRandom } from '../../src/base/index.js';
import { defineRig } from '../../src/pose/index.js';
import { createHostedClient } from '../../src/room/index.js';
import { createMemoryBus, createWorld } from '../support/hosted-world.js';

describe('a host', () => {
  it('lifts the oldest ban when it has one too many, and any that it is told to', () => {
    const world = createWorld();
    const host = world.addHost({ limits: { bans: 4 }, admit: ({ name }: any) => ({ user: name }) });
    const enter = (name: string) => [world.join(host, { name }), world.run(50)][0];
    for (const name of ['ann', 'bo']) enter(name).peer.player.ban();
    expect(enter('ann').ending()?.code).toBe('banned');
    enter('cy').peer.player.ban();
    expect(['ann', 'bo', 'cy'].map((name) => enter(name).ending()?.code)).toEqual([undefined, 'banned', 'banned']);
    expect([host.unban('bo'), host.unban('bo'), enter('bo').room.state]).toEqual([true, false, 'open']);
  });

  it("lets a newcomer in when the room's rigs are more than a connection can queue", () => {
    const world = createWorld();
    const host = world.addHost();
    const random = createRandom(1);
    const name = () => String.fromCharCode(...Array.from({ length: 255 }, () => 33 + 94 * random()));
    const parents = Array.from({ length: 1024 }, (_, bone) => (bone > 0 ? 0 : -1));
    const rest = parents.flatMap(() => [0, 0, 0, 0, 0, 0, 1]);
    for (let player = 0; player < 3; player++) {
      const { room } = world.join(host);
      world.run(100);
      for (let avatar = 0; avatar < 8; avatar++) {
        const rig = defineRig({ names: parents.map(name), parents, rest });
        room.publish(rig).send(rig.rest, world.now);
      }
    }
    world.run(6000);
    expect(host.stats.avatars).toBe(24);
    const newcomer = world.join(host);
    world.run(9000);
    expect([newcomer.ending(), newcomer.room.avatars.size]).toEqual([undefined, 24]);
  });

  it('ignores one node more than its limit', () => {
    const world = createWorld();
    const bus = createMemoryBus(() => world.now);
    const first = world.addHost({ bus, limits: { nodes: 2 } });
    world.join(first);
    const seen = [1, 2, 3].map(() => {
      world.join(world.addHost({ bus }));
      world.run(600);
      return [first.stats.remotePlayers, 'too-many-nodes' in first.stats.refused];
    });
    expect(seen).toEqual([
      [1, false],
      [2, false],
      [2, true],
    ]);
  });

  it('lets a player wait for 1,024 assets, and refuses the next at once', async () => {
    const world = createWorld();
    const { room } = world.join(world.addHost());
    const codes: string[] = [];
    for (let i = 0; i < 1025; i++) room.fetch(i.toString(16).padStart(64, '0')).catch(({ code }) => codes.push(code));
    await world.settle(1000);
    expect(codes).toEqual(['too-many-fetches']);
  });
});

it('a client holds 256 messages for its connection, and throws on the next', () => {
  const { room } = createHostedClient();
  for (let i = 0; i < 256; i++) room.chat('hi');
  expect(() => room.chat('hi')).toThrow(/256 messages/);
});
