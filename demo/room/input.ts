import { Vector2, Vector3 } from 'three';
import { query } from '../common/dom.js';
import type { Intent } from './character.js';

/** By place on the keyboard, so that the keys are under the same fingers in any layout. */
const KEYS = {
  forward: ['KeyW', 'ArrowUp'],
  back: ['KeyS', 'ArrowDown'],
  left: ['KeyA', 'ArrowLeft'],
  right: ['KeyD', 'ArrowRight'],
  orbitLeft: ['KeyQ'],
  orbitRight: ['KeyE'],
  jump: ['Space'],
  grab: ['KeyF'],
  ride: ['KeyR'],
};
type Action = keyof typeof KEYS;
/** What is done once for each press. Each has a button with its name as the id. */
const TAPS = ['jump', 'grab', 'ride'] as const;

/** The stick walks at full pace at half its reach, and runs beyond this share of it. */
const STICK_RUNS = 0.85;
const UP = new Vector3(0, 1, 0);

/** The keyboard and the touch controls. */
export class Input {
  readonly #canvas: HTMLElement;
  readonly #held = new Set<string>();
  readonly #stick = new Vector2();
  #shift = false;
  #isFocusByPointer = false;
  /** A tap can begin and end between two frames. */
  readonly #tapped = new Set<Action>();

  constructor(canvas: HTMLElement) {
    this.#canvas = canvas;
    addEventListener('keydown', (event) => this.#press(event));
    addEventListener('keyup', (event) => {
      this.#shift = event.shiftKey;
      this.#held.delete(event.code);
    });
    addEventListener('pointerdown', () => (this.#isFocusByPointer = true), { capture: true });
    addEventListener('blur', () => this.#held.clear());
    for (const action of TAPS) {
      query(`#${action}`).addEventListener('pointerdown', () => this.#tapped.add(action));
      query(`#${action}`).addEventListener('click', ({ detail }) => detail === 0 && this.#tapped.add(action));
    }
    this.#watchStick(query('#stick'));
  }

  /** Which way to swing the camera: -1, 0 or 1. */
  get orbit(): number {
    return this.#axis('orbitLeft', 'orbitRight');
  }

  /** What is asked for in this frame. Forward is away from a camera at `azimuth`. */
  take(azimuth: number): Intent {
    const direction = new Vector3(this.#axis('left', 'right'), 0, this.#axis('forward', 'back'));
    direction.x += 2 * this.#stick.x;
    direction.z += 2 * this.#stick.y;
    direction.clampLength(0, 1).applyAxisAngle(UP, azimuth);
    const run = this.#shift || this.#stick.length() > STICK_RUNS;
    const took = (action: Action): boolean => this.#tapped.delete(action);
    return { direction, run, jump: took('jump'), grab: took('grab'), ride: took('ride') };
  }

  #axis(negative: Action, positive: Action): number {
    const isHeld = (action: Action): number => Number(KEYS[action].some((code) => this.#held.has(code)));
    return isHeld(positive) - isHeld(negative);
  }

  #press(event: KeyboardEvent): void {
    const target = event.target as HTMLElement;
    this.#shift = event.shiftKey;
    if (event.key === 'Tab') this.#isFocusByPointer = false;
    if (event.ctrlKey || event.metaKey || event.altKey) return this.#held.clear();
    if (!Object.values(KEYS).flat().includes(event.code) || target.matches('input[type="text"]')) return;
    // A control that was reached by keyboard keeps Space and the arrows. The letters work from anywhere.
    const isOnControl = target !== this.#canvas && target !== document.body && !this.#isFocusByPointer;
    if (isOnControl && !event.code.startsWith('Key')) return;
    event.preventDefault();
    this.#canvas.focus({ preventScroll: true });
    this.#held.add(event.code);
    const action = TAPS.find((tap) => KEYS[tap].includes(event.code));
    // A held Space jumps again and again, but a held F would throw what it has just picked up.
    if (action && (action === 'jump' || !event.repeat)) this.#tapped.add(action);
  }

  #watchStick(pad: HTMLElement): void {
    const lean = (x: number, y: number): void => {
      this.#stick.set(x, y).clampLength(0, 1);
      query('i', pad).style.translate = `${70 * this.#stick.x}% ${70 * this.#stick.y}%`;
    };
    const follow = ({ pointerId, clientX, clientY }: PointerEvent): void => {
      if (!pad.hasPointerCapture(pointerId)) return;
      const { left, top, width, height } = pad.getBoundingClientRect();
      lean((2 * (clientX - left)) / width - 1, (2 * (clientY - top)) / height - 1);
    };
    pad.addEventListener('pointerdown', (event) => {
      pad.setPointerCapture(event.pointerId);
      follow(event);
    });
    pad.addEventListener('pointermove', follow);
    for (const type of ['pointerup', 'pointercancel']) pad.addEventListener(type, () => lean(0, 0));
  }
}
