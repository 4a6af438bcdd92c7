import { readFileSync } from 'node:fs';
import { Group } from 'three';
import { describe, expect, it } from 'vitest';
import { runSample, samplesIn } from '../support/doc-sample.js';
import { FRAME_MS, gapBetween } from '../support/three-game.js';
import { bothRooms } from '../support/three-relay.js';

const page = readFileSync(new URL('../../docs/ball-game.md', import.meta.url), 'utf8');
const code = samplesIn(page)
  .map((sample) => sample.code)
  .join('\n');

function createBody() {
  const hand = Object.assign(new Group(), { name: 'hand' });
  hand.position.set(0.3, 1, 0);
  return new Group().add(hand);
}

describe.each(bothRooms)("the manual's ball game in %s", (_, createGame) => {
  async function join(game, x: number) {
    const screen = game.join(createBody);
    const player = createBody();
    player.position.x = x;
    screen.publish(player);
    const given = { sync: screen.sync, scene: screen.scene, player, hand: player.children[0] };
    const made = await runSample(code, given, 'ball, mesh, moveBall, kick, pickUpOrThrow, scoreText');
    screen.update = () => (made.moveBall(FRAME_MS / 1000), screen.sync.update());
    game.run(1000);
    return { ...made, ...given, screen };
  }
  const owners = (...players) => players.map(({ ball }) => ball.mine);

  it('is kicked from player to player, and keeps its score for a late joiner', async () => {
    const game = createGame();
    const [ada, bo] = [await join(game, 20), await join(game, -1)];
    ada.kick();
    expect(owners(ada, bo)).toEqual([true, false]);
    bo.kick();
    expect(bo.ball.mine).toBe(true);
    game.run(700);
    expect(owners(ada, bo)).toEqual([false, true]);
    expect(ada.mesh.position.x).toBeGreaterThan(2);
    game.run(6000);
    expect([ada.scoreText(), bo.scoreText()]).toEqual(['0 : 1', '0 : 1']);

    ada.player.position.x = 1;
    ada.kick();
    game.run(7000);
    const cy = await join(game, 3);
    expect([ada, bo, cy].map(({ scoreText }) => scoreText())).toEqual(['1 : 1', '1 : 1', '1 : 1']);
    expect(owners(ada, bo, cy)).toEqual([true, false, false]);
    expect([ada, bo, cy].flatMap(({ screen }) => screen.errors)).toEqual([]);
  });

  it('ends in one hand when two grab it, cannot be kicked from there, and flies on when its thrower leaves', async () => {
    const game = createGame();
    const all = [await join(game, 9), await join(game, -0.8), await join(game, 0.8)];
    for (const player of all) player.pickUpOrThrow();
    game.run(1500);
    expect(owners(...all).filter(Boolean)).toHaveLength(1);
    const [holder, loser] = all[1].ball.mine ? [all[1], all[2]] : [all[2], all[1]];
    holder.player.position.z = -3;
    game.run(1000);
    for (const { mesh } of all) expect(gapBetween(mesh, holder.hand)).toBeLessThan(0.005);
    loser.player.position.copy(loser.mesh.position).y -= 0.5;
    loser.kick();
    expect([loser.ball.mine, loser.mesh.parent === loser.scene]).toEqual([false, true]);

    holder.pickUpOrThrow();
    game.run(400);
    holder.screen.update = () => {};
    holder.sync.dispose();
    game.run(1000);
    expect(owners(all[0], loser).filter(Boolean)).toHaveLength(1);
    expect(loser.mesh.position.z).toBeGreaterThan(1);
    game.run(8000);
    expect(loser.mesh.position.y).toBeCloseTo(0.2, 2);
    expect(gapBetween(loser.mesh, all[0].mesh)).toBeLessThan(0.005);
  });
});
