import { act, create } from '@react-three/test-renderer';
import { adaptHumanoid } from 'posewire/humanoid';
import { PoseSyncProvider, RemoteAvatars, usePublish } from 'posewire/react';
import { StrictMode } from 'react';
import { expect, onTestFinished, test } from 'vitest';
import { createGame, FRAME_MS, gapBetween } from '../support/three-game.js';
import { named } from '../support/three-models.js';
import { createHumanoid, lively, pointingGap } from './figures.js';

Object.assign(globalThis, { IS_REACT_ACT_ENVIRONMENT: true });

function Player({ object }) {
  usePublish(object);
  return <primitive object={object} />;
}

test('a React screen and a plain one show each other on models of their own', async () => {
  const kinds = [{}, { names: 'unreal4', pose: 'A', unit: 0.01 }, { size: 0.6 }, { names: 'vroid', axes: 'random' }];
  const figures = kinds.map((traits) => createHumanoid({ ...traits, shapes: { Face: ['smile'] } }));
  const [mine, mineThere, theirs, theirsHere] = figures;
  const game = createGame();
  const outbox: Uint8Array[] = [];
  const other = game.join(() => adaptHumanoid(mineThere.model), { send: (bytes) => outbox.push(bytes) });
  other.publish(adaptHumanoid(theirs.model));
  let receive;
  const screen = await create(
    <StrictMode>
      <PoseSyncProvider
        clock={() => game.nowMs}
        send={(bytes) => other.link.send(bytes, game.nowMs)}
        subscribe={(listener) => ((receive = listener), () => {})}
      >
        <Player object={adaptHumanoid(mine.model)} />
        <RemoteAvatars>{() => <primitive object={adaptHumanoid(theirsHere.model)} />}</RemoteAvatars>
      </PoseSyncProvider>
    </StrictMode>,
  );
  onTestFinished(() => screen.unmount());
  mine.strike(lively(1));
  theirs.strike(lively(2));
  theirs.model.position.set(1, 0, -3);
  named<any>(theirs.model, 'Face').morphTargetInfluences[0] = 0.5;
  for (let frame = 0; frame < 50; frame++) {
    game.run(FRAME_MS);
    await act(async () => {
      for (const bytes of outbox.splice(0)) receive(bytes);
      await screen.advanceFrames(1, FRAME_MS / 1000);
    });
  }
  expect(Math.max(pointingGap(mine, mineThere), pointingGap(theirs, theirsHere))).toBeLessThan(3);
  expect(gapBetween(theirs.model, theirsHere.model)).toBeLessThan(0.001);
  expect([named<any>(theirsHere.model, 'Face').morphTargetInfluences, other.errors]).toEqual([[0.5], []]);
});
