import { type Camera, type Object3D, Vector3 } from 'three';
import { element } from '../common/dom.js';

const ABOVE_FEET_METRES = 2;
const SPEECH_MS = 6000;

interface Tag {
  readonly element: HTMLElement;
  readonly name: HTMLElement;
  readonly speech: HTMLElement;
  silentAtMs: number;
}

/** Names and speech over avatars' heads, as text laid over the canvas. */
export class NameTags {
  readonly #layer: HTMLElement;
  readonly #tags = new Map<Object3D, Tag>();
  readonly #point = new Vector3();

  constructor(layer: HTMLElement) {
    this.#layer = layer;
  }

  /** Gives an avatar a tag, or changes the name on it. */
  set(avatar: Object3D, text: string): void {
    if (!this.#tags.has(avatar)) {
      const [speech, name] = [element('q', { hidden: true }), element('b')];
      const tag = this.#layer.appendChild(element('div', { className: 'tag', hidden: true }, speech, name));
      this.#tags.set(avatar, { element: tag, name, speech, silentAtMs: 0 });
    }
    this.#tags.get(avatar)!.name.textContent = text;
  }

  say(avatar: Object3D, text: string): void {
    const tag = this.#tags.get(avatar);
    if (!tag) return;
    tag.speech.textContent = text;
    tag.silentAtMs = performance.now() + SPEECH_MS;
  }

  remove(avatar: Object3D): void {
    this.#tags.get(avatar)?.element.remove();
    this.#tags.delete(avatar);
  }

  /** Moves every tag to its avatar, as `camera` last saw it. */
  place(camera: Camera): void {
    const { clientWidth, clientHeight } = this.#layer;
    for (const [avatar, tag] of this.#tags) {
      const { x, y, z } = this.#point
        .copy(avatar.position)
        .setY(avatar.position.y + ABOVE_FEET_METRES)
        .project(camera);
      tag.element.hidden = Math.abs(z) > 1;
      tag.element.style.translate = `${((1 + x) * clientWidth) / 2}px ${((1 - y) * clientHeight) / 2}px`;
      tag.speech.hidden = performance.now() > tag.silentAtMs;
    }
  }
}
