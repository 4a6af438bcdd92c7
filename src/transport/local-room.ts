import { checkFunction, checkOptionNames } from '../base/index.js';
import type { Host } from '../relay/index.js';
import { realClock } from './alarm.js';
import { type ConnectedRoom, JOIN_OPTIONS, type JoinOptions } from './connected-room.js';
import { driveHost } from './host-driver.js';
import { createMemoryLinks } from './memory-link.js';
import { type DialResult, runRoom } from './room-session.js';

/** How to join a room on a host in the same program. */
export interface LocalRoomOptions<Context = unknown> extends JoinOptions {
  /** What the host's `admit` is given, and the player's `context`. */
  readonly context?: Context;
}

/**
 * As `connectRoom`, to a host in the same page or process, over memory. The host ticks on `performance.now` for as
 * long as any such room is not closed.
 */
export function connectLocalRoom<Context>(host: Host<Context>, options: LocalRoomOptions<Context> = {}): ConnectedRoom {
  checkFunction('host.accept', host?.accept);
  checkOptionNames('connectLocalRoom', options, { ...JOIN_OPTIONS, context: true });

  function dial(): DialResult {
    const [near, far] = createMemoryLinks();
    const peer = host.accept(far, realClock(), options.context as Context);
    far.on('packet', (packet) => peer.receive(packet, realClock()));
    far.on('close', ({ reason }) => peer.abort(reason));
    peer.on('close', () => far.close());
    return { link: near };
  }
  const room = runRoom(
    { transport: 'memory', targets: ['the local host'], dial, onClosed: () => stopDriving() },
    options,
  );
  const stopDriving = driveHost(host);
  return room;
}
