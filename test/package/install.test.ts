import { execFile } from 'node:child_process';
import { cpSync, existsSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { build, preview } from 'vite';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { launchChromium } from '../support/browser.js';
import { mannequinAsVrm } from '../support/visitor-files.js';

const root = fileURLToPath(new URL('../..', import.meta.url));
const manifest = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
const OLDEST_THREE = manifest.peerDependencies.three.replace('>=', '');
const outside = mkdtempSync(join(tmpdir(), 'posewire-package-'));
const repository = join(outside, 'repository');
const tarball = join(outside, `posewire-${manifest.version}.tgz`);

async function run(cwd: string, command: string, ...args: string[]) {
  // Under `npm test`, this variable would point a nested npm back at the checkout.
  const env = { ...process.env, npm_config_local_prefix: undefined };
  return (await promisify(execFile)(command, args, { cwd, env, maxBuffer: 1e8 })).stdout;
}

beforeAll(async () => {
  // A copy, since some versions of npm build whenever they pack, and other tests are reading the checkout's dist.
  const files = (await run(root, 'git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard')).split('\0');
  for (const file of files) if (file && existsSync(join(root, file))) cpSync(join(root, file), join(repository, file));
  await run(repository, 'git', 'init', '-q');
  await run(repository, 'git', 'add', '.');
  await run(
    repository,
    'git',
    '-c',
    'user.name=test',
    '-c',
    'user.email=test@example.invalid',
    'commit',
    '-qm',
    'Copy',
  );
  symlinkSync(join(root, 'node_modules'), join(repository, 'node_modules'), 'junction');
  // This packs the checkout's build. The install from a git URL is what shows that packing builds from nothing.
  cpSync(join(root, 'dist'), join(repository, 'dist'), { recursive: true });
  await run(repository, 'npm', 'pack', '--ignore-scripts', '--pack-destination', outside);
});
afterAll(() => rmSync(outside, { recursive: true, force: true }));

it('is clean under publint and attw', async () => {
  expect(await run(root, 'npx', 'publint', '--strict', tarball)).toContain('All good');
  const attw = run(root, 'npx', 'attw', tarball, '--profile', 'esm-only', '--no-definitely-typed', '--format', 'ascii');
  await expect(attw).resolves.toContain('posewire/codec');
});

it.concurrent.each([
  { react: '18.3.1', 'react-dom': '18.3.1', '@react-three/fiber': '8.18.0', three: '0.160.0' },
  { react: '17.0.2', '@pixiv/three-vrm': '2.1.3', three: '0.164.1', 'node-datachannel': '0.12.0' },
])('installs beside older optional peers: %j', async (dependencies) => {
  const game = mkdtempSync(join(outside, 'older-'));
  writeFileSync(join(game, 'package.json'), JSON.stringify({ dependencies }));
  await run(game, 'npm', 'install', '--package-lock-only', '--no-audit', '--no-fund', '--prefer-offline', tarball);
  const { packages } = JSON.parse(readFileSync(join(game, 'package-lock.json'), 'utf8'));
  expect(packages['node_modules/posewire'].version).toBe(manifest.version);
});

describe.each([
  { source: 'npm pack', spec: tarball, three: OLDEST_THREE },
  { source: 'a git URL', spec: `git+${pathToFileURL(repository)}`, three: manifest.devDependencies.three },
])('installed from $source, with three $three', ({ spec, three }) => {
  const game = mkdtempSync(join(outside, 'game-'));
  const expectStreamed = (json: string) => {
    const { revision, errorMetres, x } = JSON.parse(json);
    expect(three).toContain(`.${revision}.`);
    expect(errorMetres).toBeLessThan(0.001);
    expect(x).toBeCloseTo(1 - 0.5 * Math.sin(1), 2);
  };

  beforeAll(async () => {
    cpSync(new URL('game', import.meta.url), game, { recursive: true });
    writeFileSync(join(game, 'package.json'), '{ "type": "module", "private": true }');
    await run(game, 'npm', 'install', '--no-audit', '--no-fund', '--prefer-offline', spec, `three@${three}`);
  }, 400_000);

  it('streams a pose in a plain Node script', async () => {
    expectStreamed(await run(game, process.execPath, 'script.js'));
  });

  it('streams a pose in a Vite app', async () => {
    const config = { root: game, configFile: false as const, logLevel: 'error' as const };
    await build(config);
    const server = await preview({ ...config, preview: { host: '127.0.0.1', port: 0 } });
    onTestFinished(() => server.close());
    const browser = await launchChromium();
    onTestFinished(() => browser.close());
    const page = await browser.newPage();
    await page.goto(server.resolvedUrls!.local[0]!);
    expectStreamed((await page.textContent('output'))!);
  });

  it('has a command that works', async () => {
    const command = join(game, 'node_modules/.bin/posewire');
    expect(await run(game, command, '--version')).toContain(manifest.version);
    expect(await run(game, command, 'bench', join(root, 'fixtures/mannequin.glb'), '--json')).toContain('"walk"');
    writeFileSync(join(game, 'still.vrm'), mannequinAsVrm());
    expect(await run(game, command, 'bench', 'still.vrm', '--clip', 'idle')).toContain('an estimate from stock motion');
    expect(readFileSync(join(game, 'node_modules/posewire/fixtures/README.md'), 'utf8')).toContain('## Credits');
  });

  it.each([
    ['codec', /^posewire\/dist\/(base|bits|pose|codec)\/|^(fflate|@petamoriken\/float16)\//],
    ...['schema', 'net', 'state', 'sim'].map((entry) => [
      entry,
      /^posewire\/dist\/(base|bits|schema|net|playout|state|sim)\/|^(fflate|@petamoriken\/float16)\//,
    ]),
  ] as [string, RegExp][])(
    'bundles posewire/%s with only what it needs: no three and nothing of Node',
    async (entry, allowed) => {
      const input = join(game, `${entry}.js`);
      writeFileSync(input, `export * from 'posewire/${entry}';`);
      const rolldownOptions = { input, preserveEntrySignatures: 'strict' as const };
      const { output } = (await build({
        root: game,
        configFile: false,
        logLevel: 'error',
        build: { write: false, rolldownOptions },
      })) as any;
      const modules = output[0].moduleIds.filter((id) => id !== input).map((id) => id.split('node_modules/').at(-1));
      expect(modules.length).toBeGreaterThan(1);
      expect(modules.filter((id) => !allowed.test(id))).toEqual([]);
    },
  );
});
