import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { expect, it, onTestFinished } from 'vitest';
import { launchChromium } from '../support/browser.js';
import { freePort } from '../support/ports.js';
import { openRoom, paintPicture } from '../support/room-page.js';
import { SPARING_ARGS } from '../support/sparing-webgl.js';
import { until } from '../support/waiting.js';

/** Runs what `npm start` runs, as a process. */
async function start(port: number) {
  const command = ['--import', 'tsx', 'scripts/playground.ts', '--no-open', '--port', String(port)];
  const cwd = fileURLToPath(new URL('../..', import.meta.url));
  const child = spawn(process.execPath, command, { cwd, stdio: ['ignore', 'pipe', 'inherit'] });
  onTestFinished(() => void child.kill('SIGKILL'));
  let printed = '';
  child.stdout.on('data', (chunk) => (printed += chunk));
  await until(() => printed.includes('Ctrl+C'));
  return child;
}

it('brings players back as they were when the playground is stopped and started', { timeout: 480_000 }, async () => {
  const port = await freePort();
  const [first, browser] = await Promise.all([start(port), launchChromium(SPARING_ARGS)]);
  onTestFinished(() => browser.close());
  const enter = async (name: string) => {
    const tab = await openRoom(browser, `http://127.0.0.1:${port}/room.html`, {}, /ERR_CONNECTION_(REFUSED|RESET)/);
    await tab.enter('[name="name"]', name);
    return tab;
  };
  const [ada, bo] = [await enter('Ada'), await enter('Bo')];
  await Promise.all([bo.shows('.tag', 'Ada'), ada.shows('.tag', 'Bo')]);
  const buffer = Buffer.from(await ada.page.evaluate(paintPicture));
  await ada.page.setInputFiles('#shirt', { name: 'shirt.jpg', mimeType: 'image/jpeg', buffer });
  await until(() => bo.read('probe.pictures.size'));
  await bo.page.selectOption('[name="conditions"]', 'lan');
  await ada.enter('#chat-text', 'before');
  await Promise.all([ada, bo].map((tab) => tab.shows('#chat-log p', /^Ada before$/)));

  // One line goes to a server that never reads it, and one is written while there is no server.
  first.kill('SIGSTOP');
  await ada.enter('#chat-text', 'unread');
  await ada.shows('#chat-log p', 'Ada unread sending…');
  first.kill('SIGKILL');
  await Promise.all([once(first, 'exit'), ada.shows('.gauge', /^Jitter–/)]);
  await ada.enter('#chat-text', 'meanwhile');
  await ada.shows('#chat-log p', 'Ada meanwhile waiting to be sent');
  await ada.page.fill('#chat-text', 'half a thou');
  for (const gauge of ['Jitter', 'Loss']) await ada.shows('.gauge', new RegExp(`^${gauge}–`));
  await ada.shows('.brief', /B\/s\s+–/);

  const saved = (tab: typeof ada) =>
    tab.read(`dispatchEvent(new Event('pagehide')), JSON.parse(Object.values(sessionStorage)[0])`);
  const { colour, place } = await saved(ada);
  await Promise.all([ada.page.waitForEvent('load'), bo.page.waitForEvent('load'), start(port)]);

  await Promise.all([bo.shows('.tag', 'Ada'), ada.shows('.tag', 'Bo'), ada.shows('#chat-log p', /^Ada meanwhile/)]);
  for (const tab of [ada, bo]) await until(() => tab.read('probe.pictures.size'));
  await ada.shows('#chat-log p', /^Ada meanwhile( may not have arrived)?$/);
  await Promise.all([bo.shows('#chat-log p', /^Ada before$/), ada.shows('#chat-log p', 'unread may not have arrived')]);
  expect(await ada.page.inputValue('#chat-text')).toBe('half a thou');
  expect(await bo.page.inputValue('[name="conditions"]')).toBe('lan');
  expect(await saved(ada)).toMatchObject({ colour, place: { x: place.x, z: place.z, facing: place.facing } });
});
