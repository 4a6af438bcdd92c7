import { afterAll, beforeAll, expect, test } from 'vitest';
import { launchChromium, servePage } from '../support/browser.js';

let browser: Awaited<ReturnType<typeof launchChromium>>;
let site: Awaited<ReturnType<typeof servePage>>;

beforeAll(async () => {
  site = await servePage(new URL('plugin-page/', import.meta.url));
  browser = await launchChromium();
});

afterAll(async () => {
  await browser?.close();
  await site?.close();
});

async function openPage() {
  const page = await browser.newPage();
  await page.goto(site.url);
  return page;
}

test("200 joins and leaves return the renderer's memory and the heap to where they began", async () => {
  const page = await openPage();
  const devtools = await page.context().newCDPSession(page);
  async function heapBytes() {
    await devtools.send('HeapProfiler.collectGarbage');
    return (await devtools.send('Runtime.getHeapUsage')).usedSize;
  }
  // The first waves upload what all avatars share, and compile the code.
  const before: any = await page.evaluate('churn(8)');
  const heapBefore = await heapBytes();
  const { during, after, spawned, errors }: any = await page.evaluate('churn(20)');
  const growth = (await heapBytes()) - heapBefore;

  expect([spawned - before.spawned, errors]).toEqual([200, []]);
  expect(after).toEqual(before.after);
  expect(during).toEqual({ geometries: 1, textures: after.textures + 10 });
  expect(after.geometries).toBe(1);
  // three's render list remembers what it last drew.
  expect(await page.evaluate('countAlive()')).toBeLessThanOrEqual(10);
  // One avatar that leaked would hold over 20 kB. Optimised code accounts for some of this.
  expect(growth / 200).toBeLessThan(4000);
});

test('a ragdoll 20 m from its root is still drawn', async () => {
  const page = await openPage();
  expect(await page.evaluate('drawRagdoll()')).toBeGreaterThan(100);
});
