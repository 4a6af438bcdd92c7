import { type Connection, type ConnectionOptions, createConnection } from 'posewire/net';
import { MIB } from './limit.js';
import { Stage } from './stage.js';

/** Two ends, over an ordered link or a datagram one. Either's closing is a fault. */
export function connect(
  ordered: boolean,
  options: Partial<ConnectionOptions> = {},
): { stage: Stage; client: Connection; server: Connection } {
  const stage = new Stage(10);
  const open = (role: 'client' | 'server', peer: () => Connection): Connection => {
    const send = stage.carry((packet) => peer().receive(packet, stage.nowMs));
    const end = createConnection({ bytesPerSecond: 16 * MIB, ...options, role, link: { ordered, send } });
    end.on('close', ({ code, reason }) => stage.faults.push({ code, message: reason }));
    stage.steps.push(() => end.update(stage.nowMs));
    return end;
  };
  const client: Connection = open('client', () => server);
  const server: Connection = open('server', () => client);
  return { stage, client, server };
}
