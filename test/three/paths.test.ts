import { Group, type Object3D, Quaternion, Vector3 } from 'three';
import { describe, expect, test } from 'vitest';
import { createGame, FRAME_MS, mirror, positionOf } from '../support/three-game.js';
import { createFigure, createStick, dance, hang, named } from '../support/three-models.js';
import { createRelayGame } from '../support/three-relay.js';

function createCart() {
  const cart = hang(undefined, new Group(), 'Cart');
  hang(cart, createStick('', 0.3), 'Wheel', 0.7, 0.3, 1).rotation.order = 'YXZ';
  return cart;
}

/** Moves a cart by a function of time, and gives the most that the shown wheel is off in degrees and in metres. */
function drive(
  move: (cart: Object3D, seconds: number) => unknown,
  { frameMs = FRAME_MS, make = createCart, ...options }: any = {},
) {
  const game = createGame();
  const [source, truth] = [make(), make()];
  const watcher = game.join(make);
  game.join().publish(source, options);
  const step = () => move(source, game.nowMs / 1000);
  const worst = { degrees: 0, metres: 0 };
  game.run(2500, step, undefined, frameMs);
  const look = () => {
    move(truth, watcher.avatar.timeMs / 1000);
    const [real, shown] = [truth, watcher.shown].map((cart) => named(cart, 'Wheel'));
    const angle = real!.getWorldQuaternion(new Quaternion()).angleTo(shown!.getWorldQuaternion(new Quaternion()));
    worst.degrees = Math.max(worst.degrees, (180 * angle) / Math.PI);
    worst.metres = Math.max(worst.metres, positionOf(real!).distanceTo(positionOf(shown!)));
  };
  for (let frame = 0; frame < 120; frame++) game.run(frameMs, step, look, frameMs);
  return { ...worst, game, step, look, worst };
}

const roll = (speed: number) => (cart: Object3D, seconds: number) =>
  (named(cart, 'Wheel').rotation.x = speed * seconds);

describe('a node that spins', () => {
  test.each([
    [90, 30],
    [-120, 30],
    [185, 30],
    [60, 15],
    [150, 5],
    [12, 4],
  ])('at %d radians a second, sent %d times a second, is where the sender had it', (speed, rate) => {
    expect(drive(roll(speed), { rate }).degrees).toBeLessThan(3);
  });

  test.each<[string, (cart: Object3D, seconds: number) => unknown, object?]>([
    ['while it steers', (cart, s) => named(cart, 'Wheel').rotation.set(110 * s, 0.5 * Math.sin(2 * s), 0)],
    ['as the root', (cart, s) => (cart.rotation.y = 130 * s)],
    [
      'about a slanted axis',
      (cart, s) => cart.quaternion.setFromAxisAngle(new Vector3(2, -1, 2).divideScalar(3), 140 * s),
    ],
    ['through a change of direction', (cart, s) => (named(cart, 'Wheel').rotation.x = 100 * Math.sin(1.2 * s))],
    ['once it has sped up past half a turn a frame', (cart, s) => (named(cart, 'Wheel').rotation.x = 30 * s * s)],
    ['with the delta codec', roll(120), { codec: 'delta' }],
    ['on a 144 Hz display', roll(400), { frameMs: 1000 / 144 }],
  ])('is followed %s', (_, move, options) => {
    expect(drive(move, options).degrees).toBeLessThan(5);
  });

  test('is followed through dropped frames', () => {
    const { game, step, look, worst } = drive(roll(120), { rate: 15 });
    for (let frame = 0; frame < 60; frame++) {
      const frameMs = frame % 9 === 8 ? 2 * FRAME_MS : FRAME_MS;
      game.run(frameMs, step, look, frameMs);
    }
    expect(worst.degrees).toBeLessThan(5);
  });

  test('swings about its pivot', () => {
    const make = () => Object.assign(named(createCart(), 'Wheel'), { pivot: new Vector3(0, 1, 0) }).parent;
    for (const speed of [10, 100]) expect(drive(roll(speed), { make }).metres).toBeLessThan(0.02);
  });

  test('turns forwards for a distant viewer, to whom a relay sends fewer poses', () => {
    const game = createRelayGame();
    const [sender, watcher] = [game.join(), game.join(createCart)];
    const cart = hang(undefined, createCart(), 'Cart', 45);
    sender.publish(cart);
    watcher.publish(new Group());
    const step = () => roll(70)(cart, game.nowMs / 1000);
    game.run(5000, step);
    let poses = 0;
    watcher.sync.room.on('pose', ({ local }) => (poses += Number(!local)));
    const { quaternion } = named(watcher.shown, 'Wheel');
    const last = quaternion.clone();
    game.run(1000, step, () => {
      const { x, w } = last.invert().multiply(quaternion);
      expect((2 * Math.atan(x / w)) / (0.07 * FRAME_MS)).toBeCloseTo(1, 0);
      last.copy(quaternion);
    });
    expect(poses).toBeLessThan(17);
  });

  test('is not what a dancer, a somersault or a glitch is taken for', () => {
    const source = createFigure();
    const { game, me } = mirror(source, source);
    const { rig } = me;
    game.run(3000, () => {
      dance(source, game.nowMs / 200);
      named(source, 'Hips').rotation.set(0.013 * game.nowMs, 0, 0);
      named(source, 'Hand').quaternion.set(...((game.nowMs % 300 < 40 ? [1, 0, 0, 0] : [0, 0, 0, 1]) as [0, 0, 0, 0]));
    });
    expect(me.rig).toBe(rig);
  });
});

