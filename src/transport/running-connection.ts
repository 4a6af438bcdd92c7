import { checkFunction, checkOptionNames, type OptionNames } from '../base/index.js';
import { type Connection, type ConnectionOptions, createConnection } from '../net/index.js';
import { Alarm, type Clock, realClock } from './alarm.js';
import type { LiveLink } from './live-link.js';

/** How to set up a connection that runs by itself. */
export interface RunningConnectionOptions extends ConnectionOptions {
  /** What carries packets both ways. */
  readonly link: LiveLink;
  /**
   * Gives the time in milliseconds. `performance.now` by default. Use the same clock for whatever else drives the
   * connection.
   */
  readonly clock?: Clock;
}

const OPTIONS: OptionNames<RunningConnectionOptions> = {
  role: true,
  link: true,
  clock: true,
  declarations: true,
  hello: true,
  onHello: true,
  ownDelayMs: true,
  maxPacketBytes: true,
  bytesPerSecond: true,
  poolMs: true,
  timeoutMs: true,
  stallMs: true,
  maxTransferBytes: true,
  maxQueuedBytes: true,
  maxBufferedBytes: true,
};

/** The connection's deadline is read again this often, because a `send` can bring it forward with no event. */
const POLL_MS = 10;

/** Creates a connection, feeds it from `link` and drives it on a real clock. When either ends, so does the other. */
export function runConnection(options: RunningConnectionOptions): Connection {
  const connection = createConnection(checkOptionNames('runConnection', options, OPTIONS));
  const { link, clock = realClock } = options;
  checkFunction('link.on', link.on);
  const alarm = new Alarm(checkFunction('clock', clock), (nowMs) => {
    // The alarm is set before the update, so that a listener that throws does not stop the polling.
    alarm.ringBy(nowMs + POLL_MS);
    connection.update(nowMs);
    alarm.ringBy(connection.deadlineMs);
  });
  link.on('packet', (packet) => connection.receive(packet, clock()));
  link.on('close', ({ reason }) => connection.abort(reason));
  connection.on('close', () => {
    alarm.stop();
    link.close();
  });
  alarm.ringBy(-Infinity);
  return connection;
}
