import type { HostedRoom } from 'posewire/room';
import { element, query } from '../common/dom.js';

/** Older lines are forgotten. */
const MAX_LINES = 100;
/** Lines that have waited go this far apart, since the relay drops more than five a second. */
const PACE_MS = 250;

/** What is said beside a line of the player's own, until the relay has passed it on. */
const MARKS = { waiting: 'waiting to be sent', sending: 'sending…', lost: 'may not have arrived' };

/** A player's line, or with no `speaker`, the game's own. */
interface Line {
  readonly text: string;
  readonly speaker?: string;
  state?: keyof typeof MARKS;
}

/** All that the panel holds. */
export interface ChatHistory {
  readonly lines: readonly Line[];
  readonly draft: string;
}

/** The chat panel. It outlasts every connection, and whatever it is given is shown as text. */
export class Chat {
  readonly #log = query('#chat-log');
  readonly #field = query<HTMLInputElement>('#chat-text');
  readonly #rows = new Map<Line, HTMLElement>();
  #room: HostedRoom | undefined;
  #name = '';

  /** Enter leads here from `game`, and Enter or Escape back. */
  constructor(game: HTMLElement, history: ChatHistory = { lines: [], draft: '' }) {
    const field = this.#field;
    field.value = history.draft;
    for (const line of history.lines) this.#append(line);
    setInterval(() => this.#sendNext(), PACE_MS);

    let isFromGame = false;
    query('#chat').addEventListener('submit', (event) => {
      event.preventDefault();
      if (field.value.trim()) this.#append({ text: field.value.trim(), speaker: this.#name, state: 'waiting' });
      if (!this.#first('sending')) this.#sendNext();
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

  get history(): ChatHistory {
    return { lines: [...this.#rows.keys()], draft: this.#field.value };
  }

  /** Talks in this room from now on, as `name`. */
  enter(room: HostedRoom, name: string): void {
    this.#room = room;
    this.#name = name;
    this.#giveUp();
    room.on('disconnect', () => this.#giveUp());
    room.on('chat', (from, text) =>
      from?.id === room.id ? this.#confirm(text) : this.#append({ text, speaker: from?.name }),
    );
  }

  /** Adds a line of the game's own. */
  note(text: string): void {
    this.#append({ text });
  }

  #first(state: Line['state']): Line | undefined {
    return [...this.#rows.keys()].find((line) => line.state === state);
  }

  /** Lines wait here and not in the room, which a reload or a new name would lose them with. */
  #sendNext(): void {
    const line = this.#first('waiting');
    if (!line || this.#room?.state !== 'open') return;
    this.#mark(line, 'sending');
    this.#room.chat(line.text);
  }

  /** The relay echoes a player's lines in order, so it has dropped any that were sent before this one. */
  #confirm(text: string): void {
    for (let line; (line = this.#first('sending'));) {
      if (line.text === text) return this.#mark(line, undefined);
      this.#mark(line, 'lost');
    }
  }

  #giveUp(): void {
    for (const line of this.#rows.keys()) if (line.state === 'sending') this.#mark(line, 'lost');
  }

  #mark(line: Line, state: Line['state']): void {
    line.state = state;
    const row = this.#rows.get(line)!;
    row.querySelector('small')?.remove();
    if (state) row.append(element('small', { className: state }, ` ${MARKS[state]}`));
  }

  #append(line: Line): void {
    const log = this.#log;
    const wasAtEnd = log.scrollHeight - log.scrollTop - log.clientHeight < 24;
    const { speaker, text, state } = line;
    const row =
      speaker === undefined
        ? element('p', { className: 'note' }, text)
        : element('p', {}, element('bdi', {}, speaker), ' ', text);
    this.#rows.set(line, log.appendChild(row));
    this.#mark(line, state);
    for (const [oldest, oldRow] of this.#rows) {
      if (this.#rows.size <= MAX_LINES) break;
      this.#rows.delete(oldest);
      oldRow.remove();
    }
    if (wasAtEnd || state) log.scrollTop = log.scrollHeight;
  }
}
