import { randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, onTestFinished, test } from 'vitest';
import { createJoinToken, createRelayServer } from 'posewire/server';
import { NATS_SERVER, requireProgram } from '../../scripts/programs.js';
import { connectNats } from '../../src/server/nats-bus.js';
import { makeCertificate } from '../support/certificate.js';
import {
  dismissal,
  join,
  scrape,
  SECRET,
  seeEachOther,
  spawnRelay,
  startProgram,
  startRelay,
} from '../support/relay.js';
import { until } from '../support/waiting.js';

/** A real nats-server on a loopback port; -1 picks a free one. */
async function startNats(port = -1, config = '') {
  const folder = mkdtempSync(`${tmpdir()}/posewire-nats-`);
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(`${folder}/nats.conf`, `host: 127.0.0.1\nport: ${port}\n${config}`);
  const program = startProgram(requireProgram(NATS_SERVER), ['-c', `${folder}/nats.conf`]);
  const chosen = Number(/:(\d+)$/.exec(await program.line(/Listening for client connections/))![1]);
  await program.line(/Server is ready/);
  return {
    port: chosen,
    url: `nats://127.0.0.1:${chosen}`,
    lines: program.lines,
    stop: program.stop,
    freeze: () => void program.stop('SIGSTOP'),
  };
}

const statusOf = async (http: string) => (await (await fetch(`${http}/healthz`)).json()).status;

describe('relays that share NATS', () => {
  test('share poses, chat and an asset larger than max_payload, in a room whose name is no subject', async () => {
    const nats = await startNats(-1, 'max_payload: 4096');
    const [one, two] = [await startRelay({ nats: nats.url }), await startRelay({ nats: nats.url })];
    const room = 'a.* >\r\nü';
    const [ada, bob] = [join(one.url, { room, name: 'Ada' }), join(two.url, { room, name: 'Bob' })];
    const apart = await startRelay({ nats: { url: nats.url, prefix: 'other.game' } });
    const strangers = [join(two.url, { room: '>' }), join(apart.url, { room })];
    await seeEachOther(ada, bob);
    const shirt = randomBytes(200_000);
    const { hash, ready } = ada.room.share(shirt);
    await ready;
    ada.room.chat(hash);
    await until(() => bob.chat.includes(hash));
    expect(shirt.equals(await bob.room.fetch(hash))).toBe(true);
    expect([bob.names(), ...strangers.map(({ room }) => room.players.size)]).toEqual([['Ada', 'Bob'], 1, 1]);
    expect([...one.log, ...two.log].filter(({ level }) => level !== 'info')).toEqual([]);
  });

  test('lose only the players of a node that is killed, who come back at another', async () => {
    const nats = await startNats();
    const options = { nats: nats.url };
    const [doomed, two, three] = await Promise.all([
      spawnRelay(['--nats', nats.url]),
      startRelay(options),
      startRelay(options),
    ]);
    const ada = join([doomed.url, three.url], { name: 'Ada' });
    const stranded = join(doomed.url, { name: 'Sam' });
    const [bob, eve] = [join(two.url, { name: 'Bob' }), join(three.url, { name: 'Eve' })];
    await seeEachOther(ada, stranded, bob, eve);
    await doomed.stop('SIGKILL');
    await until(() => bob.left.includes('Sam') && eve.left.includes('Sam'));
    await seeEachOther(ada, bob, eve);
    for (const player of [bob, eve]) {
      expect([player.names(), player.room.avatars.size, player.disconnections]).toEqual([['Ada', 'Bob', 'Eve'], 2, []]);
      expect(player.left.filter((name) => name !== 'Ada')).toEqual(['Sam']);
    }
    expect(three.relay.host.stats.players).toBe(2);
  });

  test('go on alone while NATS is down, and heal when it is back', async () => {
    const nats = await startNats();
    const options = { nats: nats.url, limits: { nodeTimeoutMs: 2000 } };
    const [one, two] = [await startRelay(options), await startRelay(options)];
    const [ada, bob, eve] = [
      join(one.url, { name: 'Ada' }),
      join(one.url, { name: 'Bob' }),
      join(two.url, { name: 'Eve' }),
    ];
    await seeEachOther(ada, bob, eve);
    await nats.stop('SIGKILL');
    await until(() => ada.names().length === 2);
    const late = [join(one.url, { room: 'new' }), join(two.url, { room: 'new' })];
    await seeEachOther(ada, bob);
    expect([await statusOf(one.http), (await scrape(one.http)).posewire_nats_connected]).toEqual(['degraded', 0]);
    await startNats(nats.port);
    await Promise.all([seeEachOther(ada, bob, eve), seeEachOther(...late)]);
    expect([await statusOf(one.http), eve.names()]).toEqual(['ok', ['Ada', 'Bob', 'Eve']]);
    expect([ada, bob, eve].flatMap(({ disconnections }) => disconnections)).toEqual([]);
  });

  test('share bans', async () => {
    const options = { nats: (await startNats()).url, tokens: { secret: SECRET } };
    const [one, two] = [await startRelay(options), await startRelay(options)];
    const token = await createJoinToken({ secret: SECRET, user: 'ada' });
    const ada = join(two.url, { token });
    await ada.room.ready;
    one.relay.ban({ user: 'ada', reason: 'rude', durationMs: Infinity });
    expect((await dismissal(ada)).reason).toBe('rude');
    expect((await dismissal(join(two.url, { token }))).reason).toBe('rude');
    one.relay.unban({ user: 'ada' });
    await until(() => two.log.some(({ event }) => event === 'unban'));
    await join(two.url, { token }).room.ready;
  });

  test("log in with the URL's password, and never repeat it", async () => {
    const { port, stop } = await startNats(-1, 'authorization { user: relay, password: "p@ss" }');
    const { relay } = await startRelay({ nats: `nats://relay:p%40ss@127.0.0.1:${port}` });
    const failure = await createRelayServer({ port: 0, nats: `nats://relay:wrong@127.0.0.1:${port}` }).catch(String);
    expect(failure).toMatch(new RegExp(`^Error: cannot connect to NATS at 127.0.0.1:${port}: .*Authorization`));
    await stop('SIGKILL');
    await relay.close();
  });

  test('check a certificate against the IP address in the URL', async () => {
    const { certFile, keyFile } = makeCertificate();
    const { port } = await startNats(-1, `tls { cert_file: "${certFile}", key_file: "${keyFile}", timeout: 60 }`);
    const nats = `tls://127.0.0.1:${port}`;
    await expect(createRelayServer({ port: 0, nats })).rejects.toThrow(/self.signed/);
    const trust = { NODE_EXTRA_CA_CERTS: certFile };
    expect(await statusOf((await spawnRelay(['--nats', nats], trust)).http)).toBe('ok');
    await expect(spawnRelay(['--nats', `tls://localhost:${port}`], trust)).rejects.toThrow(/does not match/);
  });
});

