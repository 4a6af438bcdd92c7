import type { Browser, Page } from 'playwright-core';
import { afterAll, afterEach, beforeAll, beforeEach, expect, it } from 'vitest';
import { launchChromium, servePage } from '../support/browser.js';
import { watchForFaults } from '../support/playground.js';

let browser: Browser;
let site: Awaited<ReturnType<typeof servePage>>;
let page: Page;
let faults: string[];

beforeAll(async () => {
  [browser, site] = await Promise.all([launchChromium(), servePage(new URL('monitor-page/', import.meta.url))]);
});
afterAll(() => Promise.all([browser?.close(), site?.close()]));
beforeEach(async () => {
  page = await browser.newPage({ viewport: { width: 640, height: 600 } });
  faults = watchForFaults(page, site.url);
  await page.clock.install({ time: 0 });
  await page.goto(site.url);
  await page.clock.pauseAt(3_600_000);
});
afterEach(async () => {
  await page.close();
  expect(faults).toEqual([]);
});

async function run(code: string, ms = 2000) {
  await page.evaluate(`${code}; 0`);
  await page.clock.runFor(ms);
}
const rows = async (selector: string) =>
  (await page.locator(selector).allInnerTexts()).map((text) => text.trim().replace(/\s+/g, ' '));

it('shows every figure, from one line, under a strict content security policy', async () => {
  await run('createMonitor({ room: steadyRoom(3) })');
  expect(await rows('.gauge')).toEqual([
    'Down 5.4 kB/s',
    'Up 1.7 kB/s',
    'Round trip 48 ms',
    'Jitter 3.5 ms',
    'Loss 2%',
    'Playout 70 ms',
  ]);
  expect(await rows('.channels tbody tr')).toEqual([
    'poses 5.0 kB/s 1.5 kB/s',
    'headers 400 B/s 200 B/s',
    'Packets 30/s 20/s',
  ]);
  expect(await rows('.avatars tbody tr')).toEqual([
    'Ada 90 ms 3.0 kB/s 60%',
    'Bo 60 ms 1.0 kB/s 20%',
    'id2 60 ms 1.0 kB/s 20%',
  ]);
  expect(await rows('.refused')).toEqual(['Refused: 3 stale']);
  expect(await page.locator('posewire-monitor').boundingBox()).toMatchObject({ x: 332, y: 8, width: 300 });
});

it('plots the last 30 seconds, even those spent collapsed', async () => {
  const points = async () => (await page.getAttribute('.down polyline', 'points'))!.split(' ');
  await run('monitor = createMonitor(steadyRoom(0), { collapsed: true })', 5000);
  expect(await rows('.brief')).toEqual(['↓ 5.4 kB/s ↑ 1.7 kB/s 48 ms']);
  await run('monitor.collapsed = false', 500);
  expect(await points()).toHaveLength(11);
  await page.clock.runFor(30_000);
  expect(await points()).toHaveLength(60);
  expect(await page.getAttribute('.down .plot', 'title')).toBe('Peak: 5.4 kB/s');
});

it('follows a real room, and shows a name as text', async () => {
  const name = '<img src=x><b>Eve';
  await run(`createMonitor(liveRoom(${JSON.stringify(name)}))`, 3000);
  expect(await rows('.avatars tbody tr')).toEqual([
    expect.stringMatching(/^<img src=x><b>Eve \d+ ms [1-9]\d+ B\/s 100%$/),
  ]);
  expect(await rows('.channels tbody th')).toContain('poses');
  expect(await page.locator('img').count()).toBe(0);
});

it('takes a bare connection, which has no avatars', async () => {
  await run('createMonitor(connection(), { corner: "bottom-left" })');
  expect(await rows('.gauge')).toEqual(expect.arrayContaining(['Round trip –', 'Jitter –', 'Loss –', 'Playout –']));
  expect(await page.isVisible('.avatars')).toBe(false);
  const { x, y, height } = (await page.locator('posewire-monitor').boundingBox())!;
  expect([x, Math.round(y + height)]).toEqual([8, 592]);
});

it('names only a few of 1,000 avatars, until all are asked for', async () => {
  await run('labels = 0; createMonitor(room = steadyRoom(1000), { label: ({ id }) => (labels++, id + "!") })', 0);
  await run('labels = 0', 500);
  expect(await page.evaluate('labels')).toBeLessThanOrEqual(10);
  expect((await rows('.avatars tbody tr')).slice(4)).toEqual(['id4! 60 ms 1.0 kB/s 0.1%', '995 more 995.0 kB/s 99%']);
  await page.getByRole('button', { name: 'List all 1000' }).press('Enter');
  expect(await page.locator('.avatars tbody tr').count()).toBe(1000);
  await run('room.avatars.clear()');
  expect(await page.locator('.avatars tbody tr').count()).toBe(0);
});

it('folds by keyboard in a game that cancels keys, and takes no focus from a click', async () => {
  await run(`monitor = createMonitor(steadyRoom(1)); jumps = 0; shots = 0;
    addEventListener('keydown', (event) => event.key === ' ' && (jumps++, event.preventDefault()));
    addEventListener('mousedown', () => shots++)`);
  const state = () => page.evaluate('[monitor.collapsed, jumps, shots]');
  await page.keyboard.press('Tab');
  await page.keyboard.press('Space');
  expect(await state()).toEqual([true, 0, 0]);
  await page.evaluate('document.activeElement.blur()');
  await page.mouse.click(480, 24);
  await page.keyboard.press('Space');
  expect(await state()).toEqual([false, 1, 0]);
});

it("is untouched by the page's styles", async () => {
  await run('createMonitor(steadyRoom(2))');
  const before = await page.locator('details').screenshot();
  await run(
    `sheet = new CSSStyleSheet(); document.adoptedStyleSheets = [sheet];
    sheet.replaceSync('* { font: italic 40px serif !important; letter-spacing: 5px; padding: 9px !important; direction: rtl; text-transform: uppercase }')`,
    0,
  );
  expect((await page.locator('details').screenshot()).equals(before)).toBe(true);
});

it('fills a parent, and leaves nothing behind', async () => {
  const html = await page.content();
  await run('room = steadyRoom(2); monitor = createMonitor(room, { parent: document.body })');
  expect(await page.locator('posewire-monitor').boundingBox()).toMatchObject({ x: 8, width: 624 });
  await run('monitor.dispose(); monitor.dispose(); room.reads = 0');
  expect([await page.evaluate('room.reads'), await page.content()]).toEqual([0, html]);
  await run('watched = new WeakRef(room); room = monitor = undefined', 0);
  await page.requestGC();
  expect(await page.evaluate('watched.deref()')).toBeUndefined();
});
