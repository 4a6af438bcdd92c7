import type { Disconnection } from 'posewire/room';
import type { ConnectedRoom } from 'posewire/transport';
import { query } from '../common/dom.js';
import { Match, MAX_BOTS } from './rules.js';

const TRANSPORT_TITLES = { websocket: 'WebSocket', webrtc: 'WebRTC', memory: 'Local play' };

const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;

/** Rewriting the same text would make a screen reader say it again. */
function write(selector: string, text: string): void {
  const target = query(selector);
  if (target.textContent !== text) target.textContent = text;
}

/** Shows a room's connection, score and bots on the page. */
export class Status {
  readonly #room: ConnectedRoom;
  #lost: Disconnection | undefined;

  constructor(room: ConnectedRoom) {
    this.#room = room;
    room.on('disconnect', (disconnection) => (this.#lost = disconnection));
  }

  show(): void {
    const { state, world } = this.#room;
    query('#connection').dataset.state = state;
    write('#connection', this.#describe());
    query('#rejoin').hidden = state !== 'closed';

    const match = world.all(Match)[0]?.latest;
    write('#blue-goals', String(match?.blue ?? '–'));
    write('#amber-goals', String(match?.amber ?? '–'));
    write('#bot-count', match ? counted(match.bots, 'bot') : '');
    // Not `disabled`, which would drop the keyboard's focus on the last press.
    query('#add-bots').ariaDisabled = String(state === 'closed' || match?.bots === MAX_BOTS);
    query('#remove-bots').ariaDisabled = String(state === 'closed' || match?.bots === 0);
  }

  #describe(): string {
    const { state, transport, players } = this.#room;
    if (transport) return `${TRANSPORT_TITLES[transport]} · ${counted(players.size, 'player')}`;
    if (!this.#lost) return 'Connecting…';
    return `${state === 'closed' ? 'Disconnected' : 'Reconnecting'}: ${this.#lost.reason || this.#lost.code}`;
  }
}
