import type { Object3D } from 'three';

/** The roots of avatars. One that hangs in another's tree is no part of it. */
export type Roots = Pick<ReadonlySet<Object3D>, 'has'>;

/** Calls `visit` for `root` and each node below it, other avatars aside. */
export function walk(root: Object3D, roots: Roots, visit: (node: Object3D) => void): void {
  visit(root);
  for (const child of root.children) if (!roots.has(child)) walk(child, roots, visit);
}
