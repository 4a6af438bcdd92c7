// What every watcher must have seen of `playStory`.
import { expect } from 'vitest';
import { chainOf, poseAt } from './stage.js';

/** The released bound of the predictive codec. The delta codec promises none, and stays within 3 mm on this motion. */
const BOUNDS = { predictive: 0.001, delta: 0.003 };

export const changesOf = (values: unknown[]) =>
  values.filter((value, at) => at === 0 || JSON.stringify(value) !== JSON.stringify(values[at - 1]));

/** Checks that `view` saw all of the story from `actor`, in order. */
export function expectStory(view, actor) {
  const { id } = actor.me;
  expect(view.errors).toEqual([]);
  expect(view.log.filter((line) => line[0] === id).map((line) => line.slice(1))).toEqual([
    ['join', { name: actor.name }],
    ['event', 'wave', { from: actor.name, hands: [1, 2] }],
    ['meta', { name: actor.name, hat: 'fez 🎩' }],
    ['rig', 8],
    ['event', 'bow', undefined],
    ['leave'],
  ]);
  const shown = view.shown.filter((frame) => frame.id === id);
  expect(changesOf(shown.map(({ parent }) => parent))).toEqual([null, { anchor: 'lift' }, actor.seat, null]);
  // The teleport is a jump, with nothing shown on the way.
  expect(changesOf(shown.map(({ pose }) => Math.round(10 * pose[2]) / 10 + 0))).toEqual([0, 2]);
  expect(shown.find(({ pose }) => pose[2] > 1).jumped).toBe(true);
  expect(shown.at(-1).pose[0] - shown[0].pose[0]).toBeGreaterThan(6);
}

/** Checks that at least `share` of the poses that `actor` sent reached `view`, each within its codec's bound. */
export function expectPoses(version, view, actor, codec: string, share: number) {
  const arrived = view.arrived.filter(({ id }) => id === actor.me.id);
  expect(arrived.length / actor.sent.length).toBeGreaterThan(share);
  const errors = arrived.map(({ rig, pose }) => {
    const source = actor.sent.find((sent) => Math.abs(sent[0] - pose[0]) < 0.008);
    return source ? version.createErrorMeter(rig).measure(source, pose) : Infinity;
  });
  expect(Math.max(...errors)).toBeLessThanOrEqual(BOUNDS[codec]);
  expect(changesOf(arrived.map(({ rig }) => rig.names))).toEqual([5, 8].map((bones) => chainOf(version, bones).names));

  const shown = view.shown.filter(({ id }) => id === actor.me.id);
  const onScreen = shown.map(({ rig, pose }) =>
    version.createErrorMeter(rig).measure(poseAt(rig, pose[0], pose[2]), pose),
  );
  expect(onScreen.sort((a, b) => a - b)[onScreen.length >> 1]).toBeLessThan(0.005);
}
