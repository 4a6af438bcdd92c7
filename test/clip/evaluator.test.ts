import { Quaternion } from 'three';
import { describe, expect, it } from 'vitest';
import { loadFixture } from '../../fixtures/index.js';
import { ADDITIVE, defineClip, evaluatePose, evaluateSpan, ONCE, PING_PONG, TURN } from '../../src/clip/index.js';
import { blendPoses, createErrorMeter } from '../../src/pose/index.js';
import { mixStream } from '../codec/mix-stream.js';
import { crossFading, playing, poseOf, randomClip } from '../support/random-clips.js';

const { rig } = loadFixture('idle');
const meter = createErrorMeter(rig);
const [walk, run] = [randomClip(rig, 1, { swing: 0.1 }), randomClip(rig, 2, { duration: 0.7, swing: 0.1 })];
const nod = randomClip(rig, 3, { additive: true, swing: 0.1 });

/**
 * Sends three seconds at 30 Hz, and shows one frame in `every`. Gives the worst error between those frames, and what
 * blending their whole poses would have left.
 */
function worstBetween(
  entriesAt,
  every: number,
  { amounts = [0.2, 0.5, 0.8], before = (_stream, _time: number) => {} } = {},
) {
  const stream = mixStream(rig);
  const sent = Array.from({ length: 91 }, (_, frame) => {
    before(stream, frame / 30);
    stream.play(entriesAt(frame / 30), frame / 30);
    return stream.send(poseOf(rig, entriesAt(frame / 30)));
  });
  const worst = { layered: 0, plain: 0 };
  const blended = rig.rest.slice();
  for (let frame = 0; frame + every < sent.length; frame += every) {
    for (const amount of amounts) {
      const [from, to] = [sent[frame], sent[frame + every]];
      const truth = poseOf(rig, entriesAt((frame + amount * every) / 30));
      blendPoses(rig, stream.show(from), stream.show(to), amount, blended);
      worst.layered = Math.max(worst.layered, meter.measure(truth, stream.show(from, to, amount)));
      worst.plain = Math.max(worst.plain, meter.measure(truth, blended));
    }
  }
  return worst;
}

describe('between two frames', () => {
  it.each([
    ['across loop wraps', (time) => [playing(run, time % 0.7)]],
    ['in reverse', (time) => [playing(run, (7 - 2 * time) % 0.7, { speed: -2 })]],
    ['there and back', (time) => [playing(run, time % 1.4, { loop: PING_PONG })]],
    ['up to a clamped end', (time) => [playing(run, Math.min(time, 0.7), { loop: ONCE, speed: time < 0.7 ? 1 : 0 })]],
    ['under an additive clip', (time) => [playing(run, time % 0.7), playing(nod, time % 1, { blend: ADDITIVE })]],
  ])('limbs are right %s, even a second apart', (_, entriesAt) => {
    const { layered, plain } = worstBetween(entriesAt, 30);
    expect(layered).toBeLessThan(0.001);
    expect(plain).toBeGreaterThan(0.05);
  });

  it.each([1, 4])('a cross-fade begins and ends at its own moments, with one frame in %i', (every) => {
    expect(worstBetween((time) => crossFading(walk, run, time), every).layered).toBeLessThan(0.001);
  });

  it('a cross-fade that lies wholly in the gap is nearer the truth than blended poses are', () => {
    const { layered, plain } = worstBetween((time) => crossFading(walk, run, time, 1.3), 30);
    expect(layered).toBeLessThan(plain);
  });

  it('a restart is not played as a rewind', () => {
    const entriesAt = (time) => [playing(walk, time < 0.88 ? time : (time - 0.88) % 1)];
    const { layered, plain } = worstBetween(entriesAt, 1);
    expect(layered).toBeLessThan(1.5 * plain);
  });

  it.each([
    ['clip', run],
    ['additive clip', nod],
  ])('nothing jumps when a playing %s enters and leaves the coded mix', (_, clip) => {
    const entriesAt = (time) => [playing(run, time % 0.7), playing(nod, time % 1, { blend: ADDITIVE })];
    const before = (stream, time) => stream.withheld[Math.floor(time * 2.5) % 2 ? 'add' : 'delete'](clip);
    const { layered, plain } = worstBetween(entriesAt, 1, { before });
    expect(layered).toBeLessThan(1.3 * plain);
  });

  it('past the second frame, clips play on', () => {
    expect(worstBetween((time) => [playing(run, time % 0.7)], 1, { amounts: [1.5, 4] }).layered).toBeLessThan(0.001);
  });
});

it('turns between two keys at an even speed, however far apart they are', () => {
  for (const degrees of [1, 5, 25, 80, 120, 175]) {
    const end = new Quaternion(0, Math.sin((degrees * Math.PI) / 360), 0, Math.cos((degrees * Math.PI) / 360));
    const tracks = [{ kind: TURN, index: 1, values: [0, 0, 0, 1, ...end] }];
    const clip = defineClip({ duration: 1, times: [0, 1], stepBits: [24, 0, 0, 0], tracks });
    const [, y, , w] = poseOf(rig, [playing(clip, 0.2)]).subarray(10, 14);
    expect(Math.abs(2 * Math.atan2(y, w) - (0.2 * degrees * Math.PI) / 180)).toBeLessThan(2e-5);
  }
});

it('gives a span the two ends of what no clip moves, and one value for the rest', () => {
  const [hips, head] = ['hips', 'head'].map((name) => rig.names.indexOf(name));
  const sway = defineClip({
    duration: 1,
    times: [0, 1],
    stepBits: [15, 0, 0, 0],
    tracks: [{ kind: TURN, index: hips, values: [0, 0, 0, 1, 0, 1, 0, 1] }],
  });
  const stream = mixStream(rig);
  const [from, to] = [0, 0.5].map((time) => {
    const pose = poseOf(rig, [playing(sway, time)]).fill(time, 0, 1);
    pose.set([time, 0, 0, 1], 7 * head + 3);
    stream.play([playing(sway, time)], time);
    return stream.send(pose);
  });
  const [a, b] = [rig.rest.slice(), rig.rest.slice()];
  evaluateSpan(rig, stream.clips, from.layers, to.layers, 0.3, 0, a, b);
  const differs = (bone: number) => a.subarray(7 * bone, 7 * bone + 7).some((value, k) => value !== b[7 * bone + k]);
  expect([0, hips, head].map(differs)).toEqual([true, false, true]);
  blendPoses(rig, a, b, 0.3, a);
  expect(meter.measure(a, stream.show(from, to, 0.3))).toBeLessThan(1e-5);
});

it('gives the root alone when either frame lacks a clip', () => {
  const stream = mixStream(rig);
  const [from, to] = [walk, run].map((clip, i) => {
    stream.play([playing(clip, 0)], i / 30);
    return stream.send(poseOf(rig, [playing(clip, 0)]).fill(i, 0, 1)).layers;
  });
  const out = new Float32Array(rig.poseLength).fill(9);
  expect(evaluatePose(rig, [walk], from, to, 0.5, 0, out)).toBe(false);
  expect(out[0]).toBeCloseTo(0.5, 3);
  expect(new Set(out.subarray(7))).toEqual(new Set([9]));
  expect(evaluatePose(rig, [walk], from, to, 0, 0, out)).toBe(true);
});
