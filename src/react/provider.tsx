import { type RootState, useFrame, useThree } from '@react-three/fiber';
import { type ReactNode, useEffect, useLayoutEffect, useReducer, useRef, useState, version } from 'react';
import type { Object3D } from 'three';
import { type Avatar, createPoseSync, type PoseSync, type PoseSyncOptions } from '../three/index.js';
import { FrameDemand } from './frame-demand.js';
import { type Session, SessionContext } from './session.js';
import { useDrawingCameras } from './use-drawing-cameras.js';

/** The options of `createPoseSync`, less `spawn` and `despawn`, which `<RemoteAvatars>` takes the place of. */
export interface PoseSyncProviderProps extends Omit<PoseSyncOptions, 'spawn' | 'despawn'> {
  /** By default, the canvas's camera and any other that draws its scene. With null, no avatar is culled. */
  readonly camera?: PoseSyncOptions['camera'];
  /** Connects the socket's messages to `receive`, and returns the function that disconnects them. */
  readonly subscribe?: (receive: PoseSync['receive']) => () => void;
  /** The components that use it, such as `<RemoteAvatars>` and those that call `usePublish`. */
  readonly children?: ReactNode;
}

/**
 * Owns a `PoseSync` and updates it every frame. Put it inside `<Canvas>`. Functions may be written inline. A new
 * `room`, `delivery`, `rate`, `codec` or `maxError` starts it afresh.
 */
export function PoseSyncProvider(props: PoseSyncProviderProps): ReactNode {
  if (parseInt(version) < 18) throw new Error(`posewire/react needs React 18 or later, and this is ${version}`);
  const { room, delivery, rate, codec, maxError, delayMs, subscribe, children } = props;
  const latest = useRef(props);
  useLayoutEffect(() => void (latest.current = props));
  const [session, setSession] = useState<Session>();
  const [turn, updateLast] = useReducer((count: number) => count + 1, 0);

  // Not a layout effect: Suspense undoes those while it shows a fallback, and the player would leave the room.
  useEffect(() => {
    const groups = new Map<Avatar, Object3D>();
    const sync = createPoseSync({
      ...latest.current,
      camera: undefined,
      send: room ? undefined : latest.current.send && ((bytes) => latest.current.send?.(bytes)),
      canSend: () => latest.current.canSend?.() ?? true,
      spawn: (avatar) => groups.get(avatar),
      // React removes the group, a moment later.
      despawn: (_, group) => void (group.visible = false),
    });
    const opened = { sync, groups, updateLast, isClosed: false };
    setSession(opened);
    return () => {
      opened.isClosed = true;
      sync.dispose();
    };
  }, [room, delivery, rate, codec, maxError]);

  const demand = useRef<FrameDemand>(undefined);
  const isOnDemand = useThree(({ frameloop }) => frameloop === 'demand');
  const invalidate = useThree((state) => state.invalidate);
  useEffect(() => {
    if (!session || !isOnDemand) return undefined;
    const { clock = () => performance.now() } = latest.current;
    demand.current = new FrameDemand(session.sync, clock, invalidate, () => latest.current.delayMs);
    return () => (demand.current = void demand.current?.dispose());
  }, [session, isOnDemand, invalidate]);

  useEffect(
    () =>
      session &&
      subscribe?.((data, from) => {
        session.sync.receive(data, from);
        demand.current?.serve();
      }),
    [session, subscribe],
  );
  useEffect(() => session?.sync.setDelay(delayMs), [session, delayMs]);

  const drawingCameras = useDrawingCameras();
  const update = (state: RootState): void => {
    // This also empties the list of cameras that have drawn, so it runs even when the game has chosen its own.
    const drawing = drawingCameras(state.camera);
    const { camera = drawing } = latest.current;
    session!.sync.setCamera(camera);
    (demand.current ?? session!.sync).update();
  };

  return (
    <SessionContext.Provider value={session}>
      {children}
      {session && <Updater key={turn} update={update} />}
    </SessionContext.Provider>
  );
}

/** Frame callbacks run in the order that they mounted, and a later priority would switch off automatic rendering. */
function Updater({ update }: { readonly update: (state: RootState) => void }): null {
  useFrame(update);
  return null;
}
