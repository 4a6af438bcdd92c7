import { expect, test } from 'vitest';
import { makeCertificate } from '../support/certificate.js';
import { join, startRelay } from '../support/relay.js';
import { useRelayPage } from '../support/relay-page.js';
import { until } from '../support/waiting.js';

const openTab = useRelayPage();

test('a page trades poses over a WebSocket, comes back after a restart, and leaves when it is closed', async () => {
  const [tab, { relay, url, port }] = await Promise.all([openTab(), startRelay()]);
  const friend = join(url);
  await tab.enter(url, { name: 'Ada', conditions: 'wifi' });
  await tab.meets(friend);
  expect(await tab.read('[player.room.transport, rtc.peers.length]')).toEqual(['websocket', 0]);
  await relay.close();
  await startRelay({ port });
  await tab.meets(friend);
  await tab.page.close();
  await until(() => friend.room.players.size === 1 && friend.room.avatars.size === 0);
});

test('a page joins over TLS from an allowed origin, and is told when its origin is not', async () => {
  const tab = await openTab();
  const { key, cert } = makeCertificate();
  await tab.enter((await startRelay({ tls: { key, cert }, origins: [tab.origin] })).url);
  const strict = await startRelay({ origins: ['https://game.example'] });
  await expect(tab.enter(strict.url)).rejects.toThrow(`this relay does not allow the origin ${tab.origin}`);
});
