import { element, query } from '../common/dom.js';

/** Older lines are forgotten. */
const MAX_LINES = 100;

/** The chat panel. Whatever it is given is shown as text. */
export class Chat {
  readonly #log = query('#chat-log');

  /** `say` returns whether the line was taken. Enter leads here from `game`, and Enter or Escape back. */
  constructor(game: HTMLElement, say: (text: string) => boolean) {
    const field = query<HTMLInputElement>('#chat-text');
    let isFromGame = false;
    query('#chat').addEventListener('submit', (event) => {
      event.preventDefault();
      if (field.value.trim() && !say(field.value.trim())) return;
      field.value = '';
      if (isFromGame) game.focus();
    });
    field.addEventListener('keydown', ({ key }) => key === 'Escape' && game.focus());
    field.addEventListener('blur', () => (isFromGame = false));
    addEventListener('keydown', (event) => {
      if (event.key !== 'Enter' || (event.target !== game && event.target !== document.body)) return;
      event.preventDefault();
      field.focus();
      isFromGame = true;
    });
  }

  /** A player's line, or with no `speaker`, the game's own. */
  add(text: string, speaker?: string): void {
    const log = this.#log;
    const wasAtEnd = log.scrollHeight - log.scrollTop - log.clientHeight < 24;
    const isNote = speaker === undefined;
    log.append(
      element('p', { className: isNote ? 'note' : '' }, ...(isNote ? [] : [element('bdi', {}, speaker), ' ']), text),
    );
    if (log.childElementCount > MAX_LINES) log.firstElementChild!.remove();
    if (wasAtEnd) log.scrollTop = log.scrollHeight;
  }
}
