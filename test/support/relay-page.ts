import type { Browser } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { launchChromium, servePage } from './browser.js';
import type { join } from './relay.js';
import { until } from './waiting.js';

/** Serves the page and runs Chromium for a file's tests. The result opens a tab that is ready to join a relay. */
export function useRelayPage(chromiumArgs: string[] = []) {
  let browser: Browser;
  let site: Awaited<ReturnType<typeof servePage>>;
  beforeAll(async () => {
    site = await servePage(new URL('../browser/relay-page/', import.meta.url));
    browser = await launchChromium(chromiumArgs);
  });
  afterAll(() => Promise.all([browser?.close(), site?.close()]));

  return async function openTab() {
    const page = await browser.newPage({ ignoreHTTPSErrors: true });
    const errors: Error[] = [];
    page.on('pageerror', (error) => errors.push(error));
    onTestFinished(async () => {
      await page.close();
      expect(errors).toEqual([]);
    });
    await page.goto(site.url);
    const read = (expression: string) => page.evaluate<any>(expression);
    return {
      page,
      read,
      origin: new URL(site.url).origin,
      enter: (url: string, options = {}) => read(`enter(${JSON.stringify(url)}, ${JSON.stringify(options)})`),
      uses: (transport: string) => until(async () => (await read('player.room.transport')) === transport),
      /** Waits until the tab and a player in Node have each seen a fresh pose of the other. */
      async meets(other: ReturnType<typeof join>) {
        const [id, depth] = await read('player.step(), [player.room.id, player.depth]');
        const seenBy = other.step();
        await until(() => Math.abs((other.depths.get(id) ?? 0) - depth) < 0.002);
        await until(async () => seenBy({ depths: new Map(await read('[...player.depths]')) }));
      },
    };
  };
}
