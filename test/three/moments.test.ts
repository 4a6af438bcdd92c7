import { describe, expect, it } from 'vitest';
import { createPropGame, PROP_ROOMS } from '../support/prop-game.js';
import { createFigure } from '../support/three-models.js';

/** A runner whose x is the time in seconds, and a player who watches. */
function start(kind: (typeof PROP_ROOMS)[number], latencyMs: number) {
  const game = createPropGame(kind, { conditions: { latencyMs } });
  const [runner, watcher] = [game.join(), game.join()];
  const body = createFigure();
  const me = runner.sync.publish(body, { meta: { health: 100 } });
  runner.onFrame = () => (body.position.x = game.nowMs / 1000);
  game.run(4000);
  const [avatar] = watcher.sync.avatars.values();
  return { game, me, avatar, watcher, shownMs: () => 1000 * avatar.object.position.x };
}

describe.each(PROP_ROOMS)('over %s', (kind) => {
  it('a change of meta shows with the pose of its moment', () => {
    const { game, me, avatar, shownMs } = start(kind, 40);
    for (const health of [80, 60, 40]) {
      const hitMs = game.nowMs;
      me.setMeta({ health });
      let seenMs = Infinity;
      game.run(450, undefined, () => avatar.meta.health === health && (seenMs = Math.min(seenMs, shownMs())));
      // It travels with the next pose that is sent, and shows on the first frame at or after that one.
      expect(seenMs - hitMs).toBeGreaterThanOrEqual(0);
      expect(seenMs - hitMs).toBeLessThan(55);
    }
  });

  it.each([20, 90])('the age of a pose is known to within a frame, or not given, %d ms apart', (latencyMs) => {
    const { game, avatar, shownMs } = start(kind, latencyMs);
    if (kind === 'broadcast') return expect(avatar.stats.ageMs).toBeUndefined();
    expect(Math.abs(avatar.stats.ageMs - (game.nowMs - shownMs()))).toBeLessThan(17);
  });
});
