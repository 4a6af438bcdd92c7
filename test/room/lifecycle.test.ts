import { describe, expect, it } from 'vitest';
import { Lobby } from '../../bench/playout/lobby.js';
import { retainedBytes } from '../../bench/statistics.js';
import { createBroadcastRoom, type PoseRecord } from '../../src/room/index.js';
import { chain, FRAME_MS, JITTERY, pair, poseAt, SEEDS, speeds, tap, walk, watch } from './scene.js';

describe('a late joiner', () => {
  it.each(['ordered', 'lossy'] as const)(
    'sees moving and still avatars in a round trip and two ticks (%s)',
    (delivery) => {
      const { lobby, sender, walker } = pair({ delivery });
      walk(lobby.join()).path = () => 7;
      lobby.run(5300);
      const late = lobby.join();
      // It has the rig, since it uses the same one.
      walk(late);
      const view = watch(late);
      lobby.run(late.nextFrameMs - lobby.nowMs + 80 + 2 * FRAME_MS + 0.01);
      expect(view.shown.find(({ id }) => id === walker.me.id)!.x).toBeGreaterThan(5.3);
      expect(view.shown.find(({ id }) => id !== walker.me.id)!.x).toBeCloseTo(7, 2);
      expect(sender.room.stats.channels.rigs!.sent).toBeLessThan(200);
    },
  );

  it('that publishes nothing fetches a shared rig once, with one more round trip', () => {
    const lobby = new Lobby({ conditions: { latencyMs: 40 } });
    const owners = Array.from({ length: 5 }, () => lobby.join());
    for (const owner of owners) walk(owner, { rig: chain(72) }).path = () => 7;
    lobby.run(2500);
    const view = watch(lobby.join());
    lobby.run(160 + 6 * FRAME_MS);
    expect(view.log).toEqual(Array(5).fill('join'));
    expect(view.shown.every(({ x }) => Math.abs(x - 7) < 0.001)).toBe(true);
    expect(owners.filter(({ room }) => room.stats.channels.rigs!.sent > 0)).toHaveLength(1);
    expect(new Set([...lobby.players.at(-1)!.room.avatars.values()].map(({ rig }) => rig)).size).toBe(1);
  });

  it('gets the rig from another owner when the first stops answering', () => {
    const lobby = new Lobby({ conditions: { latencyMs: 40 } });
    const owners = [lobby.join(), lobby.join()];
    for (const owner of owners) walk(owner);
    lobby.run(1000);
    const view = watch(lobby.join());
    lobby.run(75);
    const first = owners.toSorted((a, b) => a.nextFrameMs - b.nextFrameMs)[0]!;
    for (const owner of owners) lobby.pause(owner, owner === first ? Infinity : 0);
    lobby.run(1500);
    expect(view.log).toEqual(['join', 'join']);
  });

  it('shares one reply with all who ask at once', () => {
    const replyBytes = (askers: number) => {
      const lobby = new Lobby({ conditions: { latencyMs: 40 } });
      const owner = lobby.join();
      walk(owner, { rig: chain(72) }).path = () => 7;
      lobby.run(2100);
      const views = Array.from({ length: askers }, () => {
        const asker = lobby.join();
        asker.nextFrameMs = lobby.nowMs;
        return watch(asker);
      });
      lobby.run(800);
      expect(views.every((view) => view.log.length === 1)).toBe(true);
      return Object.values(owner.room.stats.channels).map(({ sent }) => sent);
    };
    expect(replyBytes(12)).toEqual(replyBytes(1));
  });

  it.each(SEEDS)('gets everything through a quarter of packets lost (seed %d)', (seed) => {
    const conditions = { ...JITTERY, loss: 0.25, duplicate: 0.25 };
    const lobby = new Lobby({ seed, conditions, delivery: 'lossy' });
    const meta = { story: 'x'.repeat(2000) };
    const walker = walk(lobby.join(), { rig: chain(200), meta, rate: 5 });
    walker.path = () => 7;
    lobby.run(3000);
    const view = watch(lobby.join());
    lobby.run(15_000);
    expect(view.avatar.meta).toEqual(meta);
    expect(view.shown[0]!.x).toBeCloseTo(7, 2);
  });
});

