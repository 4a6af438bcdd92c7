// Two React screens show each other's player, one of them behind Suspense. Prints what they ended up with.
import { createElement as h, lazy, StrictMode, useMemo, version } from 'react';
import renderer from '@react-three/test-renderer';
import { PoseSyncProvider, RemoteAvatars, usePublish } from 'posewire/react';
import { Bone, Group } from 'three';

globalThis.IS_REACT_ACT_ENVIRONMENT = true;
const createBody = (name) => Object.assign(new Group(), { name }).add(Object.assign(new Bone(), { name: 'arm' }));
const Friend = () => h('primitive', { object: useMemo(() => createBody('friend'), []) });
const SlowFriend = lazy(async () => ({ default: Friend }));

function Player({ object }) {
  usePublish(object);
  return h('primitive', { object });
}

let nowMs = 0;
const players = [createBody('me'), createBody('me')];
const receivers = [];
const screens = [];
for (const [index, object] of players.entries()) {
  const options = {
    clock: () => nowMs,
    send: (bytes) => queueMicrotask(() => receivers[1 - index]?.(bytes)),
    subscribe: (receive) => ((receivers[index] = receive), () => (receivers[index] = undefined)),
  };
  const others = h(RemoteAvatars, null, () => h(index ? SlowFriend : Friend));
  screens.push(await renderer.create(h(StrictMode, null, h(PoseSyncProvider, options, h(Player, { object }), others))));
}

async function run(playing) {
  for (let frame = 0; frame < 60; frame++, nowMs += 16) {
    for (const screen of playing) await renderer.act(() => screen.advanceFrames(1, 0.016));
  }
}
const armOn = (screen) => screen.scene.instance.getObjectByName('friend')?.children[0].rotation.z ?? null;

await run(screens);
players.forEach((player, index) => (player.children[0].rotation.z = 0.5 + index));
await run(screens);
const arms = screens.map(armOn);
await screens[1].unmount();
await run([screens[0]]);
console.log(JSON.stringify({ version, arms, afterLeaving: armOn(screens[0]) }));
process.exit();
