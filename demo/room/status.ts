import type { Disconnection } from 'posewire/room';
import type { ConnectedRoom } from 'posewire/transport';
import { query } from '../common/dom.js';
import { Match, MAX_BOTS } from './rules.js';
import type { Skater } from './skater.js';

const TRANSPORT_TITLES = { websocket: 'WebSocket', webrtc: 'WebRTC', memory: 'Local play' };

const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;

/** Rewriting the same text would make a screen reader say it again. */
function write(selector: string, text: string): void {
  const target = query(selector);
  if (target.textContent !== text) target.textContent = text;
}

/** Shows a room's connection, score, bots and skateboard on the page. */
export class Status {
  readonly #room: ConnectedRoom;
  readonly #skater: Skater;
  #lost: Disconnection | undefined;

  constructor(room: ConnectedRoom, skater: Skater) {
    this.#room = room;
    this.#skater = skater;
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
    this.#showSkateboard();
  }

  #showSkateboard(): void {
    const { choices, prop } = this.#skater;
    for (const action of ['grab', 'ride'] as const) {
      query(`#${action}`).hidden = !choices[action];
      write(`#${action} span`, choices[action] ?? '');
    }
    const who = prop.mine ? 'You are' : `${this.#room.players.get(prop.owner ?? '')?.name || 'Somebody'} is`;
    const doing = prop.locked ? 'riding' : prop.meta.carried ? 'carrying' : undefined;
    write('#skateboard', doing ? `${who} ${doing} the skateboard` : '');
  }

  #describe(): string {
    const { state, transport, players } = this.#room;
    if (transport) return `${TRANSPORT_TITLES[transport]} · ${counted(players.size, 'player')}`;
    if (!this.#lost) return 'Connecting…';
    return `${state === 'closed' ? 'Disconnected' : 'Reconnecting'}: ${this.#lost.reason || this.#lost.code}`;
  }
}
