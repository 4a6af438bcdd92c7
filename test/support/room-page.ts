import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Browser, BrowserContextOptions } from 'playwright-core';
import { createRelayServer, type RelayServer } from 'posewire/server';
import { afterAll, beforeAll, expect, onTestFinished, vi } from 'vitest';
import { serveGame } from '../../demo/room/game-server.js';
import { DECLARATIONS } from '../../demo/room/rules.js';
import { loadFixture } from '../../fixtures/index.js';
import { startPlayground } from '../../scripts/playground-server.js';
import { launchChromium } from './browser.js';
import { servePlayground, watchForFaults } from './playground.js';
import { spareWebGl, SPARING_ARGS } from './sparing-webgl.js';
import { until } from './waiting.js';

/** Runs in the page. It gives the page 25 frames a second, and counts what is in use. */
function instrument() {
  const probe = {
    pictures: new Set(),
    textures: new Set(),
    sockets: [] as WebSocket[],
    progress: [] as number[],
  };
  Object.assign(window, { probe });
  window.requestAnimationFrame = (callback) => window.setTimeout(() => callback(performance.now()), 40);
  const wrap = (owner, method, instead) => {
    const original = owner[method];
    owner[method] = function (...values) {
      return instead(() => original.apply(this, values), values, this);
    };
  };
  const gl = WebGL2RenderingContext.prototype;
  wrap(gl, 'createTexture', (call) => [...probe.textures.add(call())].at(-1));
  wrap(gl, 'deleteTexture', (call, [texture]) => (probe.textures.delete(texture), call()));
  wrap(
    gl,
    'texSubImage2D',
    (call, values) => (values.at(-1) instanceof ImageBitmap && probe.pictures.add(values.at(-1)), call()),
  );
  wrap(WebSocket.prototype, 'send', (call, _, socket) => {
    if (socket.url.endsWith('/posewire') && !probe.sockets.includes(socket)) probe.sockets.push(socket);
    call();
  });
  new MutationObserver((changes) => {
    for (const { target } of changes) if (target instanceof HTMLProgressElement) probe.progress.push(target.position);
  }).observe(document, { subtree: true, attributeFilter: ['value'] });
}

/** Runs in the page: a magenta picture, with enough noise that it takes many packets. */
export async function paintPicture() {
  const paint = new OffscreenCanvas(512, 512).getContext('2d')!;
  const pixels = paint.createImageData(512, 512);
  for (let at = 0; at < pixels.data.length; at += 4)
    pixels.data.set([200 + (at ** 2 % 53), 0, 200 + (at ** 2 % 47), 255], at);
  paint.putImageData(pixels, 0, 0);
  return [...new Uint8Array(await (await paint.canvas.convertToBlob({ type: 'image/jpeg' })).arrayBuffer())];
}

/**
 * Opens the Room page for the length of one test, which fails if the page has a fault that is not `expected`. The tab
 * starts as if it had saved `visit`.
 */
