import { useFrame } from '@react-three/fiber';
import { act, create } from '@react-three/test-renderer';
import type { Prop } from 'posewire';
import { PoseSyncProvider, RemoteAvatars, usePoseSync, useProp, usePublish } from 'posewire/react';
import { Fragment, type ReactNode, type RefObject, StrictMode, Suspense, use, useMemo, useRef } from 'react';
import { type Group, Object3D, type SkinnedMesh } from 'three';
import { clone } from 'three/addons/utils/SkeletonUtils.js';
import { expect, onTestFinished, test, vi } from 'vitest';
import { worstVertexError } from '../../bench/plugin/vertex-error.js';
import { createGame, FRAME_MS } from '../support/three-game.js';
import { createFigure, dance, named } from '../support/three-models.js';

// With no page, React Three Fiber uses passive effects in place of layout effects, which Suspense treats differently.
vi.hoisted(() => Object.assign(globalThis, { window: { navigator: { product: 'ReactNative' } } }));
Object.assign(globalThis, { IS_REACT_ACT_ENVIRONMENT: true });

const figure = createFigure();

function Model({ loading }: { loading: Promise<Object3D> }) {
  const model = use(loading);
  return <primitive object={useMemo(() => clone(model), [model])} />;
}

function later() {
  let resolve!: (model: Object3D) => void;
  let reject!: (error: Error) => void;
  const loading = new Promise<Object3D>((...settlers) => ([resolve, reject] = settlers));
  return {
    loading,
    resolve: () => act(async () => resolve(figure)),
    reject: () => act(async () => reject(new Error('404'))),
  };
}

/** A React screen under StrictMode and Suspense, and a plain player at the other end of its socket. */
async function mount(children: ReactNode, Mode = StrictMode) {
  const game = createGame();
  const listeners = new Set<(data: unknown) => void>();
  const outbox: Uint8Array[] = [];
  const other = game.join(figure, { send: (bytes) => outbox.push(bytes) });
  const tree = (inner: ReactNode) => (
    <Mode>
      <Suspense fallback={null}>
        <PoseSyncProvider
          clock={() => game.nowMs}
          send={(bytes) => other.link.send(bytes, game.nowMs)}
          subscribe={(receive) => (listeners.add(receive), () => listeners.delete(receive))}
        >
          {inner}
        </PoseSyncProvider>
      </Suspense>
    </Mode>
  );
  const screen = await create(tree(children));
  onTestFinished(() => screen.unmount());
  async function run(frames = 40) {
    for (; frames > 0; frames--) {
      game.run(FRAME_MS);
      await act(async () => {
        for (const bytes of outbox.splice(0)) for (const receive of listeners) receive(bytes);
        await screen.advanceFrames(1, FRAME_MS / 1000);
      });
    }
  }
  const update = (inner: ReactNode) => screen.update(tree(inner));
  return { other, run, update, screen, listeners, scene: screen.scene.instance as Object3D };
}

function Player({ name, loading }: { name: string; loading?: Promise<Object3D> }) {
  if (loading) use(loading);
  const ref = useRef<Group>(null);
  usePublish(ref, { meta: { name } });
  return <group ref={ref} position-x={2} />;
}

test('StrictMode publishes once, meta follows its prop, and unmounting leaves nothing', async () => {
  const { other, run, update, screen, listeners } = await mount(<Player name="Ada" />);
  const joined = vi.fn();
  other.sync.on('join', joined);
  await run();
  await update(<Player name="Bo" />);
  await run();
  expect([joined.mock.calls.length, other.avatar.meta, listeners.size]).toEqual([1, { name: 'Bo' }, 1]);
  expect(other.shown.position.x).toBeCloseTo(2, 2);
  await screen.unmount();
  await run(5);
  expect([other.sync.avatars.size, listeners.size]).toEqual([0, 0]);
});

test('a ref that a child fills once it has loaded is published, with no render of its owner', async () => {
  const load = later();
  function Body({ bodyRef }: { bodyRef: RefObject<Group | null> }) {
    use(load.loading);
    return <group ref={bodyRef} position-x={3} />;
  }
  function Owner() {
    const ref = useRef<Group>(null);
    usePublish(ref);
    return (
      <Suspense fallback={null}>
        <Body bodyRef={ref} />
      </Suspense>
    );
  }
  const { other, run } = await mount(<Owner />);
  await run(10);
  expect(other.sync.avatars.size).toBe(0);
  await load.resolve();
  await run();
  expect(other.shown.position.x).toBeCloseTo(3, 2);
});

// StrictMode runs effects again when Suspense reveals, so there the player leaves and joins.
test.each([false, true])(
  'a provider that suspends again keeps its player in the room (strict: %s)',
  async (isStrict) => {
    const { other, run, update } = await mount(<Player name="Ada" />, isStrict ? StrictMode : Fragment);
    await run();
    const { id } = other.avatar;
    const load = later();
    await update(<Player name="Ada" loading={load.loading} />);
    await run();
    expect(other.avatar.id).toBe(id);
    await load.resolve();
    await run();
    expect([other.sync.avatars.size, other.shown.visible, other.avatar.id === id]).toEqual([1, true, !isStrict]);
  },
);