describe.skipIf(process.platform === 'win32')('a NATS server that stops reading', () => {
  test('is given up with the socket full, for the next in the list', async () => {
    const servers = [await startNats(-1, 'debug: true'), await startNats(-1, 'debug: true')];
    const events: [string, unknown][] = [];
    const url = servers.map((server) => server.url);
    const bus = await connectNats({ url }, (_, event, fields) => events.push([event, fields?.server]));
    onTestFinished(() => bus.close());
    const inUse = await until(() => servers.find(({ lines }) => lines.some((line) => /Client connection/.test(line))));
    inUse.freeze();
    for (let i = 0; i < 32; i++) bus.publish('lobby', new Uint8Array(2 ** 20));
    await until(() => events.length === 2);
    expect(events).toEqual([
      ['nats-disconnect', `127.0.0.1:${inUse.port}`],
      ['nats-reconnect', `127.0.0.1:${servers.find((server) => server !== inUse)!.port}`],
    ]);
  });

  test('does not keep a relay from exiting', async () => {
    const nats = await startNats();
    const relay = await spawnRelay(['--nats', nats.url]);
    nats.freeze();
    await relay.line(/nats-disconnect/);
    // Until the client is in the middle of its next attempt.
    await sleep(1000);
    let code: number | null | undefined;
    void relay.stop('SIGTERM').then((given) => (code = given));
    await until(() => code !== undefined);
    expect(code).toBe(0);
  });
});
