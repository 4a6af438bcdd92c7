import type { HostedRoom } from 'posewire/room';
import { element, query } from '../common/dom.js';

/** Older lines are forgotten. */
const MAX_LINES = 100;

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
  /** What this player's lines are signed with. */
  name = '';
  readonly #log = query('#chat-log');
  readonly #field = query<HTMLInputElement>('#chat-text');
  readonly #rows = new Map<Line, HTMLElement>();
  #room: HostedRoom | undefined;

  /** Enter leads here from `game`, and Enter or Escape back. */
  constructor(game: HTMLElement, history: ChatHistory = { lines: [], draft: '' }) {
    const field = this.#field;
    field.value = history.draft;
    for (const line of history.lines) this.#append(line.state === 'sending' ? { ...line, state: 'lost' } : line);

    let isFromGame = false;
    query('#chat').addEventListener('submit', (event) => {
      event.preventDefault();
      if (field.value.trim()) this.#append({ text: field.value.trim(), speaker: this.name, state: 'waiting' });
      this.#sendWaiting();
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

  /** Talks in this room from now on. */
  enter(room: HostedRoom): void {
    this.#room = room;
    room.on('connect', () => this.#sendWaiting());
    room.on('missed', () => this.note('You may have missed some lines.'));
    room.on('lost', (sending) => sending.kind === 'chat' && this.#doubt(sending.text));
    room.on('chat', (from, text) => from?.id !== room.id && this.#append({ text, speaker: from?.name }));
  }

  /** Adds a line of the game's own. */
  note(text: string): void {
    this.#append({ text });
  }

  /** Without a connection, lines wait here and not in the room, which a reload would lose them with. */
  #sendWaiting(): void {
    for (const line of this.#rows.keys()) {
      if (line.state !== 'waiting' || this.#room?.state !== 'open') continue;
      this.#mark(line, 'sending');
      void this.#room.chat(line.text).then((isPassedOn) => this.#mark(line, isPassedOn ? undefined : 'lost'));
    }
  }

  /** A line that this relay has passed on can still fail to reach another. */
  #doubt(text: string): void {
    const own = [...this.#rows.keys()].filter((line) => line.text === text && line.speaker === this.name);
    if (own.length > 0) this.#mark(own.at(-1)!, 'lost');
  }

  #mark(line: Line, state: Line['state']): void {
    line.state = state;
    const row = this.#rows.get(line);
    if (!row) return;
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
