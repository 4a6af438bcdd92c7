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

  it('have what they said while connecting arrive in order, and as it was', async () => {
    const world = createWorld();
    const host = world.addHost(game);
    const room = host.open('lobby');
    const heard: string[] = [];
    room.handle(Double, ({ n }) => (heard.push(`call ${n}`), { n: 2 * n }));
    room.onMessage(Push, ({ force }) => heard.push(`push ${force}`));
    room.on('chat', (_, text) => heard.push(text));
    const ann = world.join(host, game).room;
    const request = { n: 1 };
    const reply = ann.call(Double, request);
    request.n = 9;
    ann.send(Push, { force: 2 });
    ann.chat('hello');
    expect(() => ann.call(Double, { n: 10 })).toThrow(RangeError);
    await world.settle(200);
    expect([heard, await reply]).toEqual([['call 1', 'push 2', 'hello'], { n: 2 }]);
  });

  it('have a call time out while they wait for a connection, and it is then never made', async () => {
    const world = createWorld();
    const host = world.addHost(game);
    const made: number[] = [];
    host.open('lobby').handle(Double, ({ n }) => (made.push(n), new Promise(() => {})));
    const ann = world.join(host, game);
    ann.attachment.abort();
    const outcomes: any[] = [];
    for (const n of [1, 2, 9]) {
      ann.room.call(Double, { n }, { timeoutMs: 500 * n }).catch(({ code }) => outcomes.push([n, code]));
    }
    expect(ann.client.deadlineMs).toBeLessThanOrEqual(ann.now());
    await world.settle(700);
    expect(outcomes).toEqual([[1, 'timeout']]);
    ann.connect();
    await world.settle(400);
    expect([made, outcomes.at(-1)]).toEqual([
      [2, 9],
      [2, 'timeout'],
    ]);
    ann.room.close();
    await expect(ann.room.call(Double, { n: 1 })).rejects.toMatchObject({ code: 'closed' });
  });

  it.each(['leave', 'playerLeave'])('hear everybody leave a lost connection, though a %s listener closes', (name) => {
    const world = createWorld();
    const host = world.addHost();
    const ann = world.join(host);
    for (let other = 0; other < 3; other++) world.join(host).walk();
    world.run(500);
    ann.room.on(name, () => ann.room.close());
    ann.attachment.abort();
    expect([ann.heard('leave').length, ann.heard('playerLeave').length]).toEqual([3, 4]);
    expect([ann.room.state, ann.heard('disconnect')]).toMatchObject(['closed', [[{ code: 'closed', retry: false }]]]);
  });

  it.each([
    ['kick', 'kicked', 1],
    ['kick', 'kicked', 0],
    ['ban', 'banned', 1],
  ])('are reached by a %s that was decided before they reconnected (%s, beside %d)', (action, code, others) => {
    const world = createWorld();
    const host = world.addHost();
    const ann = world.join(host);
    if (others) world.join(host);
    world.run(100);
    const held = ann.peer.player;
    ann.peer.abort();
    ann.attachment.abort();
    world.run(100);
    ann.connect();
    world.run(100);
    held[action]();
    world.run(100);
    expect([ann.room.state, ann.ending().code, host.stats.players]).toEqual(['closed', code, others]);
  });

  it("lose all of an account's sessions to a ban, and only one to a kick", () => {
    const world = createWorld();
    const host = world.addHost({ admit: ({ name }: any) => ({ user: name }) });
    const all = ['a', 'a', 'b', 'b'].map((room, at) => world.join(host, { room, name: at < 3 ? 'ann' : 'bo' }));
    world.run(100);
    all[0].peer.player.kick();
    world.run(100);
    expect(all.map(({ room }) => room.state)).toEqual(['closed', 'open', 'open', 'open']);
    all[1].peer.player.ban();
    world.run(100);
    expect(all.map((player) => player.ending()?.code)).toEqual(['kicked', 'banned', 'banned', undefined]);
  });

  it('do not leave a room that never heard them join', () => {
    const world = createWorld();
    const host = world.addHost();
    const heard: string[] = [];
    for (const name of ['join', 'leave'] as const) {
      host.on(name, () => heard.push(`host ${name}`));
      host.open('lobby').on(name, () => heard.push(`room ${name}`));
    }
    host.on('join', (player) => player.kick());
    world.join(host);
    const early = world.join(host);
    early.peer.on('join', (player: any) => player.kick());
    world.run(100);
    expect(heard).toEqual(['host join', 'host leave']);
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
