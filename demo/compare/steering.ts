// The controls of the character that the visitor steers.
import { query } from '../common/dom.js';

export const GAITS = ['idle', 'walk', 'run'] as const;
export type Gait = (typeof GAITS)[number];

/** What the visitor asks for. */
export interface Steering {
  readonly gait: Gait;
  /** From -1, hard left, to 1. */
  readonly steer: number;
  readonly turnsHead: boolean;
  readonly isRagdoll: boolean;
}

/** By place on the keyboard. The arrows belong to the camera. */
const PACE_KEYS: Record<string, number> = { KeyW: 1, KeyS: -1 };
const STEER_KEYS: Record<string, number> = { KeyA: -1, KeyD: 1 };

/** Listens to the keys, and returns the function that reads the form. */
export function watchSteering(): () => Steering {
  const form = query<HTMLFormElement>('#steering');
  const control = (name: string): HTMLInputElement => form.elements.namedItem(name) as HTMLInputElement;
  addEventListener('keydown', ({ code, repeat, ctrlKey, metaKey, altKey, target }) => {
    if (form.hidden || repeat || ctrlKey || metaKey || altKey) return;
    // A letter would pick another clip.
    if (code in PACE_KEYS || code in STEER_KEYS) (target as HTMLElement).closest?.('select')?.blur();
    const gait = GAITS[GAITS.indexOf(control('gait').value as Gait) + (PACE_KEYS[code] ?? 0)];
    if (gait) control('gait').value = gait;
    if (code in STEER_KEYS) control('steer').valueAsNumber = STEER_KEYS[code]!;
  });
  addEventListener('keyup', ({ code }) => {
    if (control('steer').valueAsNumber === STEER_KEYS[code]) control('steer').valueAsNumber = 0;
  });
  return () => ({
    gait: control('gait').value as Gait,
    steer: control('steer').valueAsNumber,
    turnsHead: control('turnsHead').checked,
    isRagdoll: control('isRagdoll').checked,
  });
}
