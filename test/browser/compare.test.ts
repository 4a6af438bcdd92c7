import { readFileSync } from 'node:fs';
import type { Browser } from 'playwright-core';
import { afterAll, afterEach, beforeAll, describe, expect, it } from 'vitest';
import { capture, GltfBuilder, morphsOnly, personBvh } from '../support/awkward-files.js';
import { launchChromium } from '../support/browser.js';
import { openCompare, overlap } from '../support/compare-page.js';
import { addBlendShapes, fbxBinary } from '../support/motion-files.js';
import { overflowPixels, servePlayground } from '../support/playground.js';
import { SPARING_ARGS } from '../support/sparing-webgl.js';
import { mannequinAsVrm, NODDING_BVH } from '../support/visitor-files.js';

let browser: Browser;
let site: Awaited<ReturnType<typeof servePlayground>>;
let compare: Awaited<ReturnType<typeof openCompare>>;

const DEFAULTS = {
  ...{ codec: 'both', maxError: 3, keyframeInterval: 0, grid: 0, rate: 4, speed: '1' },
  ...{ preset: 'broadband', delivery: 'ordered', cut: false, colours: 'off', overlay: 'off', closeUp: false },
};

beforeAll(async () => {
  [browser, site] = await Promise.all([launchChromium(SPARING_ARGS), servePlayground(['index.html'])]);
  compare = await openCompare(browser, site.url);
});

afterEach(async () => {
  await compare.set(DEFAULTS);
  if ((await compare.page.textContent('#play')) === 'Play') await compare.page.click('#play');
  expect(compare.faults).toEqual([]);
});

afterAll(() => Promise.all([browser?.close(), site?.close()]));

async function holdAt(seconds: number) {
  if ((await compare.page.textContent('#play')) === 'Pause') await compare.page.click('#play');
  await compare.page.fill('#scrub', String(seconds));
  await compare.run(1.5);
  return compare.look();
}

it('a steered character costs less with its clips, and keeps the bound with a turning head and as a ragdoll', async () => {
  const { page } = compare;
  await page.click('#steer-link');
  await page.waitForSelector('#steering:not([hidden])');
  const bytes = async () => {
    await compare.run(7);
    expect(await compare.figure('predictive', 'codec-error')).toBeLessThanOrEqual(1);
    return [await compare.figure('predictive', 'bytes'), await compare.figure('delta', 'bytes')];
  };
  const [walking, plain] = await bytes();
  expect(walking).toBeLessThan(plain / 5);
  expect(await compare.figure('predictive', 'shown-error')).toBeLessThan(1);

  await page.check('[name="turnsHead"]');
  const [looking] = await bytes();
  expect(looking).toBeGreaterThan(walking);
  expect(looking).toBeLessThan(plain / 2);

  await page.check('[name="isRagdoll"]');
  const [limp, limpPlain] = await bytes();
  expect(limp).toBeGreaterThan(2 * looking);
  expect(limp).toBeLessThan(1.1 * limpPlain);

  await page.keyboard.press('KeyW');
  expect(await page.isChecked('[name="gait"][value="run"]')).toBe(true);
  await compare.pick('Leaps (capture, 120 Hz)');
  expect(await page.isVisible('#steering')).toBe(false);
});

