// While Suspense shows a fallback, React Three Fiber hides the objects that it stands in for. Other players should
// still see them.

import type { Object3D } from 'three';

/** What fiber 9 keeps on an object. Fiber 8 keeps no note of having hidden it. */
interface FiberObject {
  readonly __r3f?: { readonly isHidden?: boolean; readonly previousVisible?: boolean };
}

/** For fiber 8: each published object whose component is suspended, and whether it was visible before. */
export const suspended: WeakMap<Object3D, boolean> = /* @__PURE__ */ new WeakMap();

/** A node's `visible`, as the game means it. */
export function isVisible(node: Object3D): boolean {
  const fiber = (node as FiberObject).__r3f;
  if (node.visible || !fiber) return node.visible;
  return fiber.isHidden
    ? (fiber.previousVisible ?? true)
    : fiber.isHidden === undefined && suspended.get(node) === true;
}
