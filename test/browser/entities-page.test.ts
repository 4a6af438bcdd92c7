import type { Browser, Page } from 'playwright-core';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { createRandom } from '../../src/base/index.js';
import { launchChromium } from '../support/browser.js';
import { overflowPixels, servePlayground, watchForFaults } from '../support/playground.js';

const SLOW = { timeout: 120_000 };
let browser: Browser;
let site: Awaited<ReturnType<typeof servePlayground>>;

beforeAll(async () => {
  [browser, site] = await Promise.all([launchChromium(), servePlayground(['entities.html'])]);
}, SLOW.timeout);
afterAll(() => Promise.all([browser?.close(), site?.close()]));

async function open(options: Parameters<Browser['newPage']>[0] = {}) {
  const page = await browser.newPage(options);
  const faults = watchForFaults(page, site.url);
  await page.addInitScript(`Math.random = (${createRandom})(3)`);
  await page.goto(`${site.url}entities.html`);
  await page.evaluate(() => document.fonts.ready);
  return { page, faults };
}

const pictureOf = (page: Page) => page.locator('#field').evaluate((canvas: HTMLCanvasElement) => canvas.toDataURL());

it('draws the same balls through every serialiser, each smaller than the last', SLOW, async () => {
  const { page, faults } = await open();
  await page.waitForFunction(() => Number(document.querySelector('#count')!.textContent) >= 2);
  await page.getByRole('button', { name: 'Pause' }).click();
  const early = await pictureOf(page);
  await page.getByRole('button', { name: 'Skip to 16 balls' }).click();
  expect(await page.textContent('#count')).toBe('16');
  const full = await pictureOf(page);
  expect(full === early).toBe(false);

  const sizes = (await page.locator('.size').allTextContents()).map((text) => Number(text.replace(/\D/g, '')));
  expect(sizes.slice(1, 3)).toEqual([336, 128]);
  expect(sizes).toEqual(sizes.toSorted((a, b) => b - a));
  expect(sizes[4]).toBeLessThanOrEqual(48);

  await page.getByRole('radio', { checked: true }).focus();
  for (const name of ['Hand-written delta', 'Trimmed binary', 'Plain binary', 'JSON']) {
    await page.keyboard.press('ArrowUp');
    expect(await page.textContent('#source')).toBe(name);
    expect((await pictureOf(page)) === full).toBe(true);
  }
  expect(faults).toEqual([]);
  await page.close();
});

it('fits a phone, and starts paused on a full field for those who prefer less motion', SLOW, async () => {
  const { page, faults } = await open({ viewport: { width: 360, height: 740 }, reducedMotion: 'reduce' });
  expect([await page.textContent('#play'), await page.textContent('#count')]).toEqual(['Play', '16']);
  expect(await page.textContent('#declaration')).toContain("defineEntity('ball'");
  expect(await overflowPixels(page)).toBe(0);
  expect(faults).toEqual([]);
  await page.close();
});
