import { type RootState, useThree } from '@react-three/fiber';
import { act, create } from '@react-three/test-renderer';
import type { Prop } from 'posewire';
import { PoseSyncProvider, RemoteAvatars, usePoseSync, useProp, usePublish } from 'posewire/react';
import { type ReactNode, Suspense, use, useMemo, useRef } from 'react';
import { AnimationMixer, Group, Object3D, PerspectiveCamera } from 'three';
import { CSS2DObject } from 'three/addons/renderers/CSS2DRenderer.js';
import { expect, onTestFinished, test, vi } from 'vitest';
import { createGame, FRAME_MS } from '../support/three-game.js';
import { createFigure, hang } from '../support/three-models.js';
import { swing } from '../three/mixer-scene.js';

// With no page, React Three Fiber uses passive effects in place of layout effects, which Suspense treats differently.
vi.hoisted(() => Object.assign(globalThis, { window: { navigator: { product: 'ReactNative' } } }));
Object.assign(globalThis, { IS_REACT_ACT_ENVIRONMENT: true, requestAnimationFrame() {} });

/** A canvas that draws as its `frameloop` says, on a virtual clock, and a plain player at the other end of its socket. */
async function mount(children: ReactNode, { frameloop = 'always', ...props }: any = {}) {
  const game = createGame();
  const outbox: Uint8Array[] = [];
  const other = game.join(() => new Group(), { send: (bytes) => outbox.push(bytes) });
  const canvas = {
    frames: 0,
    isDirty: true,
    receive: undefined as any,
    state: {} as RootState,
    sync: undefined as any,
  };
  function Probe() {
    [canvas.state, canvas.sync] = [useThree(), usePoseSync()];
    return null;
  }
  const subscribe = (receive: any) => ((canvas.receive = receive), () => {});
  const tree = (inner: ReactNode) => (
    <PoseSyncProvider
      clock={() => game.nowMs}
      send={(bytes) => other.link.send(bytes, game.nowMs)}
      subscribe={subscribe}
      {...props}
    >
      <Probe />
      {inner}
    </PoseSyncProvider>
  );
  const screen = await create(tree(children));
  onTestFinished(() => screen.unmount());
  await act(async () => canvas.state.set({ frameloop, invalidate: () => void (canvas.isDirty = true) }));
  async function run(frames = 60, each?: () => unknown) {
    for (; frames > 0; frames--) {
      each?.();
      game.run(FRAME_MS);
      await act(async () => {
        for (const bytes of outbox.splice(0)) canvas.receive(bytes);
        if (frameloop === 'demand' && !canvas.isDirty) return;
        canvas.isDirty = false;
        canvas.frames++;
        await screen.advanceFrames(1, FRAME_MS / 1000);
      });
    }
  }
  return {
    game,
    other,
    canvas,
    run,
    update: (inner: ReactNode, changes = {}) => (Object.assign(props, changes), screen.update(tree(inner))),
    scene: screen.scene.instance as Object3D,
  };
}

function Figure({ tag }: { tag?: Object3D }) {
  return <primitive object={useMemo(() => (tag ? createFigure().add(tag) : createFigure()), [tag])} />;
}

function Hat({ loading }: { loading: Promise<unknown> | undefined }) {
  if (loading) use(loading);
  return <group name="Hat" />;
}

function later() {
  let resolve!: (value: unknown) => void;
  const loading = new Promise((settle) => (resolve = settle));
  return { loading, resolve: () => act(async () => resolve(0)) };
}

const Crowd = () => <RemoteAvatars>{() => <Figure />}</RemoteAvatars>;

