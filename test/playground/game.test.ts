import { Vector3 } from 'three';
import { describe, expect, it } from 'vitest';
import { BallPhysics } from '../../demo/room/ball-physics.js';
import { Character } from '../../demo/room/character.js';
import { PITCH } from '../../demo/room/rules.js';
import { loadMannequin } from '../../fixtures/index.js';

describe('the ball', () => {
  /** Runs into it from `bearing`, and lets it roll for ten seconds. */
  function kick(bearing: number, metresPerSecond: number) {
    const ball = new BallPhysics();
    // One long step, right through it.
    const from = { x: 2 * Math.sin(bearing), y: 0, z: 2 * Math.cos(bearing) };
    ball.sweep(from, { x: -from.x, y: 0, z: -from.z }, metresPerSecond);
    let [goal, furthest]: [string | undefined, number] = [undefined, 0];
    for (let tick = 0; tick < 300 && !goal; tick++) {
      goal = ball.step(1 / 30);
      furthest = Math.max(furthest, Math.hypot(ball.position.x, ball.position.z));
    }
    return { goal, furthest };
  }

  it('reaches either goal from a run, but not from a walk', () => {
    expect([kick(0, 6).goal, kick(Math.PI, 6).goal, kick(0, 1.7).goal]).toEqual(['blue', 'amber', undefined]);
  });

  it('bounces off the rim, however fast a client claims to be', () => {
    expect(kick(Math.PI / 2, 1e9)).toEqual({
      goal: undefined,
      furthest: expect.closeTo(PITCH.radius - PITCH.ballRadius),
    });
  });

  it('is left alone by a player who jumps over it or passes by', () => {
    const touches = (x: number, y: number) => new BallPhysics().sweep({ x, y, z: 0 }, { x, y, z: 0 }, 6);
    expect([touches(0, 1), touches(0.81, 0), touches(0.79, 0), touches(0, 0)]).toEqual([false, false, true, true]);
  });
});

describe('the character', () => {
  async function play(seconds: number, intent: object, { rate = 60, others = [] as Vector3[] } = {}) {
    const { scene, animations } = await loadMannequin();
    const character = new Character(scene, animations);
    let highest = 0;
    for (let frame = 0; frame < seconds * rate; frame++) {
      const asked = { direction: new Vector3(1, 0, 0), run: false, jump: false, ...intent };
      character.update(1 / rate, { ...asked, jump: asked.jump && frame === 0 }, others);
      highest = Math.max(highest, scene.position.y);
    }
    return { ...scene.position, heading: scene.rotation.y, highest };
  }

  it('walks, runs faster, faces its way, and stays near the pitch', async () => {
    const walked = await play(2, {});
    expect([walked.x, walked.heading]).toEqual([expect.closeTo(3.2, 1), expect.closeTo(Math.PI / 2)]);
    expect((await play(2, { run: true })).x).toBeGreaterThan(3 * walked.x);
    expect((await play(4, { run: true })).x).toBeCloseTo(2 * PITCH.radius);
  });

  it.each([8, 144])('jumps as high and lands at %i frames a second', async (rate) => {
    expect(await play(1, { jump: true }, { rate })).toMatchObject({ y: 0, highest: expect.closeTo(1.045) });
  });

  it('does not walk through another player', async () => {
    expect((await play(2, {}, { others: [new Vector3(2, 0, 0)] })).x).toBeCloseTo(2 - 2 * PITCH.playerRadius);
  });
});
