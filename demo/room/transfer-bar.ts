import { element, query } from '../common/dom.js';

/** A finished bar stays this long, since on a fast link it would otherwise never be seen. */
const LINGER_MS = 4000;

/** One shirt on its way, as a progress bar over the game. */
export class TransferBar {
  readonly #bar = element('progress');
  readonly #amount = element('span');
  readonly #element: HTMLElement;

  constructor(title: string) {
    this.#element = element('label', { className: 'chip' }, element('b', {}, title), this.#amount, this.#bar);
    query('#transfers').append(this.#element);
  }

  readonly onProgress = (transferredBytes: number, totalBytes: number): void => {
    Object.assign(this.#bar, { max: totalBytes, value: transferredBytes });
    this.#amount.textContent = `${Math.ceil(transferredBytes / 1000)} of ${Math.ceil(totalBytes / 1000)} kB`;
  };

  finish(totalBytes: number): void {
    this.onProgress(totalBytes, totalBytes);
    setTimeout(() => this.remove(), LINGER_MS);
  }

  remove(): void {
    this.#element.remove();
  }
}
