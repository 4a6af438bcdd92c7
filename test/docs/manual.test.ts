import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { AnimationMixer, Scene, Vector3 } from 'three';
import { expect, it, onTestFinished, vi } from 'vitest';
import { runSample, samplesIn } from '../support/doc-sample.js';
import { createFigure } from '../support/three-models.js';

const root = fileURLToPath(new URL('../..', import.meta.url));
const docs = readdirSync(join(root, 'docs'), { recursive: true, encoding: 'utf8' }).filter((file) =>
  file.endsWith('.md'),
);
const pages = ['README.md', 'fixtures/README.md', ...docs.map((file) => `docs/${file}`)];
/** These pages' code is the compiler's own declarations, and the API page is their table of contents. */
const isGenerated = (page: string) => page.startsWith('docs/reference/');
const read = (page: string) => readFileSync(join(root, page), 'utf8');
const samplesOf = (page: string) => samplesIn(read(page));

it('has samples that compile against the public entries', () => {
  // Inside the checkout, so that the samples' imports resolve.
  mkdirSync(join(root, '.cache'), { recursive: true });
  const folder = mkdtempSync(join(root, '.cache/samples-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  // That page's samples need the packages of test/runtimes, which compiles them.
  for (const page of pages.filter((name) => name !== 'docs/back-ends.md' && !isGenerated(name))) {
    samplesOf(page).forEach(({ given, language, code }, index) => {
      const name = `${page.replace(/\W/g, '-')}-${index + 1}.${language === 'tsx' ? 'tsx' : 'ts'}`;
      writeFileSync(join(folder, name), `${code}\n${given}\nexport {};\n`);
    });
  }
  expect(readdirSync(folder).length).toBeGreaterThan(30);
  // As in a Vite project.
  const compilerOptions = {
    module: 'ESNext',
    moduleResolution: 'Bundler',
    noUnusedLocals: false,
    noUnusedParameters: false,
  };
  writeFileSync(
    join(folder, 'tsconfig.json'),
    JSON.stringify({ extends: '../../tsconfig.json', compilerOptions, include: ['.'] }),
  );
  const { stdout, status } = spawnSync('npx', ['tsc', '-p', folder], { cwd: root, encoding: 'utf8' });
  expect(stdout).toBe('');
  expect(status).toBe(0);
});

it("runs the README's example: two players see each other", async () => {
  const [{ code }] = samplesOf('README.md');
  const frames: (() => void)[] = [];
  const games = [0, 1].map((index) => ({
    scene: new Scene(),
    player: createFigure(),
    model: createFigure(),
    camera: {},
    renderer: { render() {}, setAnimationLoop: (frame: () => void) => frames.push(frame) },
    socket: { send: (data: Uint8Array) => games[1 - index]!.socket.onmessage?.({ data: new Blob([data]) }) } as any,
  }));
  for (const [index, game] of games.entries()) {
    game.player.position.x = 3 + index;
    const { sync } = await runSample(code, { ...game, mixer: new AnimationMixer(game.player) }, 'sync');
    onTestFinished(() => sync.dispose());
  }
  const shownX = () => games.map(({ scene }) => scene.children[0]?.getWorldPosition(new Vector3()).x.toFixed(2));
  const settled = () => {
    for (const frame of frames) frame();
    expect(shownX()).toEqual(['4.00', '3.00']);
  };
  await vi.waitFor(settled, { timeout: 60_000, interval: 16 });
});

it("runs the codec page's example", async () => {
  const [{ code }] = samplesOf('docs/codecs.md');
  const log = vi.fn();
  await runSample(code, { console: { log } });
  expect(log.mock.calls).toEqual([[true]]);
});

it('has no dead link, and the README leads to every page', () => {
  const anchorsOf = (text: string) =>
    [...text.matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title!
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const reached = new Set<string>();
  const dead = pages.flatMap((page) =>
    [
      ...read(page)
        .replace(/^```[^]*?^```/gm, '')
        .matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g),
    ].flatMap(([link, path, anchor]) => {
      const target = path ? join(dirname(page), path) : page;
      if (page === (isGenerated(target) ? 'docs/api.md' : 'README.md')) reached.add(target);
      const lives = existsSync(join(root, target)) && (!anchor || anchorsOf(read(target)).includes(anchor));
      return lives ? [] : [`${page}: ${link}`];
    }),
  );
  expect(dead).toEqual([]);
  expect(pages.filter((page) => page !== 'README.md' && !reached.has(page))).toEqual([]);
});
