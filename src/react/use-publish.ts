import { useFrame } from '@react-three/fiber';
import { type RefObject, useEffect, useLayoutEffect, useReducer, useRef, useState } from 'react';
import type { Object3D } from 'three';
import { type LocalAvatar, type PublishOptions, suspended } from '../three/index.js';
import { useSession } from './session.js';

/**
 * Publishes an object, or the one in a ref, while the component is mounted. `meta` and `mixer` may change from render
 * to render; the other options are read once. Returns the handle for `teleport` and `emit`, once there is one.
 */
export function usePublish(
  target: Object3D | RefObject<Object3D | null> | null | undefined,
  options: PublishOptions = {},
): LocalAvatar | undefined {
  const session = useSession('usePublish');
  const [handle, setHandle] = useState<LocalAvatar>();
  const published = useRef<{ me: LocalAvatar; meta: string }>(undefined);

  useEffect(
    () => () => {
      published.current?.me.unpublish();
      published.current = undefined;
    },
    [session],
  );

  // `useFrame` subscribes in a layout effect, so it goes to the back of the line each time that Suspense reveals it.
  useLayoutEffect(() => session?.updateLast(), [session]);

  // Suspense undoes layout effects as it hides their objects.
  const shown = handle?.object;
  const wasVisible = useRef(true);
  useFrame(() => (wasVisible.current = shown?.visible ?? true));
  useLayoutEffect(() => {
    if (!shown) return undefined;
    suspended.delete(shown);
    return () => void suspended.set(shown, wasVisible.current);
  }, [shown]);
  useEffect(() => () => void (shown && suspended.delete(shown)), [shown]);

  // A ref changes without telling anyone, and a child that has loaded fills it with no render of this component.
  const readTarget = (): Object3D | null | undefined => (target && 'current' in target ? target.current : target);
  const lastTarget = useRef<Object3D | null>(undefined);
  const [, refresh] = useReducer((count: number) => count + 1, 0);
  useFrame(() => readTarget() === lastTarget.current || refresh());

  useEffect(() => {
    const object = (lastTarget.current = readTarget());
    const meta = JSON.stringify(options.meta ?? {});
    const { current } = published;
    if (!session || session.isClosed || !object) {
      current?.me.unpublish();
      published.current = undefined;
    } else if (current) {
      current.me.setObject(object, { mixer: options.mixer });
      if (meta !== current.meta) current.me.setMeta(options.meta ?? {});
      current.meta = meta;
    } else {
      published.current = { me: session.sync.publish(object, options), meta };
      session.updateLast();
    }
    setHandle(published.current?.me);
  });
  return handle;
}
