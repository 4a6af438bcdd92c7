import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { beforeAll, describe, it } from 'vitest';
import { withLoopbackOnly } from '../../scripts/network-namespace.js';
import { FIREFOX, requireProgram } from '../../scripts/programs.js';
import { expectGolden } from '../codec/golden/expectations.js';
import { GOLDEN_STREAMS } from '../codec/golden/streams.js';
import { QUIET_FIREFOX } from './firefox-preferences.js';
import { BUN, BUN_ENVIRONMENT, useProject } from './project.js';

const { folder, save, bundle } = useProject();
const MARK = 'decoded ';

/** A script that gives `print` one line, with all that the browser build makes of the golden streams. */
function decodingScript(print: string) {
  const streams = JSON.stringify(fileURLToPath(new URL('../codec/golden/streams.ts', import.meta.url)));
  const code = `import { decodeStream, GOLDEN_STREAMS } from ${streams};
    const keepSign = (_, value) => (Object.is(value, -0) ? '-0' : value);
    ${print}('${MARK}' + JSON.stringify(GOLDEN_STREAMS.map(decodeStream), keepSign) + '\\n');`;
  const alias = { 'posewire/codec': join(folder, 'node_modules/posewire/dist/browser/codec.js') };
  return bundle(code, { resolve: { alias }, output: { format: 'iife' } });
}

async function runInBun() {
  const script = save('bun.js', await decodingScript('console.log'));
  return (await promisify(execFile)(BUN, ['--no-install', script], { env: BUN_ENVIRONMENT, maxBuffer: 1e8 })).stdout;
}

async function runInFirefox() {
  save('firefox.js', await decodingScript('dump'));
  const page = save('page.html', '<!doctype html><meta charset="utf-8"><script src="firefox.js"></script>');
  mkdirSync(join(folder, 'profile'));
  const preferences = Object.entries({ ...QUIET_FIREFOX, 'browser.dom.window.dump.enabled': true });
  save('profile/user.js', preferences.map((pair) => `user_pref(${JSON.stringify(pair).slice(1, -1)});\n`).join(''));
  const words = ['--headless', '--no-remote', '--offline', '--profile', 'profile', pathToFileURL(page).href];
  const program = requireProgram(FIREFOX);
  const firefox = spawn(...(withLoopbackOnly([program, ...words]) ?? ([program, words] as const)), {
    cwd: folder,
    env: { ...process.env, HOME: folder, MOZ_CRASHREPORTER_DISABLE: '1' },
    stdio: ['ignore', 'pipe', 'ignore'],
    timeout: 150_000,
  });
  const closed = once(firefox, 'close');
  try {
    for await (const line of createInterface(firefox.stdout)) if (line.startsWith(MARK)) return line;
    throw new Error('Firefox ended before it had decoded the streams');
  } finally {
    firefox.stdout.resume();
    firefox.kill();
    await closed;
  }
}

describe.each([
  ['JavaScriptCore, in Bun,', runInBun],
  ['SpiderMonkey, in Firefox,', runInFirefox],
])('%s', (_, run) => {
  let decoded;
  beforeAll(async () => {
    decoded = JSON.parse((await run()).slice(MARK.length), (_, value) => (value === '-0' ? -0 : value));
  });

  it.each(GOLDEN_STREAMS)('decodes $name', (stream) => {
    expectGolden(stream, decoded[GOLDEN_STREAMS.indexOf(stream)], stream.codec === 'predictive');
  });
});