describe('a change', () => {
  it.each(SEEDS)('of meta and rig arrives as one, under loss, with no pose of the wrong rig (seed %d)', (seed) => {
    const { lobby, receiver, walker, view } = pair(
      { seed, conditions: JITTERY, delivery: 'lossy' },
      { meta: { model: 3 } },
    );
    lobby.run(2000);
    const seen: unknown[] = [];
    receiver.room.on('change', ({ meta, rig }) => seen.push([meta.model, rig.boneCount]));
    walker.me.setMeta({ model: 9 });
    walker.me.setRig((walker.rig = chain(9)));
    lobby.run(3000);
    expect(view.log).toEqual(['join', 'meta', 'rig']);
    expect(seen).toEqual(Array(2).fill([9, 9]));
    expect(view.last.pose).toHaveLength(63);
    expect(view.last.x).toBeCloseTo(view.last.timeMs / 1000, 2);
  });

  it('of meta gets through though every packet that told of it was lost', () => {
    const { lobby, sender, walker, view } = pair({ delivery: 'lossy' });
    walker.path = () => 1;
    lobby.run(3000);
    const wire = tap(sender);
    wire.open = false;
    walker.me.setMeta({ name: 'later' });
    lobby.run(2000);
    wire.open = true;
    lobby.run(1200);
    expect(view.avatar.meta).toEqual({ name: 'later' });
  });

  it.each([undefined, 300])('of rig comes at its moment, with no hitch (delay %s)', (delayMs) => {
    const { lobby, sender, walker, view } = pair();
    lobby.run(500);
    view.avatar.setDelay(delayMs);
    lobby.run(1500);
    const rigBytes = sender.room.stats.channels.rigs!.sent;
    walker.me.setRig((walker.rig = chain(4)));
    lobby.run(1000);
    expect(Math.max(...speeds(view.since(1500)).map((speed) => Math.abs(speed - 1)))).toBeLessThan(0.1);
    expect(view.shown.find(({ pose }) => pose.length === 28)!.timeMs).toBeGreaterThan(2000);
    expect(sender.room.stats.channels.rigs!.sent).toBeLessThan(2.5 * rigBytes);
  });

  it('to the same meta or rig sends nothing', () => {
    const { lobby, sender, walker, view } = pair({}, { meta: { a: 1 } });
    lobby.run(1000);
    const { sent } = sender.room.stats.channels.control!;
    walker.me.setMeta({ a: 1 });
    walker.me.setRig(chain());
    lobby.run(1000);
    expect([sender.room.stats.channels.control!.sent, view.log]).toEqual([sent, ['join']]);
  });
});

describe('leaving', () => {
  it.each(['unpublish', 'close'] as const)('by %s fires the last events, and no late packet undoes it', (way) => {
    const { lobby, sender, receiver, walker, view } = pair();
    const wire = tap(sender);
    lobby.run(1000);
    walker.me.emit('boom', 1, lobby.nowMs);
    if (way === 'close') sender.room.close();
    else walker.me.unpublish();
    lobby.run(100);
    expect(view.log).toEqual(['join', 'event boom', 'leave']);
    for (const waitMs of [0, 60_000]) {
      lobby.run(waitMs);
      for (const packet of wire.packets.slice(0, -1)) lobby.forward(sender, packet);
      lobby.run(1000);
    }
    expect(view.log).toHaveLength(3);
    expect(receiver.room.stats.refused.departed).toBeGreaterThan(0);
  });

  it('is heard though the first goodbye is lost', () => {
    const { lobby, sender, walker, view } = pair({ delivery: 'lossy' });
    lobby.run(1000);
    walker.me.unpublish();
    sender.onSend = () => lobby.nowMs > 1100;
    lobby.run(500);
    expect(view.log).toEqual(['join', 'leave']);
  });

  it('without a word takes the time-out', () => {
    const { lobby, sender, view } = pair();
    lobby.run(1000);
    lobby.drop(sender);
    lobby.run(9900);
    expect(view.log).toEqual(['join']);
    lobby.run(400);
    expect(view.log).toEqual(['join', 'leave']);
  });

  it('by the time-out is not undone by a replay, but is by a return', () => {
    const { lobby, sender, view } = pair();
    const wire = tap(sender);
    lobby.run(1000);
    lobby.pause(sender, 15_000);
    lobby.run(12_000);
    for (const packet of wire.packets) lobby.forward(sender, packet);
    lobby.run(2900);
    expect(view.log).toEqual(['join', 'leave']);
    lobby.run(400);
    expect(view.log).toEqual(['join', 'leave', 'join']);
  });

  it("on the game's word is at once, outlasts stragglers, and allows a return", () => {
    const { lobby, sender, receiver, view } = pair();
    sender.from = '17';
    lobby.run(1000);
    receiver.room.disconnect(17);
    lobby.run(900);
    expect(view.log).toEqual(['join', 'leave']);
    lobby.run(600);
    expect(view.log).toEqual(['join', 'leave', 'join']);
  });

  it('is what closing does to everyone else', () => {
    const { lobby, receiver, view } = pair();
    lobby.run(1000);
    receiver.room.close();
    lobby.run(2000);
    expect([view.log, receiver.room.avatars.size]).toEqual([['join', 'leave'], 0]);
    expect(() => receiver.room.publish(chain())).toThrow(/closed/);
  });

  it('leaves nothing behind, for 200 players with a rig each', () => {
    const lobby = new Lobby();
    const host = lobby.join();
    let joins = 0;
    host.room.on('join', () => joins++);
    const visit = (index: number) => {
      const guest = lobby.join();
      walk(guest, { rig: chain(40, `guest ${index} `) });
      lobby.run(150);
      guest.room.close();
      lobby.run(1);
      lobby.drop(guest);
    };
    for (let index = 0; index < 100; index++) visit(-1 - index);
    const before = retainedBytes();
    for (let index = 0; index < 200; index++) visit(index);
    expect([joins, host.room.avatars.size]).toEqual([300, 0]);
    // One kept avatar or rig each would come to several megabytes.
    expect(retainedBytes() - before).toBeLessThan(600_000);
  }, 60_000);
});

