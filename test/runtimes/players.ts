import { Scene } from 'three';
import { expect, onTestFinished, vi } from 'vitest';
import { WebSocket } from 'ws';
import { runSample } from '../support/doc-sample.js';
import { gapBetween } from '../support/three-game.js';
import { createFigure, dance } from '../support/three-models.js';

export const eventually = (check: () => unknown) => vi.waitFor(check, { timeout: 60_000, interval: 20 });

/** Runs a recipe's page for the length of a test. `link` names its variable that holds the connection. */
export async function play(sample: string, link: string, more = {}) {
  const [scene, player] = [new Scene(), createFigure()];
  const spawn = () => scene.add(createFigure()).children.at(-1);
  const renderer = { setAnimationLoop() {} };
  const given = { scene, player, spawn, renderer, model: createFigure(), camera: {}, WebSocket, ...more };
  const { sync, connection } = await runSample(sample, given, `sync, connection: ${link}`);
  const errors: unknown[] = [];
  sync.on('error', (error: unknown) => errors.push(error));
  const timer = setInterval(sync.update, 16);
  const leave = () => (clearInterval(timer), sync.dispose(), connection.close());
  onTestFinished(() => (leave(), expect(errors).toEqual([])));
  return { scene, player, sync, connection, leave };
}

type Player = Awaited<ReturnType<typeof play>>;
const nodesOf = (root) => root.getObjectsByProperty('isBone', true);

/** Two players strike new poses, and each must come to see the other's within the bound. */
export async function expectMirrored(ann: Player, ben: Player) {
  for (const { player } of [ann, ben]) dance(player, (player.position.x += player === ann.player ? 1 : 2.5));
  const mirrors = ({ scene }: Player, { player }: Player) => {
    expect(scene.children).toHaveLength(1);
    const gaps = nodesOf(player).map((bone, at) => gapBetween(bone, nodesOf(scene)[at]));
    expect(gaps.length).toBeGreaterThan(2);
    expect(Math.max(...gaps)).toBeLessThan(0.0011);
  };
  await eventually(() => (mirrors(ann, ben), mirrors(ben, ann)));
}

/** Chat and an asset pass from one player of a hosted room to the other. */
export async function expectHosted({ connection: sender }: Player, { connection: receiver }: Player) {
  const lines: string[] = [];
  receiver.on('chat', (_, text) => lines.push(text));
  sender.chat('hello');
  await eventually(() => expect(lines).toContain('hello'));
  const picture = Uint8Array.from({ length: 50_000 }, (_, at) => at ** 2 % 251);
  const { hash, ready } = sender.share(picture);
  await ready;
  expect(Buffer.from(await receiver.fetch(hash)).equals(picture)).toBe(true);
}
