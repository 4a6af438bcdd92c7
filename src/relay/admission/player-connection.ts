import { packMessage, type StandingListeners } from '../../hosted/index.js';
import type { Connection } from '../../net/index.js';
import type { RelayPlayer } from '../api.js';
import type { Session } from './session.js';

/** A player's connection as the game holds it. Reliable messages go through the session, which outlives it. */
export function playerConnection(
  connection: Connection,
  session: Session,
  declared: Pick<StandingListeners<unknown>, 'check'>,
): RelayPlayer['connection'] {
  return {
    send(message, value) {
      if (message?.channel !== 'reliable') return connection.send(message, value);
      declared.check('message', message);
      session.send(packMessage(message, value));
    },
    transfer: (message, value, options) => connection.transfer(message, value, options),
    call: (rpc, request, options) => connection.call(rpc, request, options),
    get stats() {
      return connection.stats;
    },
    get ordered() {
      return connection.ordered;
    },
  };
}