describe('a hidden tab', () => {
  it('that sends comes back by itself after five minutes', () => {
    const { lobby, sender, receiver, view } = pair();
    lobby.run(1000);
    receiver.frameMs = () => (lobby.nowMs < 300_000 ? 200 : FRAME_MS);
    lobby.pause(sender, 300_000);
    lobby.run(300_400);
    expect(view.log).toEqual(['join', 'leave', 'join']);
    expect(view.last.x).toBeGreaterThan(301);
  });

  it('that is updated once a second is not removed, and is seen by newcomers', () => {
    const { lobby, sender, view } = pair();
    lobby.run(1000);
    sender.capture = () => {};
    sender.frameMs = () => 999;
    const wire = tap(sender);
    lobby.run(30_000);
    expect(wire.packets.length).toBeGreaterThan(26);
    const late = watch(lobby.join());
    lobby.run(2500);
    expect([view.log, late.log]).toEqual([['join'], ['join']]);
  });

  it('that receives holds a bounded amount, and times nobody out on its return', () => {
    const { lobby, receiver, view } = pair({}, { rig: chain(24) });
    lobby.run(1000);
    lobby.pause(receiver, 300_000);
    lobby.run(30_000);
    const before = retainedBytes();
    lobby.run(269_000);
    // Keeping each pose would come to 5 MB.
    expect(retainedBytes() - before).toBeLessThan(1_000_000);
    lobby.run(1020);
    expect(view.log).toEqual(['join']);
    expect(view.last.x).toBeCloseTo(300.93, 1);
  }, 60_000);

  it('that was frozen, packets and all, times nobody out', () => {
    const { lobby, sender, receiver, view } = pair();
    lobby.run(1000);
    for (const player of [sender, receiver]) lobby.pause(player, player === sender ? 60_500 : 60_000);
    lobby.run(62_000);
    expect(view.log).toEqual(['join']);
  });
});

describe('the taps for recorders', () => {
  it('give each pose as receivers rebuild it, each event, and each own departure', () => {
    const { lobby, sender, receiver, walker } = pair();
    const [sent, arrived] = [sender, receiver].map(({ room }) => {
      const records: PoseRecord[] = [];
      const others: unknown[] = [];
      room.on('pose', (record) => records.push({ ...record, pose: record.pose.slice() }));
      room.on('emit', ({ id, local, name, timeMs }) => others.push([id, local, name, Math.round(timeMs)]));
      room.on('unpublish', (id) => others.push(id));
      return { records, others };
    });
    walker.path = (timeMs) => Math.min(1, timeMs / 1000);
    lobby.run(500);
    walker.me.teleport();
    walker.me.emit('wave', 1, 500);
    lobby.run(2000);
    sender.room.close();

    const essence = ({ id, pose, teleported, still }: PoseRecord) => ({ id, pose, teleported, still });
    expect(arrived!.records.map(essence)).toEqual(sent!.records.slice(-arrived!.records.length).map(essence));
    expect(sent!.records.filter((record) => record.teleported)).toHaveLength(1);
    expect(sent!.records[0]).toMatchObject({ local: true, still: false, sent: { keyframe: true } });
    expect(arrived!.records.at(-1)).toMatchObject({ local: false, still: true });
    expect(arrived!.records.at(-1)!.timeMs - sent!.records.at(-1)!.timeMs).toBeCloseTo(40, 0);
    const { id } = walker.me;
    expect([sent!.others, arrived!.others]).toEqual([[[id, true, 'wave', 500], id], [[id, false, 'wave', 540]]]);
  });
});

describe('a listener', () => {
  it('that throws is reported once, and stops nothing', () => {
    const { lobby, sender, receiver, view } = pair();
    walk(sender);
    receiver.room.on('join', () => {
      throw new Error('oops');
    });
    lobby.run(1000);
    expect(view.errors.map(({ code, message }) => [code, message])).toEqual([
      ['listener-threw', 'a "join" listener threw: oops'],
    ]);
    expect(receiver.room.avatars.size).toBe(2);
  });

  it('may close the room in mid-packet', () => {
    const { lobby, sender, receiver } = pair();
    walk(sender);
    walk(receiver);
    receiver.room.on('join', () => receiver.room.close());
    lobby.run(1000);
    expect(receiver.room.avatars.size).toBe(0);
  });

  it('may publish and update over a link that delivers at once', () => {
    const rooms = [0, 1].map((index) => createBroadcastRoom({ send: (bytes) => rooms[1 - index]!.receive(bytes, 0) }));
    const rig = chain();
    const publish = (index: number) => {
      for (let count = 0; count < 2; count++) rooms[index]!.publish(rig).send(poseAt(rig, 1), 0);
      rooms[index]!.update(0);
    };
    const stop = rooms[1]!.on('join', () => (stop(), publish(1)));
    const stopToo = rooms[0]!.on('join', () => (stopToo(), publish(0)));
    publish(0);
    for (const room of [...rooms, ...rooms]) room.update(0);
    expect(rooms.map((room) => room.avatars.size)).toEqual([2, 4]);
  });
});
