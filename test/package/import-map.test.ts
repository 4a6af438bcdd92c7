import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { Browser } from 'playwright-core';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { listEntries } from '../../scripts/declarations.js';
import { launchChromium } from '../support/browser.js';

const root = new URL('../..', import.meta.url);
const read = (path: string) => readFileSync(new URL(path, root), 'utf8');
const manualMap = JSON.parse(/<script type="importmap">([^]*?)<\/script>/.exec(read('docs/installing.md'))![1]!);
const entries = listEntries().filter(({ entry }) => entry !== 'posewire/server');
const fileOf = (entry: string) => `/node_modules/posewire/dist/browser/${entry.split('/').at(-1)}.js`;

/** Serves the checkout's files as they are, from where a project would have them. */
const server = createServer(({ url }, response) => {
  if (url === '/') return response.setHeader('content-type', 'text/html').end('<link rel="icon" href="data:,">');
  try {
    response.setHeader('content-type', 'text/javascript').end(read(`.${url!.replace('/node_modules/posewire', '')}`));
  } catch {
    response.writeHead(404).end();
  }
});
let browser: Browser;
beforeAll(async () => {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  browser = await launchChromium();
});
afterAll(() => Promise.all([browser?.close(), server.close()]));

async function open(imports: Record<string, string>) {
  const page = await browser.newPage();
  const requests: string[] = [];
  page.on('request', (request) => requests.push(request.url()));
  await page.goto(`http://127.0.0.1:${(server.address() as any).port}/`);
  await page.addScriptTag({ type: 'importmap', content: JSON.stringify({ imports }) });
  return { requests, run: (body: string) => page.evaluate<any>(`(async () => { ${body} })()`) };
}

it("streams a pose with the manual's import map, in a few requests", async () => {
  const { run, requests } = await open(manualMap.imports);
  const { errorMetres, x } = await run(`return (await import('/test/package/game/stream.js')).streamPose()`);
  expect(errorMetres).toBeLessThan(0.001);
  expect(x).toBeCloseTo(1 - 0.5 * Math.sin(1), 2);
  expect(requests.filter((url) => url.includes('/posewire/')).length).toBeLessThanOrEqual(4);
});

it('has a build of every entry but the server, which needs only three, or React for its adapter', async () => {
  const plain = entries.filter(({ entry }) => entry !== 'posewire/react');
  const { run } = await open({ three: manualMap.imports.three });
  for (const { entry, file } of plain) {
    const names = Object.keys(await import(file.href.replace(/\.d\.ts$/, '.js'))).sort();
    expect(await run(`return Object.keys(await import('${fileOf(entry)}'))`)).toEqual(names);
  }
  const imported = [...read('dist/browser/react.js').matchAll(/from"([^.][^"]*)"/g)].map(([, name]) => name);
  expect(imported).toEqual(expect.arrayContaining(['react', '@react-three/fiber']));
});

it('shares its state between entries: a rig, a declaration and a room of one serve in another', async () => {
  const { run } = await open({
    ...manualMap.imports,
    ...Object.fromEntries(entries.map(({ entry }) => [entry, fileOf(entry)])),
  });
  const shown = await run(`
    const [{ createPoseSync }, { defineRig }, { defineMessage, field }, { createHost }, { connectLocalRoom }, { Bone }] =
      await Promise.all(
        ['posewire', 'posewire/codec', 'posewire/schema', 'posewire/relay', 'posewire/transport', 'three'].map(
          (entry) => import(entry),
        ),
      );
    const Move = defineMessage('move', { x: field.integer(0, 9) });
    const host = createHost({ messages: [Move] });
    host.on('room', (room) => {
      const guard = room.publish(defineRig({ names: ['root'], parents: [-1], rest: [0, 0, 0, 0, 0, 0, 1] }));
      room.onMessage(Move, ({ x }) => room.on('tick', (_, ms) => guard.send(Float32Array.of(x, 0, 0, 0, 0, 0, 1), ms)));
    });
    const room = connectLocalRoom(host, { messages: [Move] });
    const sync = createPoseSync({ room, spawn: () => new Bone() });
    room.send(Move, { x: 7 });
    setInterval(sync.update, 16);
    return new Promise((resolve) => sync.on('spawn', (_, object) => resolve(object.position.x)));`);
  expect(shown).toBeCloseTo(7, 2);
});

it('loads the entries that have no use for three with no import map, as a worker must', async () => {
  const { run } = await open({});
  const files = ['codec', 'room', 'transport', 'relay', 'recording', 'replay'].map(fileOf);
  expect(await run(`return (await Promise.all(${JSON.stringify(files)}.map((file) => import(file)))).length`)).toBe(6);
});

it('carries the licences of what it bundles', () => {
  expect(read('dist/browser/THIRD-PARTY-LICENSES.txt')).toMatch(/^fflate\n\nMIT License/m);
});