test.each([
  ['around the player', true],
  ['around the player', false],
  ['inside the player', true],
])('a fallback %s leaves them as they were for others (visible: %s)', async (where, visible) => {
  function Player({ loading }: { loading?: Promise<unknown> }) {
    const ref = useRef<Group>(null);
    usePublish(ref);
    const body = (
      <group name="Body" visible={visible}>
        <Hat loading={loading} />
      </group>
    );
    return (
      <group ref={ref} visible={visible}>
        {where === 'inside the player' ? <Suspense fallback={null}>{body}</Suspense> : body}
      </group>
    );
  }
  const player = (loading?: Promise<unknown>) => (
    <Suspense fallback={null}>
      <Player loading={loading} />
    </Suspense>
  );
  const { other, run, update, scene } = await mount(player());
  await run();
  const body = hang(other.shown, other.shown.clone(), 'Body');
  await run(2);
  const { loading, resolve } = later();
  await update(player(loading));
  expect(scene.children[0]!.visible && scene.getObjectByName('Body')!.visible).toBe(false);
  const check = () => expect([other.shown.visible, body.visible]).toEqual([visible, visible]);
  await run(30, check);
  await resolve();
  await run(30, check);
});

test("an avatar stays on this screen while its new meta's hat loads", async () => {
  const { loading, resolve } = later();
  const { other, run, scene } = await mount(
    <RemoteAvatars>
      {({ meta }) => (
        <>
          <Figure />
          {meta.hat && <Hat loading={loading} />}
        </>
      )}
    </RemoteAvatars>,
  );
  const source = createFigure();
  const me = other.publish(source);
  await run();
  me.setMeta({ hat: true });
  source.position.x = 1;
  await run(40, () => expect(scene.children[0]!.visible).toBe(true));
  expect([scene.children[0]!.position.x, scene.getObjectByName('Hat')]).toEqual([expect.closeTo(1, 2), undefined]);
  await resolve();
  expect(scene.getObjectByName('Hat')).toBeDefined();
});

test('on demand, frames are drawn while avatars move, emit or leave, and none while they rest', async () => {
  const { other, canvas, run, scene } = await mount(<Crowd />, { frameloop: 'demand' });
  const source = createFigure();
  const me = other.publish(source);
  await run(120);
  const framesIn = async (frames: number, each?: () => unknown) => {
    const before = canvas.frames;
    await run(frames, each);
    return canvas.frames - before;
  };
  expect(await framesIn(150)).toBe(0);
  expect(await framesIn(60, () => (source.position.x += 0.02))).toBeGreaterThan(57);
  await run();
  expect(scene.children[0]!.position.x).toBeCloseTo(1.2, 2);
  expect(await framesIn(70)).toBe(0);
  const heard = vi.fn();
  canvas.sync.on('event', heard);
  me.emit('wave');
  await run();
  expect(heard).toHaveBeenCalledOnce();
  me.unpublish();
  await run(5);
  expect(scene.children).toEqual([]);
});

test('on demand, frames are drawn while a prop moves, and a resting one is taken over from a player who leaves', async () => {
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
  onTestFinished(() => void vi.useRealTimers());
  const crate = new Object3D();
  let seen: Partial<Prop> = {};
  function Crate() {
    const { mine, locked, meta } = useProp('crate', crate) ?? {};
    seen = { mine, locked, meta };
    return <primitive object={crate} />;
  }
  const { other, canvas, run, update } = await mount(null, { frameloop: 'demand', delayMs: 800 });
  const theirs = other.sync.prop('crate', new Object3D());
  const tick = () => void act(() => void vi.advanceTimersByTime(FRAME_MS));
  await run(60, tick);
  await update(<Crate />);
  await run(120, tick);
  await run(60, () => (tick(), (theirs.object.position.x += 0.02)));
  await run(90, tick);
  expect([seen.mine, crate.position.x.toFixed(2)]).toEqual([false, '1.20']);
  const { frames } = canvas;
  await run(90, tick);
  expect(canvas.frames).toBe(frames);
  theirs.lock();
  await run(120, tick);
  expect(seen.locked).toBe(true);
  theirs.setMeta({ paint: 'blue' });
  await run(120, tick);
  expect(seen.meta).toEqual({ paint: 'blue' });
  theirs.forget();
  await run(120, tick);
  expect([seen.mine, crate.position.x.toFixed(2)]).toEqual([true, '1.20']);
});

