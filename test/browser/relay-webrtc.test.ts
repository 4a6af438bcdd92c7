import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
import { describeOnLoopback, LOOPBACK_WEBRTC_ARGS } from '../support/loopback-only.js';
import { join, scrape, spawnRelay, startRelay } from '../support/relay.js';
import { useRelayPage } from '../support/relay-page.js';
import { until } from '../support/waiting.js';

describeOnLoopback('a page that asks for WebRTC', import.meta.url, () => {
  const openTab = useRelayPage(LOOPBACK_WEBRTC_ARGS);

  async function meet(url: string) {
    const tab = await openTab();
    await tab.enter(url, { transport: 'webrtc' });
    return { tab, friend: join(url) };
  }

  test('trades poses on an unordered channel without retransmits or ICE servers', async () => {
    const { url, http } = await startRelay({ webrtc: true });
    const { tab, friend } = await meet(url);
    await tab.uses('webrtc');
    await until(async () => (await scrape(http)).posewire_data_channels === 1);
    await tab.meets(friend);
    const settings =
      '[rtc.channels[0].ordered, rtc.channels[0].maxRetransmits, rtc.peers[0].getConfiguration().iceServers]';
    expect(await tab.read(settings)).toEqual([false, 0, []]);
  });

  test('falls back when the channel goes silent or is closed, and returns to it both times', async () => {
    const { url } = await startRelay({ webrtc: true });
    const { tab, friend } = await meet(url);
    for (const [fault, repair] of [
      ['rtc.silenced = true', 'rtc.silenced = false'],
      ['rtc.peers[0].close()', ''],
    ] as const) {
      await tab.uses('webrtc');
      await tab.read(`${fault}; player.room.chat(${JSON.stringify(fault)})`);
      await tab.uses('websocket');
      await tab.meets(friend);
      await until(() => friend.chat.includes(fault));
      await tab.read(repair);
    }
    await tab.uses('webrtc');
    await tab.meets(friend);
    expect([await tab.read('rtc.peers.length'), await tab.read('player.disconnections'), friend.left]).toEqual([
      2,
      [],
      [],
    ]);
  });

  test("plays over the WebSocket when the relay's UDP port is taken, and the relay logs why", async () => {
    const other = createSocket('udp4').bind(0, '127.0.0.1');
    onTestFinished(() => void other.close());
    await once(other, 'listening');
    const relay = await spawnRelay(['--webrtc-port', String(other.address().port)]);
    const { tab, friend } = await meet(relay.url);
    expect(await relay.line(/webrtc-failed/)).toContain('gather');
    expect(await until(() => tab.read('rtc.fallbacks[0]'))).toBe('the relay could not answer the offer');
    await tab.meets(friend);
  });

  test.each([
    ['the relay offers none', undefined, /does not offer WebRTC/],
    ['its UDP port cannot be reached', { publicAddress: '127.0.0.2' }, /did not open|no working path/],
  ])('plays over the WebSocket, and is told why, when %s', async (_, webrtc, reason) => {
    const { tab, friend } = await meet((await startRelay({ webrtc })).url);
    await tab.meets(friend);
    expect(await until(() => tab.read('rtc.fallbacks[0]'))).toMatch(reason);
    await tab.meets(friend);
    expect(await tab.read('player.room.transport')).toBe('websocket');
  });

  test('shares one UDP port with another, on a relay that still stops cleanly', async () => {
    const relay = await spawnRelay(['--webrtc-port', '18787']);
    for (const { tab, friend } of [await meet(relay.url), await meet(relay.url)]) {
      await tab.uses('webrtc');
      await tab.meets(friend);
      expect(await tab.read('rtc.peers[0].remoteDescription.sdp')).toContain('127.0.0.1 18787 typ host');
    }
    expect(await relay.stop('SIGTERM')).toBe(0);
  });
});
