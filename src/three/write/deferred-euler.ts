import type { Euler, Object3D } from 'three';

/** The fields behind a quaternion's accessors. Writing them does not update the node's Euler angles. */
export interface QuaternionFields {
  _x: number;
  _y: number;
  _z: number;
  _w: number;
}

const FIELDS = ['_x', '_y', '_z'] as const;
const RESUME = /* @__PURE__ */ Symbol();

type Deferred = Euler & Partial<QuaternionFields> & { [RESUME]?: () => void };

const tripwires = /* @__PURE__ */ FIELDS.map((field): PropertyDescriptor & ThisType<Deferred> => ({
  get() {
    this[RESUME]!();
    return this[field];
  },
  set(angle: number) {
    this[RESUME]!();
    this[field] = angle;
  },
}));

/**
 * Lets a node's quaternion be written through its fields, which spares the three inverse trigonometric functions that
 * three spends on `rotation` at every change: a quarter of a crowd's cost, for angles that nobody reads. The first
 * use of `rotation` brings it up to date, makes it ordinary again and calls `onResume`, after which the caller must
 * use `quaternion.set`. Returns the function that does so unprompted.
 */
export function deferEuler({ rotation, quaternion }: Object3D, onResume: () => void): () => void {
  const euler = rotation as Deferred;
  const resume = (): void => {
    if (euler[RESUME] !== resume) return;
    delete euler[RESUME];
    for (const field of FIELDS) Object.defineProperty(euler, field, { value: 0, writable: true });
    euler.setFromQuaternion(quaternion, undefined, false);
    onResume();
  };
  euler[RESUME]?.();
  Object.defineProperty(euler, RESUME, { value: resume, configurable: true });
  FIELDS.forEach((field, index) => Object.defineProperty(euler, field, tripwires[index]!));
  return resume;
}