describe('the avatars', () => {
  it('are all drawn, and the remote ones follow the source', async () => {
    const standing = await holdAt(0);
    const crouching = await holdAt(1.7);
    expect(overlap(standing[0], crouching[0])).toBeLessThan(0.6);
    for (const [source, ...remotes] of [standing, crouching]) {
      expect(source.bright.length).toBeGreaterThan(400);
      for (const remote of remotes) expect(overlap(source, remote)).toBeGreaterThan(0.8);
    }
  });

  it('stop when the link is cut, and catch up when it is back', async () => {
    const before = await holdAt(0);
    await compare.set({ cut: true });
    const during = await holdAt(1.7);
    expect(await compare.text('delta', 'status')).toBe('Link cut');
    expect(overlap(before[0], during[0])).toBeLessThan(0.6);
    for (const pane of [1, 2]) expect(overlap(before[pane], during[pane])).toBeGreaterThan(0.98);

    await compare.set({ cut: false });
    await compare.run(3);
    const after = await compare.look();
    for (const pane of [1, 2]) expect(overlap(after[0], after[pane])).toBeGreaterThan(0.8);
  });

  it('orbit by keyboard, and come close up', async () => {
    const [front] = await holdAt(1.7);
    await compare.page.focus('#stage canvas');
    for (let press = 0; press < 8; press++) await compare.page.keyboard.press('ArrowRight');
    const [side] = await compare.look();
    expect(overlap(front, side)).toBeLessThan(0.7);
    for (let press = 0; press < 8; press++) await compare.page.keyboard.press('ArrowLeft');
    await compare.set({ closeUp: true });
    expect((await compare.look())[1].bright.length).toBeGreaterThan(1.5 * front.bright.length);
  });

  it('carry the source as an overlay', async () => {
    const [, plain] = await holdAt(0);
    await compare.set({ cut: true, overlay: 'live' });
    const [, overlaid] = await holdAt(1.7);
    expect(overlaid.blue).toBeGreaterThan(plain.blue + 30);
  });

  it('colour their bones by error, on the scale of the bound', async () => {
    await compare.set({ colours: 'codec', maxError: 8 });
    await compare.run(2);
    const [, , deltaWithin5cm] = await compare.look();
    await compare.set({ maxError: 0, grid: 4 });
    await compare.run(2);
    const [, , deltaOnACoarseGrid] = await compare.look();
    expect(await compare.page.textContent('#colour-key')).toContain('0.10 mm');
    expect(deltaWithin5cm.red).toBe(0);
    expect(deltaWithin5cm.blue).toBeGreaterThan(30);
    expect(deltaOnACoarseGrid.red).toBeGreaterThan(30);
  });
});

describe('the figures', () => {
  async function measure(settings) {
    await compare.set(settings);
    await compare.page.fill('#scrub', '1');
    await compare.run(4.5);
    const read = async (pane) => ({
      bytes: await compare.figure(pane, 'bytes'),
      bandwidth: await compare.figure(pane, 'bandwidth'),
      codecError: await compare.figure(pane, 'codec-error'),
      shownError: await compare.figure(pane, 'shown-error'),
      behind: await compare.figure(pane, 'status'),
    });
    return { predictive: await read('predictive'), delta: await read('delta') };
  }

  it('follow the codec settings, and the error stays within the bound', async () => {
    const fine = await measure({});
    expect(await compare.text('source', 'bytes')).toBe('2,016 B');
    expect(await compare.figure('predictive', 'share')).toBeCloseTo(fine.predictive.bytes / 20.16, 0);
    expect(fine.predictive.bytes).toBeLessThan(fine.delta.bytes / 3);
    expect(fine.predictive.bandwidth).toBeGreaterThan(0.03 * fine.predictive.bytes);
    expect(fine.predictive.codecError).toBeLessThanOrEqual(1);

    const coarse = await measure({ maxError: 7, grid: 3 });
    expect(coarse.predictive.bytes).toBeLessThan(0.7 * fine.predictive.bytes);
    expect(coarse.predictive.codecError).toBeGreaterThan(1);
    expect(coarse.predictive.codecError).toBeLessThanOrEqual(20);
    expect(coarse.delta.bytes).toBeLessThan(0.7 * fine.delta.bytes);
  });

  it('tell interpolation error apart from codec error', async () => {
    const often = await measure({ rate: 5 });
    const seldom = await measure({ rate: 1 });
    expect(seldom.predictive.shownError).toBeGreaterThan(3 * often.predictive.shownError);
    expect(seldom.predictive.codecError).toBeLessThanOrEqual(1);
    expect(seldom.delta.bandwidth).toBeLessThan(often.delta.bandwidth / 4);
  });

  it('follow the network', async () => {
    const near = await measure({ preset: 'lan' });
    const far = await measure({ preset: 'satellite', delivery: 'lossy' });
    expect(await compare.page.inputValue('[name=latencyMs]')).toBe('300');
    expect(far.predictive.behind).toBeGreaterThan(near.predictive.behind + 250);
    expect(far.predictive.bytes).toBeGreaterThan(near.predictive.bytes);

    const lossy = await measure({ latencyMs: 20, jitterMs: 0, lossPercent: 30 });
    expect(await compare.page.inputValue('[name=preset]')).toBe('custom');
    expect(lossy.predictive.shownError).toBeGreaterThan(1.5 * near.predictive.shownError);
  });

  it('are explained for as long as repeated cuts make them larger', async () => {
    await compare.pick('Walk');
    await compare.run(6);
    const usual = await compare.figure('predictive', 'bytes');
    for (const isFirst of [true, false]) {
      await compare.set({ cut: true });
      await compare.run(1);
      await compare.set({ cut: false });
      await compare.run(isFirst ? 3 : 0);
      // One outage is no reason to send more.
      if (isFirst) expect(await compare.page.isVisible('#guard-note')).toBe(false);
    }
    const seen = new Set<string>();
    for (let look = 0; look < 14 && !seen.has('false false'); look++) {
      await compare.run(4);
      seen.add(
        `${(await compare.figure('predictive', 'bytes')) > 1.4 * usual} ${await compare.page.isVisible('#guard-note')}`,
      );
    }
    expect([seen.has('true true'), seen.has('true false'), seen.has('false false')]).toEqual([true, false, true]);
  });

  it('are plotted, with a mark on each keyframe', async () => {
    const ink = () =>
      compare.page.$eval('#size-plot canvas', (canvas: HTMLCanvasElement) => {
        const { data } = canvas.getContext('2d')!.getImageData(0, 0, canvas.width, canvas.height);
        const isAmber = (at: number) => data[at] > 240 && data[at + 2] < 100 && data[at + 3] > 240;
        // Only a mark is this thick.
        const down = 4 * canvas.width;
        const solid = (at: number) =>
          [0, 1, 2, 3, 4].every((row) => [0, 4, 8].every((x) => isAmber(at + row * down + x)));
        return data.filter((_, at) => at % 4 === 0 && solid(at)).length;
      });
    await compare.set({ keyframeInterval: 6 });
    await compare.run(8);
    const rare = await ink();
    await compare.set({ keyframeInterval: 4 });
    await compare.run(8);
    expect(rare).toBeGreaterThan(0);
    expect(await ink()).toBeGreaterThan(2 * rare);
  });
});

