import { expect, test } from 'vitest';
import { createMemoryBus, createWorld } from '../support/hosted-world.js';
import { importVersions } from './release.js';

const { released, today } = await importVersions('posewire/relay', 'posewire/room');

/** A page of this version, on links that deliver at the world's next frame. */
function openPage(world: any, version: any, host: any, name: string) {
  const client = version.createHostedClient({ name });
  const flight: (() => void)[] = [];
  const link = (deliver: any) => ({
    ordered: true,
    send: (packet: Uint8Array) => void flight.push(() => deliver(packet, world.now)),
  });
  const peer = host.accept(
    link((...args: any[]) => attachment.receive(...args)),
    world.now,
  );
  const attachment = client.attach(
    link((...args: any[]) => peer.receive(...args)),
    world.now,
  );
  const lines: string[] = [];
  client.room.on('chat', (from: any, text: string) => lines.push(`${from.name}: ${text}`));
  world.hosts.add({ update: () => (flight.splice(0).forEach((deliver) => deliver()), client.room.update(world.now)) });
  return { room: client.room, lines };
}

test('released pages and nodes chat beside new ones, and skip the rest', async () => {
  const world = createWorld();
  const bus = createMemoryBus(() => world.now);
  const filterChat = (_: any, text: string) => (text === 'spam' ? undefined : text);
  const hosts = [today, today, released].map((version) => version.createHost({ bus, filterChat }));
  for (const host of hosts) world.hosts.add(host);
  const pages = [
    openPage(world, today, hosts[0], 'a'),
    openPage(world, released, hosts[0], 'b'),
    openPage(world, released, hosts[1], 'c'),
    openPage(world, today, hosts[2], 'd'),
  ];
  const [a, , , d] = pages.map(({ room }) => room);
  world.run(1000);
  const outcomes = [d.chat('spam'), ...[a, d].map((room) => room.chat('hi'))];
  for (const { room } of pages.slice(1, 3)) room.chat('hi');
  outcomes.push(...pages.slice(1).map(({ room }) => a.tell('one', 1, room.id)));
  outcomes.push(a.tell('all'), a.rename('z'), d.tell('all'), d.rename('y'));
  for (const room of [a, d]) {
    room.setViewpoint([1, 2, 3]);
    room.setFocus(['x']);
  }
  world.run(2000);
  expect(await Promise.all(outcomes)).toEqual([false, true, true, false, false, false, true, true, false, false]);
  for (const { room, lines } of pages) {
    // The line and the new name may come in one packet.
    expect(lines.map((line) => line.replace('z', 'a')).sort()).toEqual(['a: hi', 'b: hi', 'c: hi', 'd: hi']);
    expect([room.players.size, room.stats.refused]).toEqual([4, {}]);
  }
  expect(hosts.map(({ stats }) => stats.refused)).toEqual([{}, {}, {}]);
});

test('a released page does not pace its chat, and the relay drops what is over the rate', () => {
  const world = createWorld();
  const { room, lines } = openPage(world, released, world.addHost(), 'a');
  const codes: string[] = [];
  room.on('error', ({ code }: any) => codes.push(code));
  for (let i = 0; i < 15; i++) room.chat('hi');
  world.run(2000);
  expect([lines.length, codes]).toEqual([10, ['rate-limited']]);
});
