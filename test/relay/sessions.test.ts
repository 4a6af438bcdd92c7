import { describe, expect, it } from 'vitest';
import { createRandom } from '../../src/base/index.js';
import { createWorld } from '../support/hosted-world.js';
import { addTalker, Blob, count, messages, Score } from '../support/talkers.js';

function meet(options: any = {}, link: any = {}, seed = 1) {
  const world = createWorld(seed);
  const host = world.addHost({ messages, ...options });
  const scores: number[] = [];
  const lost: any[] = [];
  host.on('room', (room: any) => room.onMessage(Score, ({ n }: any) => scores.push(n)));
  host.on('lost', (sending: any, player: any) => lost.push([player?.name, sending]));
  const [ann, bo] = ['ann', 'bo'].map((name) => addTalker(world, host, { name, ...link }));
  world.run(1500);
  return { world, host, ann, bo, scores, lost, lobby: () => host.rooms.get('lobby') };
}

it('an event that a stalled link held back still leaves when its player does', () => {
  const { world, ann, bo } = meet();
  const { me } = ann.walk();
  world.run(1000);
  ann.down.link.configure({ latencyMs: 3000 });
  world.run(1500);
  me.emit('wave', undefined, ann.now());
  world.run(100);
  const emitted: string[] = [];
  bo.room.on('emit', ({ name }: any) => emitted.push(name));
  ann.room.close();
  world.run(1000);
  expect(emitted).toEqual(['wave']);
});

describe('across a reconnection', () => {
  it('every line arrives once when the relay stalls past the time-out, and its room closes', async () => {
    const { world, host, ann, bo } = meet();
    const outcomes: Promise<boolean>[] = [];
    const talk = (seconds: number) =>
      count(seconds).forEach(() => (outcomes.push(ann.room.chat(`${outcomes.length}`)), world.run(1000)));
    talk(2);
    world.hosts.delete(host);
    for (const player of [ann, bo]) player.cut();
    talk(15);
    world.hosts.add(host);
    world.run(100);
    expect([ann.room.state, host.rooms.size]).toEqual(['connecting', 0]);
    ann.connect();
    talk(3);
    bo.connect();
    talk(2);
    for (const { got, lost, missed, errors } of [ann, bo]) {
      expect([got, lost, missed, errors]).toEqual([count(22).map((n) => `ann chat ${n}`), [], 0, []]);
    }
    expect(await Promise.all(outcomes)).toEqual(count(22).map(() => true));
    expect(host.stats).toMatchObject({ resumeBytes: 0, awayPlayers: 0 });
  });

  it.each(count(6, 1))('all kinds arrive once and in order, both ways, through random breaks (seed %i)', (seed) => {
    const { world, ann, bo, scores, lost, lobby } = meet({}, { conditions: '4g', ordered: seed % 2 === 0 }, seed);
    const random = createRandom(seed);
    const toBo = lobby().players.get(bo.room.id).connection;
    const room = (world.hosts.values().next().value as any).open('lobby');
    for (const n of count(80)) {
      ann.room.chat(`${n}`);
      ann.room.send(Score, { n });
      bo.room.tell('all', n);
      room.send(Score, { n: 2 * n });
      toBo.send(Score, { n: 2 * n + 1 });
      for (const player of [ann, bo]) {
        const dice = random();
        if (dice < 0.1) player.up.cut = true;
        else if (dice < 0.2) player.down.cut = true;
        else if (dice < 0.25) {
          player.cut();
          player.peer.abort();
        } else if (dice < 0.45) {
          player.cut();
          player.connect();
        }
      }
      world.run(400 * random());
    }
    for (const player of [ann, bo]) {
      player.cut();
      player.connect();
    }
    world.run(8000);
    expect(scores).toEqual(count(80));
    expect(bo.from('ann')).toEqual(count(80).map((n) => `ann chat ${n}`));
    expect(bo.from('host')).toEqual(count(160).map((n) => `host score ${n}`));
    expect(ann.from('bo')).toEqual(count(80).map((n) => `bo all ${n}`));
    expect([lost, ann.lost, bo.lost, ann.missed, bo.missed, ann.errors]).toEqual([[], [], [], 0, 0, []]);
  });

  it('a line names its speaker who has left, and a refusal is not forgotten', async () => {
    const { world, ann, bo } = meet({ filterChat: (_: any, text: string) => (text === 'spam' ? undefined : text) });
    bo.down.cut = true;
    const outcomes = [bo.room.chat('spam'), bo.room.chat('ham')];
    world.run(100);
    ann.room.chat('bye');
    world.leave(ann);
    bo.connect();
    world.run(300);
    expect([bo.got, await Promise.all(outcomes)]).toEqual([
      ['bo chat ham', 'ann chat bye'],
      [false, true],
    ]);
  });

  it('the largest reliable message is resumed too', () => {
    const { world, ann, lobby } = meet();
    const sizes: number[] = [];
    ann.room.onMessage(Blob, ({ text }: any) => sizes.push(text.length));
    ann.cut();
    lobby().send(Blob, { text: 'x'.repeat(65_533) });
    ann.connect();
    world.run(1000);
    expect(sizes).toEqual([65_533]);
  });
});

