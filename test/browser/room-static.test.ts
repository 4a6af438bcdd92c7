import type { Browser } from 'playwright-core';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { launchChromium } from '../support/browser.js';
import { overflowPixels, servePlayground } from '../support/playground.js';
import { openRoom } from '../support/room-page.js';
import { SPARING_ARGS } from '../support/sparing-webgl.js';
import { until } from '../support/waiting.js';

let browser: Browser;
let site: Awaited<ReturnType<typeof servePlayground>>;
beforeAll(async () => {
  [browser, site] = await Promise.all([launchChromium(SPARING_ARGS), servePlayground(['room.html'])]);
});
afterAll(() => Promise.all([browser?.close(), site?.close()]));

it('offers only local play, says why, and plays by touch on a phone', async () => {
  const phone = { viewport: { width: 340, height: 700 }, hasTouch: true, isMobile: true };
  const { page, shows, read, press, enter, tagOf } = await openRoom(browser, `${site.url}room.html`, phone);
  await Promise.all([
    shows('#connection', 'Local play · 1 player'),
    shows('#transport-note', 'static build, with no relay'),
  ]);
  expect(await read('[...document.querySelectorAll("[name=transport]:enabled")].map(({ value }) => value)')).toEqual([
    'local',
  ]);

  // A thumb on the stick, pushed fully forward, runs the ball into the far goal.
  const touch = await page.context().newCDPSession(page);
  const { x, y, width } = (await page.locator('#stick').boundingBox())!;
  await touch.send('Input.dispatchTouchEvent', { type: 'touchStart', touchPoints: [{ x: x + width / 2, y: y + 2 }] });
  await shows('#blue-goals', '1');
  await touch.send('Input.dispatchTouchEvent', { type: 'touchEnd', touchPoints: [] });

  const ground = await tagOf('');
  await until(async () => (await page.tap('#jump'), (await tagOf('')).y < ground.y - 15));

  for (const [bytes, words] of [
    [32e6 + 1, 'is over 32 MB'],
    [32e6, 'is not a picture'],
  ] as const) {
    await page.locator('#shirt').evaluate((picker: HTMLInputElement, bytes) => {
      const picked = new DataTransfer();
      picked.items.add(new File([new Uint8Array(bytes)], 'big.png'));
      picker.files = picked.files;
      picker.dispatchEvent(new Event('change'));
    }, bytes);
    await shows('#problem', `big.png ${words}`);
  }

  await press('Add 10 bots');
  await page.tap('posewire-monitor summary');
  await shows('.avatars tbody th', /^Bot \d+$/);
  await enter('#chat-text', 'w'.repeat(200));
  await shows('#chat-log p', 'w'.repeat(200));
  await page.selectOption('[name="conditions"]', 'satellite');
  await until(
    async () =>
      parseFloat((await page.locator('.gauge', { hasText: 'Round trip' }).locator('.value').textContent())!) > 200,
  );
  expect([await overflowPixels(page), await read('probe.sockets.length')]).toEqual([0, 0]);
});
