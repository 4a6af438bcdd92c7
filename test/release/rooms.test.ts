// A game's open tabs outlive its deploy, so the release and today's code must work together in every kind of room.
import { describe, expect, it } from 'vitest';
import { expectPoses, expectStory } from './expectations.js';
import { importVersions } from './release.js';
import { act, LOSSY, Stage, STAGE_ENTRIES, watch } from './stage.js';
import { playStory } from './story.js';

const { released, today } = await importVersions(...STAGE_ENTRIES);

/** Puts a released player and one of today in the rooms that `open` gives, and checks what each sees of the other. */
function meet(stage: Stage, codec: string, share: number, open: (version) => any) {
  const cast = [released, today].map((version) => {
    const room = open(version);
    return { version, room, codec, name: version.name, view: watch(stage, version, room) };
  });
  stage.run(1000);
  const actors = playStory(stage, cast);
  cast.forEach(({ version, view, room }, side) => {
    const other = actors[1 - side];
    expectStory(view, other);
    expectPoses(version, view, other, codec, share);
    expect([...room.avatars.keys()]).toEqual([other.horse.me.id]);
  });
  return { rooms: cast.map(({ room }) => room), actors };
}

function expectGoodbye(stage: Stage, { rooms, actors }, leaver: number) {
  stage.tasks.delete(actors[leaver].horse.send);
  rooms[leaver].close();
  stage.run(1500);
  expect(rooms[1 - leaver].avatars.size).toBe(0);
}

it('runs two copies of the library', () => {
  expect(released.createBroadcastRoom).not.toBe(today.createBroadcastRoom);
});

// The codec also picks who closes their room at the end, so that each version does so in every case.
describe.each([
  ['predictive', 0],
  ['delta', 1],
])('with the %s codec, a released player and a new one see each other', (codec, leaver) => {
  const lossy = { conditions: LOSSY, ordered: false };

  it.each([
    ['ordered, on a clean link', ['ordered', 'ordered'], {}, 0.95],
    ['ordered, on a stream that stalls', ['ordered', 'ordered'], { conditions: LOSSY }, 0.9],
    ['ordered, on a link that loses packets all the same', ['ordered', 'ordered'], lossy, 0.5],
    ['lossy, on a clean link', ['lossy', 'lossy'], {}, 0.95],
    ['lossy, on a link that loses packets', ['lossy', 'lossy'], lossy, 0.6],
    ['lossy for the released player only', ['lossy', 'ordered'], {}, 0.95],
  ])('in a broadcast room: %s', (_, [ofReleased, ofToday], network, share) => {
    const stage = new Stage();
    const open = (version) =>
      stage.broadcastRoom(version, { delivery: version === released ? ofReleased : ofToday }, network);
    expectGoodbye(stage, meet(stage, codec, share, open), leaver);
  });

  const nodes = (stage: Stage, ...versions) => {
    const bus = stage.bus();
    return versions.map((version) => stage.host(version, { bus, node: version.name }));
  };

  describe.each([
    ['the new relay', (stage) => [stage.host(today)]],
    ['the released relay', (stage) => [stage.host(released)]],
    ['two nodes, each of its own version', (stage) => nodes(stage, released, today)],
    ["two nodes, each of the other's version", (stage) => nodes(stage, today, released)],
  ])('on %s', (_, startHosts) => {
    it.each([
      ['a clean stream', {}, 0.9],
      ['a link that loses packets', lossy, 0.5],
      ['a stream with a side link that loses packets', { side: LOSSY }, 0.5],
    ])('over %s', (_, network, share) => {
      const stage = new Stage();
      const hosts = startHosts(stage);
      const open = (version) =>
        stage.hostedRoom(version, hosts.at(version === released ? 0 : -1), { name: version.name }, network);
      const meeting = meet(stage, codec, share, open);

      const chats = meeting.rooms.map((room) => {
        const lines: string[] = [];
        room.on('chat', (from, text) => lines.push(`${from.name}: ${text}`));
        room.chat('hello');
        return lines;
      });
      stage.run(1000);
      for (const lines of chats) expect(lines.sort()).toEqual(['released: hello', 'today: hello']);
      expectGoodbye(stage, meeting, leaver);
    });
  });
});

describe.each([
  ['a released player', released, today],
  ['a new player', today, released],
])('%s who comes late sees what the other version has been doing', (_, late, early) => {
  it.each(['broadcast', 'hosted'])('in a %s room', (kind) => {
    const stage = new Stage();
    const host = stage.host(today);
    const open = (version) => (kind === 'hosted' ? stage.hostedRoom(version, host) : stage.broadcastRoom(version));
    const room = open(early);
    watch(stage, early, room);
    const actor = act(stage, early, room, { meta: { name: 'old' } });
    stage.run(1000);
    actor.swapRig(8);
    actor.me.setMeta({ name: 'new' });
    actor.parent = { anchor: 'lift' };
    stage.run(1000);
    const view = watch(stage, late, open(late));
    stage.run(1500);
    expect([view.log, view.errors]).toEqual([[[actor.me.id, 'join', { name: 'new' }]], []]);
    expect(view.shown.at(-1)).toMatchObject({ rig: { boneCount: 8 }, parent: { anchor: 'lift' } });
    expect(view.shown.at(-1).pose[0]).toBeGreaterThan(3);
  });
});
