import { loadMotion, MotionError } from 'posewire/motion';
import { AnimationMixer, Euler, MathUtils, Quaternion, Vector3 } from 'three';
import { describe, expect, it } from 'vitest';
import { personBvh } from '../support/awkward-files.js';
import { bvhText, handAt, handError, placeOf } from '../support/motion-files.js';

const CLEAN = bvhText();
const load = (content, options?) => loadMotion(Buffer.from(content), 'takes/My Walk.BVH', options);
const framesOf = async (content) => (await load(content)).clips[0].sample().frames;

it('gives a rig in metres, poses at any rate, and a scene that plays the same', async () => {
  const { rig, clips, scene, notes } = await load(CLEAN);
  expect([rig.names, [...rig.parents], clips[0].name, notes]).toEqual([
    ['Hips', 'Arm', 'Hand'],
    [-1, 0, 1],
    'My Walk',
    [],
  ]);
  const mixer = new AnimationMixer(scene);
  mixer.clipAction(clips[0].animation).play();
  mixer.setTime(0.5);
  expect(scene.getObjectByName('Hand').getWorldPosition(new Vector3()).distanceTo(handAt(0.5))).toBeLessThan(1e-5);
  for (const rate of [30, 7, 120]) {
    expect(clips[0].sample(rate).frames).toHaveLength(rate + 1);
    expect(handError(clips[0].sample(rate))).toBeLessThan(1e-5);
  }
});

