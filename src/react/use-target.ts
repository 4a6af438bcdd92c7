import { useFrame } from '@react-three/fiber';
import { type RefObject, useEffect, useLayoutEffect, useReducer, useRef } from 'react';
import type { Object3D } from 'three';
import { suspended } from '../three/index.js';
import type { Session } from './session.js';

/** An object, or a ref that may hold one. */
export type Target = Object3D | RefObject<Object3D | null> | null | undefined;

/**
 * What a hook needs to send a component's object. It returns the function that reads `target`, for an effect to call
 * after every render, and renders again when the answer changes. `shown` is the object that is being sent now.
 */
export function useTarget(
  session: Session | undefined,
  target: Target,
  shown: Object3D | undefined,
): () => Object3D | null | undefined {
  // `useFrame` subscribes in a layout effect, so it goes to the back of the line each time that Suspense reveals it.
  useLayoutEffect(() => session?.updateLast(), [session]);

  // Suspense hides an object, and undoes its layout effects as it does. Other players are then told that it is as
  // visible as it was in the last frame, so that a fallback on this screen does not hide it on theirs.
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
  return () => (lastTarget.current = readTarget());
}
