import { expect, test } from 'vitest';
import { soakStack } from '../../bench/soak/stack/stack-soak.js';
import { retainedBytes } from '../../bench/statistics.js';

test('a hosted room on two nodes and a broadcast room keep every promise through churn, seed 3', async () => {
  const findings = await soakStack({
    seed: 3,
    players: 7,
    rate: 30,
    rounds: 1,
    roundSeconds: 20,
    mishapSeconds: 8,
  });
  expect(findings.examples).toEqual([]);
  expect(findings.counts.poses).toBeGreaterThan(4000);
  for (const [name, count] of Object.entries(findings.counts)) expect(count, name).toBeGreaterThan(0);
  expect(findings.worstErrorMetres.delta).toBeGreaterThan(0);
});

const SMALL = { seed: 5, players: 5, rate: 5, rounds: 1, roundSeconds: 20, mishapSeconds: 1000 };

/** A room with some of its members replaced. */
const altered = (room, members) => Object.create(room, Object.getOwnPropertyDescriptors(members));

/** A room whose listeners for one event are wrapped. */
const hearing = (room, event, wrap) =>
  altered(room, { on: (name, listener) => room.on(name, name === event ? wrap(listener) : listener) });

/** A room whose avatar has some of its methods replaced. */
const sending = (room, change) =>
  altered(room, {
    publish(...args) {
      const me = room.publish(...args);
      return Object.assign(me, change(me));
    },
  });

function nudged(record) {
  const pose = record.pose.slice();
  pose[0] += 0.003;
  return record.local ? record : { ...record, pose };
}

function haunted(room) {
  const avatars = new Map();
  room.on('join', (avatar) => avatars.set(avatar.id, avatar));
  return altered(room, { avatars });
}

function frozen(me) {
  const send = me.send.bind(me);
  let left = 15;
  return { send: (...args) => left-- > 0 && send(...args) };
}

// Faults that do not hide each other share a run, since each must show in words of its own.
test.each([
  {
    name: 'a pose that is 3 mm off, lost chat, a damaged asset and missing entities',
    tamper: (room) =>
      altered(
        hearing(room, 'pose', (listener) => (record) => listener(nudged(record))),
        {
          chat() {},
          fetch: async (hash) => (await room.fetch(hash)).slice(1),
          world: { entities: new Map() },
        },
      ),
    expected: [/bound: .* m off/, /reliable: chat .* did not arrive/, /asset: .* is damaged/, /entity: /],
  },
  {
    name: 'an avatar that stays, chat that comes twice, an unanswered call and an asset that never comes',
    tamper: (room) =>
      altered(
        hearing(haunted(room), 'chat', (listener) => (from, text) => [1, 2].forEach(() => listener(from, text))),
        { call: () => new Promise(() => {}), fetch: () => new Promise(() => {}) },
      ),
    expected: [/departure: .* still shows/, /reliable: .* twice/, /reliable: the answer/, /asset: .* did not arrive/],
  },
  {
    name: 'an avatar that freezes',
    tamper: (room) => sending(room, frozen),
    expected: [/liveness: .* behind/, /rest: /],
  },
  {
    name: 'lost meta, a lost event and an asset that is never freed',
    tamper: (room) =>
      altered(
        sending(room, () => ({ setMeta() {}, emit() {} })),
        { share: (bytes) => (room.share(bytes.map((byte) => ~byte)), room.share(bytes)) },
      ),
    expected: [/rest: .* another meta/, /reliable: an event/, /departure: a node holds/],
  },
])('the soak notices $name', async ({ tamper, expected }) => {
  const findings = await soakStack({ ...SMALL, tamper });
  for (const words of expected) expect(findings.examples).toContainEqual(expect.stringMatching(words));
});

test('the soak tells a leak from flat memory', async () => {
  const retained = [];
  const kept = [];
  const afterRound = async () => void retained.push(retainedBytes());
  // The leak begins with the third round.
  const tamper = (room) => (
    room.on('pose', ({ pose }) => retained.length > 1 && kept.push(new Float64Array(pose))),
    room
  );
  await soakStack({ ...SMALL, rounds: 3, roundSeconds: 10, tamper, afterRound });
  expect(retained[1] - retained[0]).toBeLessThan(2 ** 21);
  expect(retained[2] - retained[1]).toBeGreaterThan(2 ** 21);
});