describe('a burst of chat', () => {
  it.each([1, 5])('is paced to %i a second and never cut, though the link stalls', async (chatsPerSecond) => {
    const { world, host, ann, bo } = meet({ limits: { chatsPerSecond } });
    const { deliver } = ann.up;
    const held: Uint8Array[] = [];
    ann.up.deliver = (packet: Uint8Array) => held.push(packet);
    const outcomes = count(12 * chatsPerSecond).map((n) => ann.room.chat(`${n}`));
    world.run(6000);
    held.forEach((ann.up.deliver = deliver));
    world.run(11_500);
    expect(bo.got).toEqual(outcomes.map((_, n) => `ann chat ${n}`));
    expect([host.stats.refused, await Promise.all(outcomes)]).toEqual([{}, outcomes.map(() => true)]);
  });

  it('is refused at once by a host that allows none, and by a closed room', async () => {
    const { world, ann } = meet({ limits: { chatsPerSecond: 0 } });
    const refused = ann.room.chat('hi');
    world.run(200);
    expect(await refused).toBe(false);
    ann.room.close();
    expect(await ann.room.chat('hi')).toBe(false);
  });
});

describe('where a session cannot resume', () => {
  it('another relay takes what was waiting, and the sender hears which may be lost', async () => {
    const { world, ann } = meet();
    ann.cut();
    const unsure = ann.room.chat('unsure');
    ann.room.send(Score, { n: 7 });
    ann.attachment.abort();
    const waiting = ann.room.chat('waiting');
    ann.connect(world.addHost({ messages }));
    world.run(300);
    expect([await unsure, await waiting, ann.got, ann.missed]).toEqual([false, true, ['ann chat waiting'], 1]);
    expect(ann.lost).toEqual([
      { kind: 'chat', text: 'unsure' },
      { kind: 'message', message: Score, value: { n: 7 } },
    ]);
  });

  it('a game that does not listen for losses gets an error', () => {
    const { world, host } = meet();
    const cy = world.join(host, { messages });
    world.run(200);
    cy.up.cut = true;
    cy.room.chat('unsure');
    cy.connect(world.addHost({ messages }));
    world.run(200);
    expect(cy.errors.map(({ code }: any) => code)).toEqual(['lost']);
  });

  it('nothing comes twice to a player who returns from another relay', () => {
    const { world, host, ann, lobby } = meet();
    ann.up.cut = true;
    lobby().chat('once');
    world.run(100);
    for (const to of [world.addHost({ messages }), host]) {
      ann.cut();
      ann.connect(to);
      world.run(300);
    }
    lobby().chat('next');
    world.run(100);
    expect([ann.got, ann.missed]).toEqual([['host chat once', 'host chat next'], 2]);
  });

  it.each([{ resumeMs: 1000 }, { awayPlayers: 0 }])('past %o, every sender and the player are told', (limits) => {
    const { world, host, ann, bo, lost, lobby } = meet({ limits });
    bo.cut();
    ann.room.tell('trade', 1, bo.room.id);
    ann.room.chat('to all');
    lobby().send(Score, { n: 1 });
    world.run(100);
    bo.peer.abort();
    world.run(1200);
    expect(ann.lost).toEqual([{ kind: 'tell', name: 'trade', data: 1, to: bo.room.id }]);
    expect(lost).toEqual([['bo', { kind: 'message', message: Score, value: { n: 1 } }]]);
    bo.connect();
    world.run(200);
    expect([bo.got, bo.missed, host.stats.resumeBytes]).toEqual([[], 1, 0]);
  });

  it.each(['resumeBytesPerPlayer', 'resumeBytesPerHost'])('past %s, the oldest are given up', (limit) => {
    const { world, host, ann, bo, lost, lobby } = meet({ limits: { [limit]: 4096 } });
    bo.cut();
    for (const n of count(100)) {
      lobby().send(Score, { n });
      expect(host.stats.resumeBytes).toBeLessThan(limit.endsWith('Host') ? 4097 : 4600);
      world.run(20);
    }
    bo.connect();
    world.run(300);
    const given = lost.map(([name, { value }]) => `${name === 'bo' && 'host'} score ${value.n}`);
    expect([...given, ...bo.got]).toEqual(ann.got);
    expect([given.length > 30, bo.got.length > 30, bo.missed, ann.missed]).toEqual([true, true, 1, 0]);
  });

  it.each([
    ['kick', 'kicked', false],
    ['kick', 'kicked', true],
    ['ban', 'banned', true],
  ])('a %s that the player did not hear still holds (%s, away: %s)', (action, code, isAway) => {
    const { world, host, bo, lobby } = meet();
    const player = bo.peer.player;
    bo.cut();
    lobby().chat('secret');
    if (isAway) bo.peer.abort();
    player[action]('out');
    bo.connect();
    world.run(300);
    expect([bo.ending().code, bo.room.state, bo.got, host.stats.awayPlayers]).toEqual([code, 'closed', [], 0]);
  });

  it('a room that only waits for a player makes way for a new one', () => {
    const bus = { publish() {}, subscribe: () => () => {} };
    const { world, host, ann, bo } = meet({ bus, limits: { rooms: 1 } });
    for (const { peer } of [ann, bo]) peer.abort();
    world.run(200);
    expect([...host.rooms.keys()]).toEqual(['lobby']);
    addTalker(world, host, { room: 'park' });
    world.run(200);
    expect([...host.rooms.keys()]).toEqual(['park']);
  });

  it('neither another client nor another account takes a session', () => {
    let user = 'first';
    const { world, host, bo, lobby } = meet({ admit: () => ({ user }) });
    bo.cut();
    bo.peer.abort();
    lobby().tell('secret', 1, bo.room.id);
    const twin = addTalker(world, host, { name: 'bo' });
    world.run(200);
    user = 'second';
    bo.connect();
    world.run(200);
    expect([twin.got, bo.got, bo.missed]).toEqual([[], [], 1]);
  });
});