describe('the controls', () => {
  it('play, slow down and pause the clip that is picked', async () => {
    await compare.pick('Walk');
    await compare.run(1);
    expect(await compare.page.textContent('#time')).toBe('1.0 / 5.3 s');
    await compare.set({ speed: '0.25' });
    await compare.run(2);
    expect(await compare.page.textContent('#time')).toBe('1.5 / 5.3 s');
    await compare.page.focus('#play');
    await compare.page.keyboard.press('Space');
    await compare.run(1);
    expect(await compare.page.textContent('#time')).toBe('1.5 / 5.3 s');
  });

  it('go back to naming what plays when a clip fails to load', async () => {
    await compare.pick('Walk');
    await compare.page.route('**/run*.pose', (route) => route.fulfill({ body: 'gone' }), { times: 1 });
    await compare.page.selectOption('#clip', { label: 'Run' });
    await compare.page.waitForSelector('#problem');
    expect(await compare.page.inputValue('#clip')).toBe('Walk');
  });

  it('show one codec alone', async () => {
    await compare.set({ codec: 'predictive' });
    await compare.run(1);
    expect(await compare.page.isVisible('.figures [data-pane=delta]')).toBe(false);
    expect((await compare.look(2))[1].green).toBeGreaterThan(20);
    await compare.set({ codec: 'delta' });
    expect((await compare.look(2))[1].green).toBe(0);
  });

  it('all have names', async () => {
    const unnamed = await compare.page.$$eval('input, select', (controls: HTMLInputElement[]) =>
      controls.filter((control) => !control.ariaLabel && !control.labels?.length).map((control) => control.outerHTML),
    );
    expect(unnamed).toEqual([]);
  });

  it('fit a phone', async () => {
    await compare.page.setViewportSize({ width: 320, height: 640 });
    await compare.run(0.5);
    expect(await overflowPixels(compare.page)).toBe(0);
    for (const pane of await compare.look()) expect(pane.bright.length).toBeGreaterThan(200);
    for (const control of await compare.page.$$('#settings input, #settings select, .transport input, #clip')) {
      const seen = await control.evaluate((element) => {
        element.scrollIntoView({ block: 'end' });
        const [stage, own] = [document.querySelector('#stage')!, element].map((each) => each.getBoundingClientRect());
        return stage.top >= 0 && own.top >= stage.bottom && own.bottom <= innerHeight + 1;
      });
      expect(seen, 'the avatars and a control together').toBe(true);
    }
    await compare.page.setViewportSize({ width: 1000, height: 700 });
  });
});