test.each([Fragment, StrictMode])(
  'a player who mounts late or suspends is captured after their useFrame',
  async (Mode) => {
    const sent: number[][] = [];
    let frame = 0;
    function Walker({ loading }: { loading: Promise<Object3D> }) {
      use(loading);
      const ref = useRef<Group>(null);
      const sync = usePoseSync();
      useFrame(() => (ref.current!.position.x = frame));
      usePublish(ref);
      useMemo(() => sync?.room.on('pose', ({ pose }) => sent.push([Math.round(pose[0]!), frame])), [sync]);
      return <group ref={ref} />;
    }
    const { run, update } = await mount(null, Mode);
    for (const load of [later(), later()]) {
      await update(
        <Suspense fallback={null}>
          <Walker loading={load.loading} />
        </Suspense>,
      );
      await run(2);
      await load.resolve();
      sent.length = 0;
      for (frame = 1; frame <= 10; frame++) await run(1);
      expect(sent.length).toBeGreaterThan(3);
      expect(sent.map(([x, actual]) => x! - actual!)).toEqual(sent.map(() => 0));
    }
  },
);

test('slow, failing and swapped models affect only their own avatar, are never unposed, and leak nothing', async () => {
  vi.spyOn(console, 'error').mockImplementation(() => {});
  vi.stubGlobal('reportError', () => {});
  onTestFinished(() => void (vi.restoreAllMocks(), vi.unstubAllGlobals()));
  const loads = { slow: later(), broken: later(), next: later() };
  const onError = vi.fn();
  const { other, run, scene } = await mount(
    <RemoteAvatars onError={onError}>
      {({ meta }) => <Model key={String(meta.model)} loading={loads[meta.model as 'slow'].loading} />}
    </RemoteAvatars>,
  );
  const source = clone(figure);
  dance(source, 3);
  const me = other.publish(source, { meta: { model: 'slow' } });
  other.publish(clone(figure), { meta: { model: 'broken' } });
  await run();
  expect(scene.children).toEqual([]);

  const skeletons: SkinnedMesh['skeleton'][] = [];
  function expectShown() {
    expect(scene.children.map(({ visible }) => visible)).toEqual([true]);
    expect(worstVertexError(source, scene.children[0]!)).toBeLessThanOrEqual(0.001);
    skeletons.push(named<SkinnedMesh>(scene, 'Body').skeleton.computeBoneTexture());
  }
  await loads.broken.reject();
  await loads.slow.resolve();
  expectShown();
  expect(onError.mock.calls[0]).toMatchObject([{ message: '404' }, { meta: { model: 'broken' } }]);

  me.setMeta({ model: 'next' });
  await run();
  await loads.next.resolve();
  expectShown();
  me.unpublish();
  await run();
  expect(scene.children).toEqual([]);
  expect(skeletons.map(({ boneTexture }) => boneTexture)).toEqual([null, null]);
});

test('the hooks say so when there is no provider', async () => {
  vi.spyOn(console, 'error').mockImplementation(() => {});
  onTestFinished(() => void vi.restoreAllMocks());
  await expect(create(<Player name="Ada" />)).rejects.toThrow(/usePublish must be used inside <PoseSyncProvider>/);
});

/** Notes what each render saw of its prop. */
function createCrate() {
  const seen = { prop: undefined as Prop | undefined, text: '', renders: 0 };
  function Crate({ id = 'crate' }: { id?: string }) {
    const ref = useRef<Group>(null);
    const prop = useProp(id, ref, { meta: { paint: 'red' } });
    const text = prop ? `${prop.mine ? 'mine' : 'theirs'} ${prop.meta.paint}${prop.locked ? ' locked' : ''}` : 'none';
    Object.assign(seen, { prop, text, renders: seen.renders + 1 });
    return <group key={id} ref={ref} position-x={2} />;
  }
  return { seen, Crate };
}

test('useProp renders again for a new owner, lock or meta, and unmounting leaves the prop to the others', async () => {
  const { seen, Crate } = createCrate();
  const { other, run, update } = await mount(null);
  // Into a running session, so that StrictMode's second run of the effects meets a real prop.
  await update(<Crate />);
  await run();
  const theirs = other.sync.prop('crate', new Object3D());
  other.scene.add(theirs.object);
  await run();
  expect([seen.text, theirs.mine, theirs.object.position.x.toFixed(2)]).toEqual(['mine red', false, '2.00']);

  void theirs.claim();
  await run();
  expect(seen.text).toBe('theirs red');
  theirs.setMeta({ paint: 'blue' });
  await run();
  expect(seen.text).toBe('theirs blue');
  theirs.lock();
  await run();
  expect(seen.text).toBe('theirs blue locked');
  const { renders } = seen;
  theirs.object.position.x = 5;
  await run();
  expect([seen.renders, seen.prop!.object.position.x.toFixed(2)]).toEqual([renders, '5.00']);

  theirs.unlock();
  await run();
  await act(async () => void seen.prop!.claim());
  expect(seen.text).toBe('mine blue');
  await run();
  expect(theirs.mine).toBe(false);
  await update(null);
  await run(80);
  expect([theirs.mine, other.sync.props.size, other.errors]).toEqual([true, 1, []]);
});

test.each(['here', 'there'])('a prop that is removed %s stays removed, and a new id names another', async (where) => {
  const { seen, Crate } = createCrate();
  const { other, run, update } = await mount(<Crate />);
  await run();
  const theirs = other.sync.prop('crate', new Object3D());
  await run();
  await act(async () => void (where === 'here' ? seen.prop! : theirs).remove());
  await run();
  await update(<Crate />);
  await run();
  expect([seen.text, other.sync.props.size]).toEqual(['none', 0]);

  const announced = vi.fn();
  other.sync.on('prop', announced);
  await update(<Crate id="box" />);
  await run(60);
  expect([seen.text, announced.mock.calls]).toEqual(['mine red', [['box', { paint: 'red' }]]]);
});
