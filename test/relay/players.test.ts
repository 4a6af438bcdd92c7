import { describe, expect, it } from 'vitest';
import { defineMessage, defineRpc, field } from '../../src/schema/index.js';
import { defineEntity } from '../../src/state/index.js';
import { createWorld } from '../support/hosted-world.js';

const Push = defineMessage('push', { force: field.integer(0, 9) });
const Double = defineRpc('double', { request: { n: field.integer(0, 9) }, result: { n: field.integer(0, 99) } });
const Ball = defineEntity('ball', { force: field.integer(0, 9) });
const game = { messages: [Push, Double], entities: [Ball] };
const names = (player: any) => [...player.room.players.values()].map(({ name }: any) => name);

describe('players in a hosted room', () => {
  it('see, chat and broadcast within their own room', () => {
    const world = createWorld();
    const host = world.addHost({ filterChat: (_player: any, text: string) => (text === 'spam' ? undefined : text) });
    const [ann, bo, cy] = [{ name: 'Ann' }, { name: '<b>Bo' }, { room: 'other' }].map((options) =>
      world.join(host, options),
    );
    ann.room.chat('early');
    world.run(100);
    ann.room.chat('spam');
    bo.room.broadcast('spark', { at: 1 });
    host.rooms.get('lobby')!.chat('welcome');
    world.run(100);
    expect(names(bo).sort()).toEqual(['<b>Bo', 'Ann']);
    expect(ann.heard('chat').map(([from, text]: any[]) => [from?.name, text])).toEqual([
      ['Ann', 'early'],
      [undefined, 'welcome'],
    ]);
    expect(ann.heard('broadcast')).toEqual([[{ id: bo.room.id, name: '<b>Bo' }, 'spark', { at: 1 }]]);
    expect([...bo.heard('broadcast'), ...cy.heard('chat')]).toEqual([]);
    cy.room.close();
    bo.room.close();
    world.run(100);
    expect(names(ann)).toEqual(['Ann']);
    expect([...host.rooms.keys()]).toEqual(['lobby']);
    expect(() => ann.room.chat('x'.repeat(1025))).toThrow(/text/);
  });

  it('command and call the game, and get everything back after a reconnection', async () => {
    const world = createWorld();
    const host = world.addHost(game);
    const room = host.open('lobby');
    const ball = room.world.spawn(Ball, { force: 0 });
    room.onMessage(Push, ({ force }, player) => (ball.state.force = player.name === 'Ann' ? force : 0));
    room.handle(Double, ({ n }) => ({ n: 2 * n }));
    const [ann, bo] = ['Ann', 'Bo'].map((name) => world.join(host, { ...game, name }));
    const [mine, theirs] = [ann.walk(), bo.walk()];
    const pushes: number[] = [];
    ann.room.onMessage(Push, ({ force }: any) => pushes.push(force));
    world.run(300);
    // The host has not noticed, so the new connection has to take the old one's place.
    ann.up.cut = ann.down.cut = true;
    ann.attachment.abort();
    expect(ann.ending()).toMatchObject({ code: 'link-failed', retry: true });
    expect([ann.room.state, ann.room.avatars.size, ann.room.world.entities.size]).toEqual(['connecting', 0, 0]);
    ann.room.send(Push, { force: 7 });
    const doubled = ann.room.call(Double, { n: 4 });
    ann.connect();
    await world.settle(600);
    room.send(Push, { force: 2 });
    world.run(100);
    expect(await doubled).toEqual({ n: 8 });
    expect(pushes).toEqual([2]);
    expect(ann.room.world.all(Ball)[0].state.force).toBe(7);
    expect([[...bo.room.avatars.keys()], [...ann.room.avatars.keys()]]).toEqual([[mine.id], [theirs.id]]);
    expect(host.stats).toMatchObject({ players: 2, avatars: 2, disconnections: { replaced: 1 } });
  });

  it('are admitted, named and refused by the game', async () => {
    const world = createWorld();
    const answers: any = { good: { user: 'u1', name: 'Named' }, bad: { refuse: 'not today' } };
    const host = world.addHost({ admit: async ({ token }: any) => answers[token] });
    const [good, bad, none] = ['good', 'bad', undefined].map((token) => world.join(host, { token, name: 'Claimed' }));
    await world.settle(200);
    expect(names(good)).toEqual(['Named']);
    expect(bad.ending()).toEqual({ code: 'refused', reason: 'not today', retry: false });
    expect([none.room.state, none.errors[0].code]).toEqual(['closed', 'refused']);

    good.peer.player.ban('cheating', 1000);
    const again = world.join(host, { token: 'good' });
    await world.settle(1100);
    const later = world.join(host, { token: 'good' });
    await world.settle(150);
    expect([good.ending(), again.ending()]).toMatchObject([{ code: 'banned' }, { code: 'banned', reason: 'cheating' }]);
    expect(later.room.state).toBe('open');
    later.peer.player.kick('bye');
    world.run(50);
    expect(later.ending()).toEqual({ code: 'kicked', reason: 'bye', retry: false });
  });

  it('share no account, and so no ban, when the game gives null for one', () => {
    const world = createWorld();
    const host = world.addHost({ admit: () => ({ user: null }) });
    const first = world.join(host);
    world.run(100);
    first.peer.player.ban();
    const second = world.join(host);
    world.run(100);
    expect([first.room.state, second.room.state]).toEqual(['closed', 'open']);
  });

  it('are told of a shutdown, and of declarations that differ', () => {
    const world = createWorld();
    const host = world.addHost();
    const [plain, declared] = [world.join(host), world.join(host, game)];
    world.run(100);
    host.close();
    world.run(50);
    expect(plain.ending()).toMatchObject({ code: 'shutdown', retry: true });
    expect(declared.ending()).toMatchObject({ code: 'wrong-declarations', retry: false });
  });

  it('are still served when the game throws', () => {
    const world = createWorld();
    const host = world.addHost();
    const errors: unknown[] = [];
    host.on('error', (error) => errors.push(error));
    host.open('lobby').on('tick', () => JSON.parse('{'));
    const player = world.join(host);
    world.join(host).walk();
    world.run(300);
    expect(errors[0]).toBeInstanceOf(SyntaxError);
    expect(player.room.avatars.size).toBe(1);
  });
});
