import { Group } from 'three';
import { describe, expect, test } from 'vitest';
import { createGame, FRAME_MS } from '../support/three-game.js';
import { bothRooms } from '../support/three-relay.js';

/** Metres for each millisecond of the game's time. */
const SPEED = 0.004;

/** A runner in a game whose time goes at `pace`. It captures each frame's own step, each fixed step, or the last one. */
function race(game: ReturnType<typeof createGame>, loop: string, frameMs = FRAME_MS) {
  const [sender, watcher] = [game.join(), game.join(() => new Group())];
  const runner = new Group();
  const me = sender.publish(runner);
  const time = { pace: 1, gameMs: 0, steppedMs: 0 };
  const stepTo = (ms: number) => (runner.position.x = SPEED * (time.steppedMs = ms));
  sender.update = () => {
    time.gameMs += time.pace * frameMs;
    if (loop === 'free steps') stepTo(time.gameMs);
    while (time.steppedMs + FRAME_MS <= time.gameMs + 1e-6) {
      stepTo(time.steppedMs + FRAME_MS);
      if (loop === 'fixed steps') sender.sync.capture(time.steppedMs);
    }
    sender.sync.apply();
    if (loop !== 'fixed steps') sender.sync.capture(time.steppedMs);
  };
  /** The pace that is seen in each frame. */
  function play(pace: number, ms: number) {
    const seen: number[] = [];
    let last = watcher.shown?.position.x;
    time.pace = pace;
    const look = () => {
      seen.push((watcher.shown?.position.x - last) / SPEED / frameMs);
      last = watcher.shown?.position.x;
    };
    game.run(ms, undefined, look, frameMs);
    return seen;
  }
  play(1, 2500);
  return { play, time, me, runner, watcher };
}

const worstShare = (seen: number[], pace: number) => Math.max(...seen.map((each) => Math.abs(each / pace - 1)));

describe.each(bothRooms)('in %s', (_, create) => {
  describe.each(['free steps', 'fixed steps', 'the last fixed step'])('a game that captures %s', (loop) => {
    test.each([60, 144])('is shown evenly at each pace in turn, at %d frames a second', (fps) => {
      const { play } = race(create(), loop, 1000 / fps);
      for (const pace of [0.25, 1, 3, 0.5, 1]) {
        play(pace, 600);
        expect(worstShare(play(pace, 1500), pace), `at ${pace}`).toBeLessThan(0.25);
      }
    });

    test('stops where it is paused, with at most a frame of overshoot, and goes on evenly', () => {
      const { play, runner, watcher } = race(create(), loop);
      const backwards = play(0, 2000).reduce((sum, pace) => sum - Math.min(pace, 0), 0);
      expect(backwards).toBeLessThan(1);
      expect(watcher.shown.position.x).toBeCloseTo(runner.position.x, 2);
      play(1, 250);
      expect(worstShare(play(1, 1000), 1)).toBeLessThan(0.25);
    });
  });

  test('an event in slow motion finds the avatar where it was', () => {
    const { play, me, runner, watcher } = race(create(), 'free steps');
    const gaps: number[] = [];
    watcher.sync.on('event', ({ object }, _name, x) => gaps.push(object!.position.x - (x as number)));
    play(0.3, 3000);
    me.emit('shot', runner.position.x);
    play(0.3, 500);
    expect(gaps).toHaveLength(1);
    expect(Math.abs(gaps[0]!)).toBeLessThan(1.5 * 0.3 * SPEED * FRAME_MS);
  });
});

test('a pace that is eased down is followed without a jolt', () => {
  const { play } = race(createGame(), 'free steps');
  const seen = Array.from({ length: 90 }, (_, frame) => play(Math.max(1 - frame / 70, 0.2), FRAME_MS)[0]!);
  expect(Math.max(...seen.slice(1).map((pace, frame) => Math.abs(pace - seen[frame]!)))).toBeLessThan(0.25);
});

test("at real speed, an avatar's timeMs is the sender's own stamp", () => {
  const { play, watcher } = race(createGame(), 'fixed steps', 1000 / 144);
  play(1, 1000);
  expect(watcher.shown.position.x).toBeCloseTo(SPEED * watcher.avatar.timeMs, 2);
});

test.each([
  ['in seconds', (ms: number) => ms / 1000],
  ['in ticks', (ms: number) => Math.round(ms / FRAME_MS)],
  ['in microseconds', (ms: number) => 1000 * ms],
  ['that run backwards', (ms: number) => -ms],
])('stamps %s are shown evenly too', (_, stampOf) => {
  const game = createGame();
  const [sender, watcher] = [game.join(), game.join(() => new Group())];
  const { object } = sender.publish(new Group());
  sender.update = () => sender.sync.capture(stampOf((object.position.x = SPEED * game.nowMs) / SPEED));
  game.run(3000);
  let last = watcher.shown.position.x;
  game.run(1000, undefined, () => {
    expect((watcher.shown.position.x - last) / SPEED / FRAME_MS).toBeCloseTo(1, 0);
    last = watcher.shown.position.x;
  });
});

test('stamps that start again make the avatar jump', () => {
  const { play, time } = race(createGame(), 'fixed steps');
  time.gameMs = time.steppedMs = 0;
  expect(play(1, 1000).filter((pace) => pace < -2)).toHaveLength(1);
});
