import { it } from 'vitest';
import { describeOnLoopback, LOOPBACK_WEBRTC_ARGS } from '../support/loopback-only.js';
import { startLive, usePlayground } from '../support/room-page.js';
import { until } from '../support/waiting.js';

describeOnLoopback('the Room page over WebRTC', import.meta.url, () => {
  const createRoom = usePlayground(startLive, LOOPBACK_WEBRTC_ARGS);

  it('plays on a data channel with a friend who is on a WebSocket', async () => {
    const { enter, playerNamed } = createRoom();
    const [ada, bo] = await Promise.all([enter('Ada'), enter('Bo')]);
    await ada.choose('WebRTC');
    await ada.shows('#connection', 'WebRTC · 2 players');
    await until(() => playerNamed('Ada')?.connection!.ordered === false);

    for (const [mover, name, watcher] of [
      [ada, 'Ada', bo],
      [bo, 'Bo', ada],
    ] as const) {
      const start = await watcher.tagOf(name);
      await mover.hold(['KeyD'], async () => (await watcher.tagOf(name)).x > start.x + 60);
    }
    await ada.enter('#chat-text', 'over here');
    await bo.shows('#chat-log p', 'Ada over here');
  });
});
