import { generateKeyPairSync } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { WebSocket } from 'ws';
import { createJoinToken } from 'posewire/server';
import { runCommandLine } from '../../src/cli/command-line.js';
import { readRelayFlags } from '../../src/cli/relay-flags.js';
import { makeCertificate } from '../support/certificate.js';
import { join, SECRET, seeEachOther, spawnRelay, startRelay } from '../support/relay.js';
import { until } from '../support/waiting.js';

afterEach(() => void vi.unstubAllEnvs());

async function run(...args: string[]) {
  let output = '';
  const stream = { write: (text: string) => (output += text) };
  return { code: await runCommandLine(['relay', ...args], { stdout: stream, stderr: stream }), output };
}

/** Node arguments that make these packages missing. */
function without(packages: RegExp) {
  const asModule = (source: string) => `data:text/javascript,${encodeURIComponent(source)}`;
  const hooks = `export const resolve = (name, context, next) => next(${packages}.test(name) ? 'not-installed' : name, context);`;
  return [
    '--import',
    asModule(`import { register } from 'node:module'; register(${JSON.stringify(asModule(hooks))});`),
  ];
}

describe('posewire relay', () => {
  test('runs with no configuration and no optional package, and stops cleanly on SIGTERM', async () => {
    const relay = await spawnRelay([], {}, without(/^(three|node-datachannel|@nats-io)/));
    expect(relay.url).toMatch(/^ws:\/\/127\.0\.0\.1:\d+$/);
    expect((await fetch(`${relay.http}/healthz`)).status).toBe(200);
    const [ada, bob] = [join(relay.url), join(relay.url)];
    await seeEachOther(ada, bob);
    expect(await relay.stop('SIGTERM')).toBe(0);
    expect(await until(() => ada.disconnections[0])).toEqual({
      code: 'shutdown',
      reason: 'the relay is shutting down',
      retry: true,
    });
    // A player may be quick enough to try again, and be refused, before the relay has gone.
    const events = relay.lines.map((line) => JSON.parse(line).event).filter((event) => event !== 'refused');
    expect(events).toEqual(['listening', 'join', 'join', 'stopping', 'leave', 'leave', 'stopped']);
  });

  test('says what to install for WebRTC', async () => {
    await expect(spawnRelay(['--webrtc'], {}, without(/^node-datachannel/))).rejects.toThrow(
      'npm install node-datachannel',
    );
  });

  test('takes a certificate and a secret from files', async () => {
    const { folder, cert, certFile, keyFile } = makeCertificate();
    writeFileSync(`${folder}/secret`, `${SECRET}\r\n`);
    const { url } = await spawnRelay([
      '--tls-cert',
      certFile,
      '--tls-key',
      keyFile,
      '--token-secret-file',
      `${folder}/secret`,
    ]);
    class Trusting extends WebSocket {
      constructor(address: string) {
        super(address, { ca: cert });
      }
    }
    await join(url, { WebSocket: Trusting, token: () => createJoinToken({ secret: SECRET, user: 'ada' }) }).room.ready;
    await expect(join(url, { WebSocket: Trusting }).room.ready).rejects.toThrow('needs a join token');
    expect(await run('--port', '0', '--tls-cert', keyFile, '--tls-key', keyFile)).toMatchObject({
      code: 1,
      output: expect.stringContaining('--tls-cert'),
    });
  });

  test('turns flags and the environment into options', () => {
    vi.stubEnv('POSEWIRE_TOKEN_SECRET', SECRET).stubEnv('POSEWIRE_NATS_URL', 'nats://a,nats://b');
    const args =
      '--origin https://a.example --origin https://b.example --limit rooms=5 --full-rate-metres Infinity --webrtc-port 9000';
    expect(readRelayFlags(args.split(' '))!.options).toMatchObject({
      origins: ['https://a.example', 'https://b.example'],
      limits: { rooms: 5 },
      fullRateMetres: Infinity,
      webrtc: { port: 9000 },
      tokens: { secret: SECRET },
      nats: { url: ['nats://a', 'nats://b'] },
    });
  });

  test.each([
    ['--help', 0, /Usage: posewire relay/],
    ['--port eighty', 2, /--port must be a number/],
    ['--port 80.5', 2, /port must be a whole number/],
    ['8080', 2, /takes only options/],
    ['--port 0 --limit romos=5', 2, /"romos".*rooms/],
    ['--port 0 --limit rooms', 2, /like rooms=50/],
    ['--port 0 --token-issuer game', 2, /need a token secret/],
    ['--port 0 --token-secret-file missing.txt', 1, /--token-secret-file: cannot read "missing.txt"/],
  ])('answers %s with exit code %i', async (args, code, message) => {
    expect(await run(...args.split(' '))).toEqual({ code, output: expect.stringMatching(message) });
  });

  test('repeats no secret that was given in the wrong place', async () => {
    for (const args of [[`nats://relay:${SECRET}@127.0.0.1`], ['--token-secret-file', SECRET]]) {
      const { code, output } = await run('--port', '0', ...args);
      expect([code > 0, output.includes(SECRET.slice(0, 16))]).toEqual([true, false]);
    }
  });

  test("refuses a key that is not the certificate's, of its type or another", async () => {
    const { certFile, folder } = makeCertificate();
    const other = `${folder}/other.pem`;
    writeFileSync(other, generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' }));
    for (const keyFile of [other, makeCertificate().keyFile, certFile]) {
      const result = await run('--port', '0', '--tls-cert', certFile, '--tls-key', keyFile);
      expect(result).toEqual({ code: 1, output: expect.stringContaining('no pair in PEM') });
    }
  });

  test('does not run open to all because a secret is empty', async () => {
    vi.stubEnv('POSEWIRE_TOKEN_SECRET', '');
    expect(await run('--port', '0')).toEqual({ code: 2, output: expect.stringContaining('at least 32 bytes') });
  });

  test('says when its port is taken', async () => {
    const { port } = await startRelay();
    expect(await run('--port', `${port}`)).toEqual({
      code: 1,
      output: `posewire: port ${port} is in use; choose another with --port\n`,
    });
  });
});
