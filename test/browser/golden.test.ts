import { afterAll, beforeAll, it } from 'vitest';
import { expectGolden } from '../codec/golden/expectations.js';
import { GOLDEN_STREAMS } from '../codec/golden/streams.js';
import { launchChromium, servePage } from '../support/browser.js';

let browser;
let server;
let page;

beforeAll(async () => {
  [browser, server] = await Promise.all([launchChromium(), servePage(new URL('golden-page/', import.meta.url))]);
  page = await browser.newPage();
  await page.goto(server.url);
  await page.waitForFunction(() => window.decodeGolden);
});
afterAll(() => Promise.all([browser?.close(), server?.close()]));

it.each(GOLDEN_STREAMS)('Chromium decodes $name', async (stream) => {
  const decoded = await page.evaluate((index) => window.decodeGolden(index), GOLDEN_STREAMS.indexOf(stream));
  expectGolden(stream, decoded, stream.codec !== 'delta');
});