describe('tell', () => {
  it('reaches the others or one of them, as the host allows', async () => {
    const { world, host, ann, bo, lobby } = meet({ allowTell: (_: any, name: string) => name !== 'cheat' });
    const cy = addTalker(world, host);
    const seen: any[] = [];
    lobby().on('tell', (from: any, ...rest: any[]) => seen.push([from.name, ...rest]));
    world.run(200);
    const { tell } = ann.room;
    const outcomes = [tell('all', 1), tell('one', 2, bo.room.id), tell('cheat'), tell('none', 3, 'nobody')];
    world.run(200);
    expect([lobby().tell('yours', 4, cy.room.id), lobby().tell('none', 5, 'nobody')]).toEqual([true, false]);
    world.run(200);
    expect(await Promise.all(outcomes)).toEqual([true, true, false, false]);
    expect([ann.got, bo.got, cy.got]).toEqual([[], ['ann all 1', 'ann one 2'], ['ann all 1', 'host yours 4']]);
    expect(seen).toEqual([
      ['ann', 'all', 1, undefined],
      ['ann', 'one', 2, bo.room.id],
    ]);
    expect(() => tell('big', 'x'.repeat(1024))).toThrow(/1024/);
    expect(() => tell('one', 1, '')).toThrow('bytes of to must be');
  });
});

describe('rename', () => {
  const namesAt = ({ room }: any) => [...room.players.values()].map(({ name }: any) => name).sort();

  it('changes a name in place, and it lasts through any reconnection', async () => {
    const { world, ann, bo } = meet();
    const [player, renames] = [bo.room.players.get(ann.room.id), [] as any[]];
    bo.room.on('playerRename', (who: any, oldName: string) => renames.push([who === player, oldName, who.name]));
    ann.down.cut = true;
    const outcome = ann.room.rename('annie');
    world.run(200);
    expect([renames, bo.heard('playerLeave')]).toEqual([[[true, 'ann', 'annie']], []]);
    ann.connect();
    world.run(200);
    expect([await outcome, namesAt(bo)]).toEqual([true, ['annie', 'bo']]);
    ann.connect(world.addHost({ messages }));
    world.run(200);
    expect(namesAt(ann)).toEqual(['annie']);
  });

  it.each([
    ['a rule refuses it', { allowRename: () => false }, false],
    ['admit gave the name', { admit: ({ name }: any) => ({ name }), allowRename: () => true }, false],
    ['admit may be checking names', { admit: () => true }, false],
    ['a rule beside admit allows it', { admit: () => true, allowRename: () => true }, true],
  ])('when %s', async (_, options, isTaken) => {
    const { world, ann, bo } = meet(options);
    const outcome = ann.room.rename('root');
    world.run(200);
    ann.connect();
    world.run(200);
    expect([await outcome, namesAt(bo).includes('root')]).toEqual([isTaken, isTaken]);
  });
});