test('on demand, frames are drawn while an idler plays its clip, and none once its mixer stops', async () => {
  const { other, canvas, run } = await mount(<Crowd />, { frameloop: 'demand' });
  const source = createFigure();
  const mixer = new AnimationMixer(source);
  mixer.clipAction(swing(1, 1.1)).play();
  other.publish(source, { mixer });
  const framesIn = async (frames: number, each?: () => unknown) => {
    const before = canvas.frames;
    await run(frames, each);
    return canvas.frames - before;
  };
  const play = () => mixer.update(FRAME_MS / 1000);
  await run(150, play);
  const { sentBytes } = other;
  expect(await framesIn(180, play)).toBe(180);
  expect(other.sentBytes - sentBytes).toBeLessThan(100);
  await run(90);
  expect(await framesIn(120)).toBe(0);
});

test('usePublish takes up a mixer that comes with a later render', async () => {
  const mine = createFigure();
  const mixer = new AnimationMixer(mine);
  mixer.clipAction(swing(1, 1.1)).play();
  function Player(options: { mixer?: AnimationMixer }) {
    usePublish(mine, options);
    return <primitive object={mine} />;
  }
  const { canvas, run, update } = await mount(<Player />);
  const bytesIn = async (frames: number) => {
    const before = canvas.sync.room.stats.channels.poses.sent;
    await run(frames, () => mixer.update(FRAME_MS / 1000));
    return canvas.sync.room.stats.channels.poses.sent - before;
  };
  const without = await bytesIn(90);
  await update(<Player mixer={mixer} />);
  await bytesIn(120);
  expect(await bytesIn(90)).toBeLessThan(without / 20);
});

test('on demand, what this player does between frames is sent', async () => {
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
  onTestFinished(() => void vi.useRealTimers());
  const mine = createFigure();
  let me: any;
  function Player() {
    me = usePublish(mine);
    return <primitive object={mine} />;
  }
  const { other, canvas, run } = await mount(<Player />, { frameloop: 'demand' });
  const tick = () => vi.advanceTimersByTime(FRAME_MS);
  await run(120, tick);
  const { frames } = canvas;
  me.setMeta({ away: true });
  await run(20, tick);
  expect([other.avatar.meta, canvas.frames]).toEqual([{ away: true }, frames]);
  mine.position.x = 2;
  await run(20, tick);
  expect(other.shown.position.x).toBeCloseTo(2, 2);
});

test("avatars are culled by the canvas's camera, its next one, and any other that draws the scene", async () => {
  const { other, canvas, run, scene } = await mount(<Crowd />);
  other.publish(hang(undefined, createFigure(), 'Figure', 0, 0, 50));
  const isCulled = async (each?: () => unknown) => (await run(30, each), [...canvas.sync.avatars.values()][0].culled);
  expect(await isCulled()).toBe(true);
  const behind = hang(undefined, new PerspectiveCamera(), '', 0, 0, 60);
  expect(await isCulled(() => (scene as any).onBeforeRender(null, scene, behind))).toBe(false);
  expect(await isCulled()).toBe(true);
  await act(async () => canvas.state.set({ camera: behind }));
  expect(await isCulled()).toBe(false);
});

test('a camera that drew while the game chose the cameras is not kept', async () => {
  const { canvas, run, update, scene } = await mount(<Crowd />, { camera: new PerspectiveCamera() });
  const passing = new PerspectiveCamera();
  (scene as any).onBeforeRender(null, scene, passing);
  await run(1);
  await update(<Crowd />, { camera: undefined });
  const setCamera = vi.spyOn(canvas.sync, 'setCamera');
  await run(1);
  expect(setCamera.mock.calls).toEqual([[[canvas.state.camera]]]);
});

test('with camera={null} none is culled, and a name tag inside a model leaves the page with it', async () => {
  const tag = new CSS2DObject({ style: {}, setAttribute() {}, remove: vi.fn() } as any);
  const { other, canvas, run } = await mount(<RemoteAvatars>{() => <Figure tag={tag} />}</RemoteAvatars>, {
    camera: null,
  });
  const me = other.publish(hang(undefined, createFigure(), 'Figure', 0, 0, 50));
  await run();
  expect([...canvas.sync.avatars.values()][0].culled).toBe(false);
  expect(tag.element.remove).not.toHaveBeenCalled();
  me.unpublish();
  await run(5);
  expect(tag.element.remove).toHaveBeenCalled();
});
