import { type Connection, createConnection } from 'posewire/net';
import { field } from 'posewire/schema';
import { createAuthority, createReplica, defineEntity } from 'posewire/state';

const Drone = defineEntity('drone', {
  position: field.vector3(field.float(-500, 500, 0.001)),
  heading: field.angle(),
  health: field.integer(0, 100),
});

/** A world of drones that all fly in circles, and one client. */
export interface DroneWorld {
  /** Moves, sends, receives and reads every drone. */
  tick(): void;
  /** Bytes sent to the client so far, headers included. */
  readonly bytes: number;
}

/** With `bytesPerSecond` left out, nothing limits what a tick sends. */
export function createDroneWorld(count: number, bytesPerSecond = 2 ** 30): DroneWorld {
  let nowMs = 0;
  const connect = (role: 'client' | 'server', peer: () => Connection): Connection =>
    createConnection({
      role,
      bytesPerSecond: Infinity,
      link: { ordered: true, send: (packet) => peer().receive(packet, nowMs) },
    });
  const server: Connection = connect('server', () => client);
  const client: Connection = connect('client', () => server);
  const authority = createAuthority({ types: [Drone] });
  authority.attach(server, { bytesPerSecond });
  const replica = createReplica(client, { types: [Drone] });
  const drones = Array.from({ length: count }, () =>
    authority.spawn(Drone, { position: { x: 0, y: 2, z: 0 }, heading: 0, health: 100 }),
  );
  return {
    tick() {
      nowMs += 1000 / authority.rate;
      for (const { id, state } of drones) {
        state.heading = id + nowMs / 2000;
        state.position.x = (id % 400) + 10 * Math.cos(state.heading);
        state.position.z = 10 * Math.sin(state.heading);
      }
      client.update(nowMs);
      authority.tick(nowMs);
      replica.update(nowMs);
      for (const view of replica.all(Drone))
        if (view.state.position.y !== 2) throw new Error('a drone left its height');
    },
    get bytes() {
      return server.stats.bytes.sent;
    },
  };
}
