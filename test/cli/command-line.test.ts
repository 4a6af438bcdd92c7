import { spawnSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { loadMotion } from 'posewire/motion';
import { readPoseClip } from 'posewire/recording';
import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import { writeSampleRoom } from '../../bench/recording/sample-room.js';
import { runCommandLine } from '../../src/cli/command-line.js';
import { GltfBuilder, morphsOnly, personBvh } from '../support/awkward-files.js';
import { bvhText, fbxBinary, gltfParts, handError, packGlb } from '../support/motion-files.js';

let folder;
let walk;
const path = (name) => join(folder, name);
const put = (name, content) => (writeFileSync(path(name), content), path(name));

beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), 'posewire cli '));
  walk = put('My Walk.BVH', bvhText());
});
afterEach(() => {
  vi.restoreAllMocks();
  rmSync(folder, { recursive: true });
});

async function posewire(...args) {
  const result = { out: '', err: '' };
  const stdout = { write: (text) => (result.out += text) };
  const code = await runCommandLine(args, { stdout, stderr: { write: (text) => (result.err += text) } });
  return { code, ...result };
}

describe('bench', () => {
  it('prints what it assumed, then bytes, error and lobby bandwidth', async () => {
    const { code, out } = await posewire('bench', walk);
    expect(code).toBe(0);
    expect(out).toMatch(/1 unit = 0.01 m \(assumed centimetres.*--units/);
    expect(out).toMatch(/B\/update.*max mm.*lobby kB\/s.*\n {2}My Walk +31( +[\d.]+%?){6} +25.2( +[\d.]+){2}\n/);
  });

  it('gives the same figures for the same motion in every format', async () => {
    const { json, binary } = gltfParts();
    const glb = put('a.VRM', packGlb({ json, binary }));
    json.buffers[0].uri = 'side%20file.bin';
    put('side file.bin', binary);
    await posewire('record', glb, '-o', path('a.pose'), '--lossless');
    const files = [glb, put('a.gltf', JSON.stringify(json)), put('a.fbx', fbxBinary()), path('a.pose')];
    const report = JSON.parse((await posewire('bench', ...files, '--json')).out);
    expect(report.files.map(({ format }) => format)).toEqual(['gltf', 'gltf', 'fbx', 'pose']);
    for (const file of report.files) {
      expect(file).toMatchObject({ bones: 3, frames: 31, rawBytes: 84, clips: [{ name: 'swing' }] });
      expect(file.bytesPerUpdate).toBeCloseTo(report.files[0].bytesPerUpdate, 0);
      expect(file.lobbyBytesPerSecond).toBeCloseTo(300 * file.bytesPerUpdate);
      expect(file.errorMm.max).toBeLessThanOrEqual(1);
    }
  });

  it('counts morph targets, and says what it turned upright', async () => {
    const zUp = put('a.bvh', personBvh({ restTurn: 90, hipsAt: () => [0, 0, 95] }));
    expect((await posewire('bench', put('a.glb', morphsOnly().glb()), zUp)).out).toMatch(
      /1 bone, 2 morph targets[^]*turned to have Y up/,
    );
    expect((await posewire('bench', zUp, '--up', 'Y')).out).not.toContain('turned');
  });

  it('follows its flags', async () => {
    const flags = [
      '--units',
      'in',
      '--rate=10',
      '--skip',
      '0.5',
      '--max-error',
      '5mm',
      '--delivery',
      'lossy',
      '--players',
      '4',
    ];
    const { settings, files } = JSON.parse((await posewire('bench', walk, '--json', ...flags)).out);
    expect(settings).toEqual({ codec: 'predictive', maxError: 0.005, delivery: 'lossy', rate: 10, players: 4 });
    expect(files[0]).toMatchObject({
      frames: 6,
      units: { metresPerUnit: 0.0254 },
      rawLobbyBytesPerSecond: 4 * 10 * 84,
    });
    expect(files[0].errorMm.max).toBeGreaterThan(1);
  });

  it('names each bad file and its cause on stderr, measures the rest, and exits 1', async () => {
    const bad = [
      [put('cut.bvh', bvhText().slice(0, -50)), 'cut short'],
      [put('still.bvh', bvhText({ frames: 0 })), 'no animation'],
      [put('notes.txt', 'hello'), 'not a BVH'],
      [put('new.pose', writeSampleRoom('delta').fill(9, 8, 9)), 'newer posewire'],
      [path('gone.glb'), 'no such file'],
      [folder, 'a folder'],
    ];
    const { code, out, err } = await posewire('bench', ...bad.map(([file]) => file), walk, '--json');
    expect(code).toBe(1);
    for (const [file, cause] of bad)
      expect(err.split('\n').find((line) => line.startsWith(`posewire: ${file}: `))).toContain(cause);
    expect(JSON.parse(out)).toMatchObject({ files: [{ file: walk }], errors: { length: bad.length } });
  });

  it('reports progress on stderr once work takes long', async () => {
    let nowMs = 0;
    vi.spyOn(performance, 'now').mockImplementation(() => (nowMs += 500));
    const { out, err } = await posewire('bench', walk, '--json');
    expect(err).toMatch(/measuring My Walk.*: \d+%/);
    expect(JSON.parse(out).files).toHaveLength(1);
  });
});

describe('an avatar with no animation', () => {
  const person = () => new GltfBuilder().person().mesh('Face', 'Head').listHumanBones('VRMC_vrm');
  const bench = async (...args) => JSON.parse((await posewire('bench', ...args, '--json')).out);

  it('gets an estimate from stock motion, marked as one, even where its rest pose is a clip', async () => {
    const avatar = put('me.vrm', person().animate('Head', 'rotation', [0, 0, 0, 1, 0, 0, 0, 1]).glb());
    const { code, out } = await posewire('bench', avatar, '--clip', 'walk');
    expect([code, out]).toEqual([
      0,
      expect.stringMatching(/17 bones, an estimate from stock motion[^]*\n {2}walk +160 +\d\d\./),
    ]);
  });

  it('performs the files that come with it', async () => {
    const [avatar, wave] = [put('me.vrm', person().glb()), put('wave.bvh', personBvh())];
    const performed = { bones: 17, estimate: false, clips: [{ name: 'wave', frames: 31 }] };
    expect((await bench(avatar, wave, walk)).files).toMatchObject([
      { file: wave },
      { file: walk },
      { file: avatar, ...performed },
    ]);
    expect((await bench(wave, '--avatar', avatar)).files).toMatchObject([performed]);
    await posewire('record', wave, '--avatar', avatar, '-o', path('a.pose'));
    expect(readPoseClip(readFileSync(path('a.pose'))).rig.boneCount).toBe(17);
    expect((await posewire('record', wave, '--avatar', avatar, '-fo', avatar)).err).toContain('the file being read');
    expect((await posewire('bench', walk, '--avatar', avatar)).err).toContain('My Walk.BVH does not fit the avatar');
  });

  it('performs the clip that --clip picks, by its name in its own file', async () => {
    const takes = new GltfBuilder().person().turn('Head');
    takes.json.animations.push({ ...takes.json.animations[0], name: 'nod' });
    const [avatar, file] = [put('me.vrm', person().glb()), put('takes.glb', takes.glb())];
    const performed = { clips: [{ name: 'takes', frames: 31 }] };
    expect((await bench(file, '--avatar', avatar, '--clip', 'nod')).files).toMatchObject([performed]);
    expect((await bench(avatar, file, '--clip', 'nod')).files).toMatchObject([{ clips: [{ name: 'nod' }] }, performed]);
    const exported = await posewire('export', file, '--avatar', avatar, '--clip', 'nod', '-o', path('a.glb'));
    expect(exported.out).toMatch(/, 1 track\n/);
    expect((await posewire('bench', file, '--avatar', avatar, '--clip', 'bow')).err).toContain('only "take", "nod"');
  });

  it('is refused with advice when it is no humanoid', async () => {
    const file = new GltfBuilder().node('Tail').mesh('Fur', 'Tail');
    file.json.skins = [{ joints: [0] }];
    expect(await posewire('bench', put('tail.glb', file.glb()))).toMatchObject({
      code: 1,
      err: expect.stringContaining('give its own animation files'),
    });
  });
});

describe('record, inspect and export', () => {
  it('carry the motion through a .pose file to a GLB', async () => {
    expect(await posewire('record', walk, '-o', path('a.pose'))).toMatchObject({
      code: 0,
      err: expect.stringContaining('centimetres'),
    });
    expect(handError(readPoseClip(readFileSync(path('a.pose'))))).toBeLessThan(0.001);
    const report = JSON.parse((await posewire('inspect', path('a.pose'), '--json')).out);
    expect(report).toMatchObject({ ending: 'complete', tracks: [{ id: 'My Walk', frames: 31, storage: 'packets' }] });
    for (const source of [path('a.pose'), walk]) {
      expect((await posewire('export', source, '-o', path('a.glb'), '--force')).code).toBe(0);
      const clip = (await loadMotion(readFileSync(path('a.glb')), 'a.glb')).clips[0].sample();
      expect([clip.name, clip.frames.length, handError(clip) < 0.001]).toEqual(['My Walk', 31, true]);
    }
  });

  it('say that a recording is cut short, and what an export leaves out', async () => {
    const cut = put('cut.pose', writeSampleRoom('predictive').subarray(0, -5));
    expect((await posewire('inspect', cut, '--bones')).out).toMatch(/cut short[^]*Åda[^]*\n {6}elbow/);
    expect((await posewire('export', cut, '-o', path('a.glb'), '--clip', 'a')).err).toMatch(
      /cut short[^]*anchor "lift"[^]*avatar "b"[^]*events/,
    );
    expect((await posewire('record', cut, '-o', path('b.pose'), '--clip', 'c')).err).toContain(
      'no clip called "c", only "a", "b"',
    );
  });

  it.each(['record', 'export'])(
    '%s says what a room loses as clips, and when a skip leaves nothing',
    async (command) => {
      const room = put('room.pose', writeSampleRoom('predictive'));
      expect((await posewire(command, room, '-o', path('a'), '--rate', '30')).err).toContain('without its events');
      for (const file of [room, walk]) {
        expect((await posewire(command, file, '-fo', path('a'), '--skip', '5')).err).toContain('only its last pose');
      }
      expect((await posewire(command, walk, '-fo', path('a'), '--skip', '0.5')).err).not.toContain('note');
    },
  );

  it.each(['record', 'export'])(
    '%s overwrites nothing unasked, and leaves nothing behind when it fails',
    async (command) => {
      const out = put('out', 'precious');
      expect(await posewire(command, walk, '-o', out)).toMatchObject({
        code: 1,
        err: expect.stringContaining('--force'),
      });
      expect((await posewire(command, put('bad.bvh', 'x'), '-fo', out)).code).toBe(1);
      expect((await posewire(command, out, '-fo', out)).err).toContain('the file being read');
      expect((await posewire(command, walk, '-o', path('no/such'))).err).toContain('folder does not exist');
      expect(readFileSync(out, 'utf8')).toBe('precious');
      expect((await posewire(command, walk, '-fo', out)).code).toBe(0);
      expect(readFileSync(out, 'utf8')).not.toBe('precious');
      expect(readdirSync(folder).sort()).toEqual(['My Walk.BVH', 'bad.bvh', 'out']);
    },
  );

  it.each([
    ['SIGKILL', false],
    ['SIGINT', true],
  ])('leave a whole file or none after a %s in the middle of writing', (signal, finishes) => {
    const interrupt = put(
      'interrupt.cjs',
      `const fs = require('node:fs');
      const write = fs.writeFileSync;
      fs.writeFileSync = (path, bytes, options) => {
        write(path, bytes.subarray(0, 9), options);
        process.kill(process.pid, '${signal}');
        write(path, bytes.subarray(9), { flag: 'a' });
      };
      require('node:module').syncBuiltinESMExports();`,
    );
    const command = ['--import', 'tsx', 'src/cli/main.ts', 'record', walk, '-o', path('a.pose')];
    const result = spawnSync(process.execPath, ['--require', interrupt, ...command]);
    expect(result.signal).toBe(finishes ? null : signal);
    const written = readdirSync(folder).filter((name) => /pose/.test(name));
    expect(written).toEqual([finishes ? 'a.pose' : expect.stringMatching(/\.part$/)]);
    if (finishes) expect(readPoseClip(readFileSync(path('a.pose'))).frames).toHaveLength(31);
  });

  it("keep a file's text from steering the terminal", async () => {
    const parts = gltfParts();
    const name = (parts.json.animations[0].name = '\u001b[2Jred\n\u009b');
    const file = put('a.glb', packGlb(parts));
    for (const command of ['inspect', 'bench'])
      expect((await posewire(command, file)).out).toContain('\\u001b[2Jred\\u000a\\u009b');
    expect(JSON.parse((await posewire('inspect', file, '--json')).out).clips[0].name).toBe(name);
  });
});

describe('arguments', () => {
  it.each(['--help', 'help record', 'bench -h', 'inspect --help', 'export --help'])('%s', async (line) => {
    expect(await posewire(...line.split(' '))).toEqual({ code: 0, out: expect.stringContaining('Usage:'), err: '' });
  });

  it.each([
    ['', 'give a command'],
    ['dance', 'unknown command "dance"'],
    ['bench', 'at least one file'],
    ['bench a --fast', "'--fast'"],
    ['bench a --rate soon', '--rate must be a number'],
    ['bench a --units furlongs', '--units must be a length'],
    ['bench a --max-error 1', '--max-error must be a length'],
    ['bench a --codec delta --max-error 1mm', 'only to the predictive'],
    ['record a', 'with -o'],
    ['inspect a b', 'one file'],
    ['export a -o b.gltf', 'ends in .glb'],
  ])('"%s" exits 2', async (line, words) => {
    expect(await posewire(...line.split(' ').filter(Boolean))).toEqual({
      code: 2,
      out: '',
      err: expect.stringContaining(words),
    });
  });

  it('gives the version of the package', async () => {
    expect((await posewire('--version')).out.trim()).toBe(JSON.parse(readFileSync('package.json', 'utf8')).version);
  });
});

it('runs as a program, with nothing but JSON on stdout and the exit code set', () => {
  const args = ['--import', 'tsx', 'src/cli/main.ts', 'bench', put('a.fbx', fbxBinary()), path('gone.bvh'), '--json'];
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { encoding: 'utf8' });
  expect([status, JSON.parse(stdout).files.length]).toEqual([1, 1]);
  expect(stderr).toContain('gone.bvh: no such file');
});
