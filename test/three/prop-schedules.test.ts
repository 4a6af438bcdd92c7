import { describe, expect, it } from 'vitest';
import { createRandom } from '../../src/base/index.js';
import { createPropGame, PROP_ROOMS } from '../support/prop-game.js';
import { flush, gapBetween } from '../support/three-game.js';

const IDS = ['ball', 'board', 'crate'];
/** Set PROP_SEEDS to try more. */
const SEEDS = Array.from({ length: Number(process.env.PROP_SEEDS ?? 4) }, (_, seed) => seed + 1);

/** Plays a seeded schedule of claims, locks, partitions, hidden tabs, crashes and comings and goings. */
function play(game: ReturnType<typeof createPropGame>) {
  const { random } = game;
  const pick = <T>(list: T[]) => list[Math.floor(random() * list.length)]!;
  const present = () => game.players.filter(({ state }) => state === 'playing' || state === 'hidden');
  const claims = { made: 0, settled: 0 };
  const join = () => {
    const player = game.join();
    player.props = IDS.map((id) => player.name(id));
    player.onFrame = () =>
      player.moves && player.props.forEach((prop: any) => prop.mine && (prop.object.position.x += 0.02));
  };
  for (let count = 0; count < 4; count++) join();
  for (let turn = 0; turn < 40; turn++) {
    const player = pick(present());
    const prop = pick<any>(player.props);
    const roll = random();
    player.moves = random() < 0.5;
    if (roll < 0.45 && player.state === 'playing') {
      claims.made++;
      void prop.claim().then(() => claims.settled++);
      if (random() < 0.3) player.props.forEach((other: any) => other.mine && other.lock());
    } else if (roll < 0.6) player.props.forEach((other: any) => other.mine && other.unlock());
    else if (roll < 0.75) player.side = 1 - player.side;
    else if (roll < 0.85) player.state = player.state === 'hidden' ? 'playing' : 'hidden';
    else if (roll < 0.92 || present().length < 3) join();
    else if (roll < 0.96) player.leave();
    else player.state = 'crashed';
    game.run(pick([0, 0, 17, 50, 150, 600, 3000]));
  }
  const players = present();
  for (const player of players) Object.assign(player, { side: 0, state: 'playing', moves: false });
  return { players, claims };
}

describe.each(PROP_ROOMS)('ownership over %s', (kind) => {
  it.each(SEEDS)('ends with one owner, the same on every screen, after schedule %d', async (seed) => {
    const ordered = seed % 2 === 0;
    const conditions = {
      latencyMs: 20 + 25 * (seed % 5),
      jitterMs: 15,
      ...(!ordered && { loss: 0.15, duplicate: 0.05 }),
    };
    const game = createPropGame(kind, { seed, ordered, conditions });
    const { players, claims } = play(game);
    game.run(14_000);
    const owners = () => players.map(({ props }) => props.map((prop: any) => prop.owner));
    const settled = owners();
    game.run(3000);
    expect(owners()).toEqual(settled);
    IDS.forEach((_, index) => {
      const props = players.map((player) => player.props[index]);
      const owned = props.filter((prop) => prop.mine);
      expect(owned).toHaveLength(1);
      expect(props.map((prop) => prop.owner)).toEqual(props.map(() => owned[0].owner));
      expect(Math.max(...props.map((prop) => gapBetween(prop.object, owned[0].object)))).toBeLessThan(0.003);
    });
    for (const player of game.players) if (player.state !== 'left') player.leave();
    await flush();
    expect(claims.settled).toBe(claims.made);
  });

  it.each([1, 2])('never throws or hangs when packets are damaged, with seed %d', (seed) => {
    const random = createRandom(seed);
    let damaged = 0;
    const tamper = (bytes: Uint8Array) => {
      if (random() > 0.03) return bytes;
      const copy = bytes.slice();
      copy[Math.floor(random() * copy.length)] = random() < 0.5 ? 255 : random() * 256;
      damaged++;
      return copy;
    };
    const game = createPropGame(kind, { seed, tamper });
    const { players } = play(game);
    expect(damaged).toBeGreaterThan(10);
    expect(players.flatMap(({ errors }) => errors).filter(({ code }) => code === 'listener-threw')).toEqual([]);
    for (const { props } of players) for (const { object } of props) expect(object.position.length()).not.toBeNaN();
  });
});
