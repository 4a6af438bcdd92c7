import { PeerServer } from 'peer';
import { expect, onTestFinished, test } from 'vitest';
import { launchChromium } from '../support/browser.js';
import { describeOnLoopback, LOOPBACK_WEBRTC_ARGS } from '../support/loopback-only.js';
import { eventually } from './players.js';
import { recipe, useProject } from './project.js';

/** The rest of the game. A player stands at `x`, and can say where the others do. */
const GAME = `
  import { Bone, Group, Scene } from 'three';
  const [scene, player] = [new Scene(), new Group().add(new Bone())];
  const spawn = () => scene.add(player.clone()).children.at(-1);
  setInterval(() => sync.update(), 16);
  window.game = {
    moveTo: (x) => (player.position.x = x),
    others: () => scene.children.map(({ position }) => Math.round(position.x * 100) / 100).sort(),
    hangUp: () => peer.destroy(),
  };`;

/** Runs in the page. PeerJS probes for WebRTC with its own list of STUN servers, whatever it is given. */
function withoutIceServers() {
  window.RTCPeerConnection = class extends RTCPeerConnection {
    constructor(config) {
      super({ ...config, iceServers: [] });
    }
  };
}

describeOnLoopback('the PeerJS recipe', import.meta.url, () => {
  const { bundle } = useProject();

  test('shows each of three players the others, and drops one who hangs up', async () => {
    const server = await new Promise<any>((listening) =>
      PeerServer({ host: '127.0.0.1', port: 0, allow_discovery: true }, listening),
    );
    onTestFinished(() => void server.close());
    const { port } = server.address();
    const content = await bundle(GAME + recipe('A peer-to-peer mesh')[0]!.replace('port: 9000', `port: ${port}`));
    const browser = await launchChromium(LOOPBACK_WEBRTC_ARGS);
    onTestFinished(() => browser.close());

    const faults: string[] = [];
    async function join(x: number) {
      // Without it Chromium offers only the address of the default route, and here there is none.
      const page = await browser.newPage({ permissions: ['microphone', 'camera'] });
      page.on('pageerror', ({ message }) => faults.push(message));
      page.on('console', (message) => message.type() === 'warning' && faults.push(message.text()));
      await page.addInitScript(withoutIceServers);
      await page.goto(`http://127.0.0.1:${port}/`);
      await page.addScriptTag({ content, type: 'module' });
      await page.waitForFunction(`window.game?.moveTo(${x})`);
      return page;
    }
    const expectSeen = (pages, seen: number[][]) =>
      eventually(async () =>
        expect(await Promise.all(pages.map((page) => page.evaluate('game.others()')))).toEqual(seen),
      );

    const [ann, ben] = await Promise.all([join(1), join(2)]);
    await expectSeen([ann, ben], [[2], [1]]);
    const cy = await join(3);
    await ann.evaluate('game.moveTo(4)');
    await expectSeen(
      [ann, ben, cy],
      [
        [2, 3],
        [3, 4],
        [2, 4],
      ],
    );
    await ann.evaluate('game.hangUp()');
    await expectSeen([ben, cy], [[3], [2]]);
    expect(faults).toEqual([]);
  });
});