describe('as people save it', () => {
  it.each(
    Object.entries({
      CRLF: CLEAN.replaceAll('\n', '\r\n'),
      'bare CR': CLEAN.replaceAll('\n', '\r'),
      'a byte-order mark': `\ufeff${CLEAN}`,
      'UTF-16': Buffer.from(`\ufeff${CLEAN}`, 'utf16le'),
      'big-endian UTF-16': Buffer.from(`\ufeff${CLEAN}`, 'utf16le').swap16(),
      'Windows-1252': Buffer.from(CLEAN.replace('Arm', 'Épaule'), 'latin1'),
      tabs: CLEAN.replaceAll(' ', '\t'),
      'blank lines and comments': `# by a script\n${CLEAN.replaceAll('\n', ' \n\n')}`,
      'lower case': CLEAN.toLowerCase(),
      'braces on the same line': CLEAN.replace(/\s+\{/g, '{'),
      'other spacing of colons': CLEAN.replace('Frames: ', 'Frames:').replace('Time:', 'Time :'),
      'no last newline': CLEAN.trimEnd(),
      'Ctrl-Z': `${CLEAN}\u001a`,
      'spaces and repeats in names': CLEAN.replace('Arm', 'Bip01 L.Arm').replace('Hand', 'Bip01 L.Arm'),
      'a count one short': CLEAN.replace('Frames: 31', 'Frames: 30'),
    }),
  )('%s', async (_, content) => expect(await framesOf(content)).toEqual(await framesOf(CLEAN)));

  it.each(['XYZ', 'XZY', 'YXZ', 'YZX', 'ZXY', 'ZYX'])('channel order %s, with positions last', async (order) => {
    const channels = [...order].map((axis) => `${axis}rotation`).join(' ');
    const degrees = { X: 10, Y: 50, Z: -80 };
    const text = `HIERARCHY ROOT a { OFFSET 0 0 0 CHANNELS 6 ${channels} Zposition Xposition Yposition }
      MOTION Frames: 1 Frame Time: 1 ${[...order].map((axis) => degrees[axis]).join(' ')} 3 1 2`;
    const [pose] = await framesOf(text);
    const wanted = new Quaternion().setFromEuler(new Euler(...Object.values(degrees).map(MathUtils.degToRad), order));
    [1, 2, 3, ...wanted].forEach((value, at) => expect(pose[at]).toBeCloseTo(value, 6));
  });

  it.each([
    ['repeat the offset', 100],
    ['add to the offset', 0],
  ])('position channels that %s', async (_, y) => {
    const text = `HIERARCHY ROOT a { OFFSET 0 100 0 CHANNELS 1 Yposition JOINT b { OFFSET 0 100 0 CHANNELS 1 Yposition } }
      MOTION Frames: 1 Frame Time: 1 ${y - 5} ${y + 1}`;
    const { rig, clips } = await load(text);
    expect(placeOf(rig, clips[0].sample().frames[0]).y).toBeCloseTo(1.96, 5);
  });
});

describe('what cannot be read', () => {
  it.each([
    [CLEAN.slice(0, -100), /cut short: it declares 31 frames and holds 2\d/],
    [CLEAN.slice(0, 150), /line \d+|cut short/],
    [CLEAN.replace('0 100 0 0', '0 nan 0 0'), /line 24: expected a number, found "nan"/],
    [CLEAN.replace('0.0333', '0,0333'), /line 23: .*decimal point/],
    [CLEAN.replace('0.03333333', '0'), /frame time above 0/],
    [CLEAN.replace('Frames: 31', 'Frames: 20'), /holds 372 values/],
    [CLEAN.replace('Xposition', 'Wposition'), /line 5: expected a channel/],
    ['', /empty/],
    ['version https://git-lfs.github.com/spec/v1', /Git LFS/],
    ['<html>', /expected "HIERARCHY"/],
  ])('is refused in words %#', async (content, words) => {
    const error = await load(content).catch((caught) => caught);
    expect(error).toBeInstanceOf(MotionError);
    expect(error.message).toMatch(/^takes\/My Walk.BVH: /);
    expect(error.message).toMatch(words);
  });

  it('is never taken for motion, wherever it is cut', async () => {
    const text = bvhText({ frames: 3 });
    for (let length = 0; length < text.length - 2; length++) {
      const clips = await load(text.slice(0, length)).then(
        (motion) => motion.clips,
        () => [],
      );
      expect(clips, `cut at ${length}`).toEqual([]);
    }
  });

  it('is cut short, when its last number is shorter than those around it', async () => {
    const text = personBvh();
    expect((await load(text.trimEnd())).notes).toEqual([]);
    for (let lost = 2; lost <= 6; lost++) {
      await expect(load(text.slice(0, -lost))).rejects.toThrow(/cut short inside its last number/);
    }
    await expect(load(CLEAN.replace(/0\n$/, '-'))).rejects.toThrow(/cut short inside its last number, "-"/);
  });

  it('may be cut short, by a note, when its numbers have no one form', async () => {
    expect((await load(CLEAN.replace(/0\n$/, '1.2'))).notes).toEqual([
      expect.stringContaining('"1.2", which may have been cut'),
    ]);
    for (const whole of [CLEAN.replace(/0\n$/, '1.2\n'), CLEAN.trimEnd()])
      expect((await load(whole)).notes).toEqual([]);
  });

  it('may wrap its frames, but not have a short row and a long one', async () => {
    const rows = CLEAN.split('\n');
    const wrapped = rows.map((row, at) => (at < 23 ? row : row.replace(' ', '\n')));
    expect(await framesOf(wrapped.join('\n'))).toEqual(await framesOf(CLEAN));
    rows[25] = rows[25].replace(/ \S+$/, '');
    rows[40] += ' 0';
    await expect(load(rows.join('\n'))).rejects.toThrow(/line 26: expected \d+ values for a frame/);
  });

  it('may have 1,024 joints and no more', async () => {
    const chain = (count) => `HIERARCHY ${'JOINT j { OFFSET 0 1 0 '.repeat(count)}${'}'.repeat(count)}`;
    expect((await load(chain(1024))).rig.boneCount).toBe(1024);
    await expect(load(chain(1025))).rejects.toThrow(/more than 1024 joints/);
  });
});

describe('units', () => {
  it.each([
    [1, 'metres'],
    [100, 'centimetres'],
    [1000, 'millimetres'],
  ])('%i a metre are %s', async (perMetre, name) => {
    const { units, clips } = await load(bvhText({ perMetre }));
    expect(units).toEqual({ metresPerUnit: 1 / perMetre, reason: expect.stringContaining(`assumed ${name}`) });
    expect(handError(clips[0].sample())).toBeLessThan(1e-5);
  });

  it('knows inches by size, and a CMU capture by its joints', async () => {
    expect((await load(bvhText({ perMetre: 67 }))).units.metresPerUnit).toBe(0.0254);
    const cmu = bvhText({ perMetre: 17 }).replace('Arm', 'LHipJoint').replace('Hand', 'RHipJoint');
    expect((await load(cmu)).units).toEqual({ metresPerUnit: 0.056444, reason: expect.stringContaining('CMU') });
  });

  it('takes an override', async () => {
    const { clips } = await load(bvhText({ perMetre: 3 }), { metresPerUnit: 1 / 3 });
    expect(handError(clips[0].sample())).toBeLessThan(1e-5);
    await expect(load(CLEAN, { metresPerUnit: 0 })).rejects.toThrow(/metresPerUnit/);
  });
});

describe('the start of a clip', () => {
  const rows = CLEAN.split('\n');
  const withFirst = (row) =>
    [...rows.slice(0, 23), row, ...rows.slice(43)].join('\n').replace('Frames: 31', 'Frames: 12');
  const tPose = withFirst(rows[23]);

  it('loses a rest pose put in front of it, in its poses and its animation alike', async () => {
    const { clips, rig, notes, scene } = await load(tPose);
    expect(notes).toEqual([expect.stringContaining('first frame was dropped')]);
    expect(placeOf(rig, clips[0].sample().frames[0]).distanceTo(handAt(20 / 30))).toBeLessThan(1e-5);
    const mixer = new AnimationMixer(scene);
    mixer.clipAction(clips[0].animation).play();
    mixer.setTime(0.1);
    expect(
      scene
        .getObjectByName('Hand')
        .getWorldPosition(new Vector3())
        .distanceTo(handAt(23 / 30)),
    ).toBeLessThan(1e-5);
  });

  it('keeps a sudden move that does not start from rest', async () => {
    expect(await framesOf(withFirst('0 100 0 0 0 0 120 0 0 0 0 0'))).toHaveLength(12);
  });

  it('follows skipSeconds instead, when given', async () => {
    expect((await load(tPose, { skipSeconds: 0 })).clips[0].sample().frames).toHaveLength(12);
    expect((await load(CLEAN, { skipSeconds: 0.5 })).clips[0].sample().frames).toHaveLength(16);
  });
});
