// The clip picker, play and pause, and the scrub bar.
import { element, query } from '../common/dom.js';
import type { Playhead } from './playhead.js';
import type { Choice } from './subject.js';

/** The bar under the avatars. */
export class Transport {
  #playing = !matchMedia('(prefers-reduced-motion: reduce)').matches;
  #scrubbing = false;
  readonly #picker = query<HTMLSelectElement>('#clip');
  readonly #scrub = query<HTMLInputElement>('#scrub');
  readonly #choices = new WeakMap<HTMLOptionElement, Choice>();

  constructor(onPick: (choice: Choice) => void, onSeek: (seconds: number) => void) {
    const play = query('#play');
    const label = (): string => (play.textContent = this.#playing ? 'Pause' : 'Play');
    label();
    play.addEventListener('click', () => {
      this.#playing = !this.#playing;
      label();
    });
    this.#picker.addEventListener('change', () => onPick(this.#choices.get(this.#picker.selectedOptions[0]!)!));
    this.#scrub.addEventListener('input', () => onSeek(this.#scrub.valueAsNumber));
    this.#scrub.addEventListener('pointerdown', () => (this.#scrubbing = true));
    for (const release of ['pointerup', 'pointercancel']) addEventListener(release, () => (this.#scrubbing = false));
  }

  /** Whether the clip runs: not paused, and not held by the scrub bar. */
  get running(): boolean {
    return this.#playing && !this.#scrubbing;
  }

  /** Lists a model's clips. The first list stays; each later one replaces the one before it. */
  list(label: string, choices: readonly Choice[]): void {
    const options = choices.map((choice) => {
      const option = element('option', {}, choice.title);
      this.#choices.set(option, choice);
      return option;
    });
    this.#picker.children[1]?.remove();
    this.#picker.append(element('optgroup', { label }, ...options));
  }

  /** Names `choice` in the picker, or nothing. */
  select(choice: Choice | undefined): void {
    this.#picker.selectedIndex = [...this.#picker.options].findIndex((option) => this.#choices.get(option) === choice);
  }

  show({ seconds, duration }: Playhead): void {
    if (duration === Infinity) return;
    const text = `${seconds.toFixed(1)} / ${duration.toFixed(1)} s`;
    query('#time').textContent = text;
    if (!this.#scrubbing) Object.assign(this.#scrub, { max: duration, value: seconds, ariaValueText: text });
  }
}