describe("a visitor's file", () => {
  async function expectToPlay(name: string, bones: number, [first, second]: number[]) {
    await compare.page.locator('#file-notes', { hasText: name }).waitFor({ timeout: 120_000 });
    await compare.waitForSummary();
    await compare.run(2);
    expect(await compare.page.textContent('#subject-name')).toBe(name);
    expect(await compare.figure('source', 'bones')).toBe(bones);
    expect(await compare.figure('predictive', 'codec-error')).toBeLessThanOrEqual(1);
    expect(await compare.page.textContent('#summary tbody td')).toBe(`${(28 * bones).toLocaleString('en')} B`);
    const [before, after] = [await holdAt(first), await holdAt(second)];
    expect(overlap(before[1], after[1])).toBeLessThan(0.6);
    expect(overlap(after[0], after[1])).toBeGreaterThan(0.6);
  }

  const pick = (name: string, bytes: Uint8Array | string) =>
    compare.page.setInputFiles('#file', { name, mimeType: 'application/octet-stream', buffer: Buffer.from(bytes) });

  async function drop(name: string, bytes: Uint8Array | string) {
    const dataTransfer = await compare.page.evaluateHandle(
      ({ name, bytes }) => {
        const transfer = new DataTransfer();
        transfer.items.add(new File([Uint8Array.from(bytes)], name));
        return transfer;
      },
      { name, bytes: [...Buffer.from(bytes)] },
    );
    await compare.page.dispatchEvent('h1', 'dragover', { dataTransfer });
    expect(await compare.page.isVisible('#drop-hint')).toBe(true);
    await compare.page.dispatchEvent('h1', 'drop', { dataTransfer });
    expect(await compare.page.isVisible('#drop-hint')).toBe(false);
  }

  it('plays when dropped as FBX', async () => {
    await drop('swing.fbx', fbxBinary());
    await expectToPlay('swing.fbx', 3, [0, 0.9]);
  });

  it('plays when dropped, and its name stays text', async () => {
    const name = '<img src=x onerror=alert(1)>.bvh';
    await drop(name, NODDING_BVH);
    await expectToPlay(name, 4, [0, 1]);
    expect(await compare.page.locator('img').count()).toBe(0);
  });

  it('plays its own clips when picked', async () => {
    await pick('hero.glb', readFileSync(new URL('../../fixtures/mannequin.glb', import.meta.url)));
    await compare.page.locator('#file-notes', { hasText: 'hero.glb' }).waitFor({ timeout: 120_000 });
    await compare.pick('roll');
    await expectToPlay('hero.glb', 72, [0.1, 0.6]);
  });

  it("performs the mannequin's clips when it is a VRM with none", async () => {
    await pick('me.vrm', mannequinAsVrm());
    await expectToPlay('me.vrm', 72, [0, 1.7]);
    expect(await compare.page.textContent('#file-notes')).toContain("performs the mannequin's clips");
  });

  async function open(name: string, bytes: Uint8Array | string) {
    await pick(name, bytes);
    await compare.page.locator('#file-notes', { hasText: name }).waitFor({ timeout: 120_000 });
  }

  it.each(
    Object.entries({
      'z-up.bvh': personBvh({ restTurn: 90, hipsAt: () => [0, 0, 95] }),
      'buried.bvh': personBvh({ hipsAt: () => [0, 0, 0] }),
      'falling.bvh': personBvh({ hipsAt: (frame) => [0, frame < 3 ? 590 : 95, 0] }),
      'markers.glb': capture().glb(),
    }),
  )('%s is upright and wholly in view, on a desktop and a phone', async (name, bytes) => {
    await open(name, bytes);
    for (const [width, height, seconds] of [
      [360, 700, 0],
      [1000, 700, 0.9],
    ]) {
      await compare.page.setViewportSize({ width, height });
      for (const { bright } of await holdAt(seconds)) {
        const [xs, ys] = [bright.map((at) => at % 100), bright.map((at) => Math.floor(at / 100))];
        const [top, bottom] = [Math.min(...ys), Math.max(...ys)];
        expect(Math.min(...xs, 99 - Math.max(...xs), top, 119 - bottom)).toBeGreaterThan(0);
        expect(bottom - top).toBeGreaterThan(40);
        // The outstretched arms are the widest row. They are near the top only if the legs are there below them.
        const widths = Array.from({ length: 120 }, (_, row) => ys.filter((y) => y === row).length);
        expect((widths.indexOf(Math.max(...widths)) - top) / (bottom - top)).toBeLessThan(0.25);
      }
    }
  });

  it('morphs on every pane when it has no skeleton', async () => {
    await open('sail.glb', morphsOnly().glb());
    const [before, after] = [await holdAt(0), await holdAt(0.95)];
    expect(await compare.text('source', 'bones')).toBe('1 + 2 weights');
    expect(overlap(before[1], after[1])).toBeLessThan(0.6);
    expect(overlap(after[0], after[1])).toBeGreaterThan(0.9);
  });

  it('keeps its texture and its curves on the way from the worker', async () => {
    const uri = await compare.page.evaluate(() => {
      const paint = document.createElement('canvas').getContext('2d')!;
      paint.fillStyle = 'red';
      paint.fillRect(0, 0, 300, 150);
      return paint.canvas.toDataURL();
    });
    const file = new GltfBuilder()
      .mesh('Sail', '', ['lean'])
      .animate('Sail', 'weights', [0, 0, 0, 0, 1, 0], [0, 1], 'CUBICSPLINE');
    file.json.materials[0].pbrMetallicRoughness.baseColorTexture = { index: 0 };
    Object.assign(file.json, { textures: [{ source: 0 }], images: [{ uri }] });
    await open('red.glb', file.glb());
    const [[before], [after]] = [await holdAt(0), await holdAt(0.95)];
    expect(before.red).toBeGreaterThan(100);
    expect(overlap(before, after)).toBeLessThan(0.6);
  });

  it('has its note only while it plays', async () => {
    await open('bow.bvh', NODDING_BVH);
    await compare.pick('Walk');
    expect(await compare.page.isVisible('#file-notes')).toBe(false);
    await compare.pick('bow');
    expect(await compare.page.isVisible('#file-notes')).toBe(true);
  });

  it('can be cancelled while it loads, and the page plays meanwhile', async () => {
    const { page } = compare;
    await compare.pick('Walk');
    const started = page.waitForEvent('worker');
    await pick(
      'slow.fbx',
      fbxBinary((tree) => addBlendShapes(tree, { shapes: 500, triangles: 10_000 })),
    );
    const stopped = (await started).waitForEvent('close');
    await compare.run(0.5);
    expect([await page.textContent('#loading span'), await page.textContent('#time')]).toEqual([
      'Loading slow.fbx…',
      '0.5 / 5.3 s',
    ]);
    await page.dispatchEvent('#loading button', 'click');
    await stopped;
    expect([await page.isVisible('#loading'), await page.inputValue('#clip')]).toEqual([false, 'Walk']);
  });

  it('is refused in words when it cannot be read, and the page plays on', async () => {
    const playing = await compare.page.textContent('#subject-name');
    await pick('holiday.txt', 'Wish you were here');
    await compare.page.waitForSelector('#problem');
    expect(await compare.page.textContent('#problem')).toMatch(/^holiday\.txt: this is not a BVH/);
    await compare.run(1);
    expect(await compare.page.textContent('#subject-name')).toBe(playing);
    expect(await compare.text('predictive', 'status')).toMatch(/ms behind/);
  });
});