describe('a scale', () => {
  /** Each size that the wheel is shown at along its own x and y, while `change` is made at odd times. */
  function sizesShown(change: (cart: Object3D) => unknown, cart = createCart()) {
    const { game, watcher } = mirror(cart, createCart);
    const sizes = new Set<string>();
    const look = () => {
      const wheel = named(watcher.shown, 'Wheel');
      const reach = positionOf(wheel).sub(positionOf(watcher.shown)).length();
      const { x, y } = wheel.getWorldScale(new Vector3());
      sizes.add([reach, x, y].map((value) => Math.abs(value).toFixed(1)).join(' '));
    };
    for (let turn = 0; turn < 8; turn++) {
      change(cart);
      game.run(350 + FRAME_MS * turn, () => (cart.position.z += 0.05), look);
    }
    return [...sizes].sort();
  }

  test.each<[string, (cart: Object3D) => unknown]>([
    ['of the root', (cart) => (cart.scale.x *= -1)],
    ['of a part, upside down', (cart) => (named(cart, 'Wheel').scale.y *= -1)],
    ['of a scene parent', (cart) => (cart.parent!.scale.y *= -1)],
    [
      'of a part that changes sides',
      (cart) => [named(cart, 'Wheel').scale, named(cart, 'Wheel').position].map((v) => (v.x *= -1)),
    ],
  ])('%s flips with nothing in between', (_, flip) => {
    expect(sizesShown(flip)).toEqual(['1.3 1.0 1.0']);
  });

  test('that hides a part and shows it again does so at once', () => {
    const toggle = (cart: Object3D) =>
      named(cart, 'Wheel').scale.setScalar(named(cart, 'Wheel').scale.x < 1 ? 1 : 1e-4);
    expect(sizesShown(toggle)).toEqual(['1.3 0.0 0.0', '1.3 1.0 1.0']);
  });

  test('that is eased through zero, as a card is turned, is shown on its way', () => {
    const cart = createCart();
    const { game, watcher } = mirror(cart, createCart, { scales: true });
    const scaleAt = (ms: number) => Math.cos(ms / 130);
    const turn = () => (named(cart, 'Wheel').scale.x = scaleAt(game.nowMs));
    game.run(1000, turn);
    game.run(3000, turn, () => {
      expect(Math.abs(named(watcher.shown, 'Wheel').scale.x - scaleAt(watcher.avatar.timeMs))).toBeLessThan(0.02);
    });
  });

  test('that is shrinking when poses stop coming does not turn inside out', () => {
    const cart = createCart();
    const { game, sender, watcher } = mirror(cart, createCart, { scales: true });
    const shrink = () => named(cart, 'Wheel').scale.subScalar(0.06);
    game.run(15 * FRAME_MS, shrink);
    sender.isCut = true;
    game.run(400, undefined, () => expect(named(watcher.shown, 'Wheel').scale.x).toBeGreaterThanOrEqual(0));
    expect(named(watcher.shown, 'Wheel').scale.x).toBe(0);
  });
});

test('what a flipped avatar holds changes sides with it, and is never in between', () => {
  const game = createGame();
  const [sender, watcher] = [
    game.join(),
    game.join(({ meta }) => (meta.model ? createStick('Sword', 1) : createFigure())),
  ];
  const source = createFigure();
  sender.publish(source);
  sender.publish(hang(named(source, 'Hand'), createStick('', 1), 'Sword', 0.2, 0.1), { meta: { model: 'sword' } });
  game.settle();
  for (let flip = 0; flip < 6; flip++) {
    source.scale.x *= -1;
    game.run(317, undefined, () => {
      const sword = named(watcher.scene, 'Sword');
      const side = Math.sign(positionOf(named(watcher.scene, 'Hand')).x);
      expect(positionOf(sword).distanceTo(new Vector3(0.9 * side, 1.6, 0))).toBeLessThan(0.01);
      expect(sword.localToWorld(new Vector3(0, 1, 0)).y).toBeCloseTo(2.6, 1);
    });
  }
});
