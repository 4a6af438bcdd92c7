import { Group } from 'three';
import { expect, test } from 'vitest';
import { importVersions } from './release.js';
import { Stage, STAGE_ENTRIES } from './stage.js';

const { released, today } = await importVersions('posewire', ...STAGE_ENTRIES);

/** Two players of today who share a ball, and a released one. Each publishes an avatar. */
function play(stage: Stage, open: (version: any) => any) {
  const players = [today, today, released].map((version) => {
    const sync = version.createPoseSync({ room: open(version), clock: () => stage.nowMs, spawn: () => new Group() });
    const errors: string[] = [];
    sync.on('error', ({ code }: any) => errors.push(code));
    sync.publish(new Group());
    stage.tasks.add(() => sync.update());
    return { sync, errors, ball: sync.prop?.('ball', new Group()) };
  });
  stage.run(2000);
  void players[1]!.ball.claim();
  stage.run(2000);
  expect(players.map(({ sync }) => sync.avatars.size)).toEqual([2, 2, 2]);
  return { errors: players.map(({ errors }) => errors), mine: players.slice(0, 2).map(({ ball }) => ball.mine) };
}

test('a released page skips props in a broadcast room', () => {
  const stage = new Stage();
  expect(play(stage, (version) => stage.broadcastRoom(version, {}, {}))).toEqual({
    errors: [[], [], []],
    mine: [false, true],
  });
});

test('a released page skips props on the new relay', () => {
  const stage = new Stage();
  const host = stage.host(today);
  expect(play(stage, (version) => stage.hostedRoom(version, host))).toEqual({
    errors: [[], [], []],
    mine: [false, true],
  });
});

test('props stay on each screen on a released relay, and say so', () => {
  const stage = new Stage();
  const host = stage.host(released);
  const errors = [['unsupported'], ['unsupported'], []];
  expect(play(stage, (version) => stage.hostedRoom(version, host))).toEqual({ errors, mine: [true, true] });
});
