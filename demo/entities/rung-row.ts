import { element } from '../common/dom.js';
import { type Ball, type Sprite, TICK_RATE } from './bouncing-world.js';
import type { Carrier, Rung } from './ladder.js';

/** One serialiser at work, and its row in the list. */
export class RungRow {
  readonly name: string;
  readonly input = element('input', { type: 'radio', name: 'rung' });
  readonly label: HTMLLabelElement;
  /** What it read back from the last tick. */
  sprites: readonly Sprite[] = [];
  readonly #carry: Carrier;
  readonly #recentBytes: number[] = [];
  readonly #size = element('span', { className: 'size' });
  readonly #bar = element('i', { className: 'bar' });

  constructor(rung: Rung) {
    this.name = rung.name;
    this.#carry = rung.create();
    const about = element('span', { className: 'note' }, rung.about);
    this.label = element(
      'label',
      { className: 'rung' },
      this.input,
      element('b', {}, rung.name),
      this.#size,
      about,
      this.#bar,
    );
  }

  get meanBytes(): number {
    return this.#recentBytes.reduce((sum, bytes) => sum + bytes, 0) / Math.max(1, this.#recentBytes.length);
  }

  carry(balls: readonly Ball[]): void {
    const { bytes, sprites } = this.#carry(balls);
    this.sprites = sprites;
    if (this.#recentBytes.push(bytes) > TICK_RATE) this.#recentBytes.shift();
  }

  /** A bar of full width stands for `mostBytes`. */
  show(mostBytes: number): void {
    this.#size.textContent = `${Math.round(this.meanBytes).toLocaleString('en')} B`;
    this.#bar.style.width = `${(100 * this.meanBytes) / mostBytes}%`;
  }
}