export async function openRoom(
  browser: Browser,
  url: string,
  { visit, ...options }: BrowserContextOptions & { visit?: object } = {},
  expected?: RegExp,
) {
  const page = await browser.newPage({ viewport: { width: 620, height: 500 }, ...options });
  page.setDefaultTimeout(120_000);
  const faults = watchForFaults(page, url);
  onTestFinished(async () => {
    await page.close();
    expect(faults.filter((fault) => !expected?.test(fault))).toEqual([]);
  });
  await page.addInitScript(spareWebGl);
  await page.addInitScript(instrument);
  if (visit)
    await page.addInitScript(
      (saved) => sessionStorage.setItem(`posewire room ${location.search}`, saved),
      JSON.stringify(visit),
    );
  await page.goto(url);

  const tab = {
    page,
    read: (expression: string) => page.evaluate<any>(expression),
    shows: (selector: string, hasText: string | RegExp) =>
      page.locator(selector, { hasText }).first().waitFor({ state: 'attached' }),
    press: (name: string) => page.getByRole('button', { name }).press('Enter'),
    choose: (transport: string) => page.getByRole('radio', { name: transport }).press('Space'),
    async enter(selector: string, text: string) {
      await page.fill(selector, text);
      await page.press(selector, 'Enter');
    },
    /** Holds keys down in the game until `condition` holds. */
    async hold(keys: string[], condition: () => unknown) {
      await page.focus('canvas');
      for (const key of keys) await page.keyboard.down(key);
      await until(condition);
      for (const key of keys) await page.keyboard.up(key);
    },
    /** Where a name tag is on the canvas. */
    async tagOf(name: string) {
      const translate = await page.locator('.tag', { hasText: name }).evaluate((tag) => tag.style.translate);
      const [x, y] = translate.split(' ').map(parseFloat);
      return { x: x!, y: y! };
    },
    /** Draws a frame, and counts the pixels of a pure magenta that nothing in the game has. */
    magentaPixels: () =>
      page.evaluate(async () => {
        const schedule = window.requestAnimationFrame;
        Object.assign(window, { looking: true });
        await new Promise<void>((drawn) => {
          window.requestAnimationFrame = (callback) => (drawn(), schedule(callback));
        });
        window.requestAnimationFrame = schedule;
        Object.assign(window, { looking: false });
        const canvas = document.querySelector('canvas')!;
        const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext('2d')!;
        copy.drawImage(canvas, 0, 0);
        const { data } = copy.getImageData(0, 0, canvas.width, canvas.height);
        return data.filter((red, at) => at % 4 === 0 && Math.min(red, data[at + 2]!) > 60 + 3 * data[at + 1]!).length;
      }),
  };
  await tab.shows('#connection', 'player');
  return tab;
}

/** The Room page, and its relay. */
interface Site {
  readonly url: string;
  readonly relay: RelayServer;
  close(): Promise<void>;
}

/** Runs what `npm start` does. Its pages are not bundled, so each tab takes seconds to fetch their modules. */
export async function startLive(): Promise<Site> {
  const cacheDir = mkdtempSync(join(tmpdir(), 'posewire-vite-'));
  const { site, relay } = await startPlayground({ port: 0, watch: null }, cacheDir);
  const close = () => site.close().finally(() => rmSync(cacheDir, { recursive: true, force: true }));
  return { url: site.resolvedUrls!.local[0]!, relay, close };
}

/** Serves the same page as a bundle, which a tab opens far sooner, with a relay that takes WebSockets. */
export async function startBundled(): Promise<Site> {
  const define = { 'import.meta.env.VITE_RELAY_TRANSPORTS': '"websocket"' };
  const { url, httpServer, close } = await servePlayground(['room.html'], define);
  const relay = await createRelayServer({ ...DECLARATIONS, server: httpServer });
  serveGame(relay.host, { walk: loadFixture('walk'), run: loadFixture('run') });
  return { url, relay, close };
}

/** Runs a site and Chromium for a file's tests. Each test that calls the result has a room of its own. */
export function usePlayground(start: () => Promise<Site>, chromiumArgs: string[] = []) {
  let browser: Browser;
  let playground: Site;
  let rooms = 0;
  // Two pages and a relay take turns on the processor.
  vi.setConfig({ testTimeout: 480_000 });
  beforeAll(async () => {
    playground = await start();
    browser = await launchChromium([...SPARING_ARGS, ...chromiumArgs]);
  });
  afterAll(async () => {
    await Promise.all([browser?.close(), playground?.relay.close()]);
    await playground?.close();
  });

  return function createRoom() {
    const room = playground.relay.host.open(`test-${++rooms}`);
    onTestFinished(() => room.close());
    const playerNamed = (name: string) => [...room.players.values()].find((player) => player.name === name);
    let entered = 0;
    // The page would pick a place at random, and then a player might start out of another's view.
    const nextPlace = () => ({ x: 1.2 * entered, z: 4 + entered++, facing: Math.PI, azimuth: 0 });
    async function enter(name: string, visit: object = { place: nextPlace() }) {
      const tab = await openRoom(browser, `${playground.url}room.html?room=${room.name}`, { visit });
      await tab.enter('[name="name"]', name);
      await until(() => playerNamed(name)?.avatars.size);
      return tab;
    }
    return { room, host: playground.relay.host, enter, playerNamed };
  };
}
