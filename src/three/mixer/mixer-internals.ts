// The fields of three's animation system that have no public reader. They are the same from r160 to r188.
import type { AnimationAction, AnimationMixer, Interpolant, Object3D } from 'three';

/** One animated property, which every action with a track for it shares. */
export interface Property {
  readonly binding: {
    readonly targetObject?: Partial<Object3D> | null;
    readonly parsedPath?: { readonly propertyName: string };
    getValue(buffer: ArrayLike<number>, offset: number): void;
    setValue(buffer: ArrayLike<number>, offset: number): void;
  };
  readonly valueSize: number;
  /** Its fourth value is the property as it was before any action played. It is an Array for text and booleans. */
  readonly buffer: Float64Array | unknown[];
}

export type Action = AnimationAction & {
  readonly _propertyBindings: readonly Property[];
  readonly _weightInterpolant: Interpolant | null;
  readonly _startTime: number | null;
  readonly _loopCount: number;
};

/** The actions that have been played and not stopped, in the order in which they are blended. */
export function activeActions(mixer: AnimationMixer): Action[] {
  const { _actions: actions, _nActiveActions: count } = mixer as unknown as {
    _actions: Action[];
    _nActiveActions: number;
  };
  return actions.slice(0, count);
}

/** What a property goes back to where the weights of its actions come to less than 1. */
export function originalValue({ buffer, valueSize }: Property): Float64Array {
  return (buffer as Float64Array).subarray(3 * valueSize, 4 * valueSize);
}

/** Whether a property is a number, or several, of a node. Nothing else can move a pose in a way that blends. */
export function isNodeNumber(property: Property | undefined): boolean {
  return Boolean(property?.binding.targetObject?.isObject3D) && !Array.isArray(property!.buffer);
}
