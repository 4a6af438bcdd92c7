import { createHost } from 'posewire/relay';
import { createHostedClient } from 'posewire/room';
import { createSimulatedLink } from 'posewire/sim';
import { createGame } from './three-game.js';

/** As `createGame`, with its players in a hosted room. */
export function createRelayGame() {
  const game = createGame();
  const host = createHost();
  const pumps: (() => void)[] = [];
  const { join, run } = game;
  function wire(deliver: (bytes: Uint8Array) => void) {
    const link = createSimulatedLink({ ordered: true, conditions: { latencyMs: 20 } });
    pumps.push(() => {
      for (let bytes; (bytes = link.poll(game.nowMs));) deliver(bytes);
    });
    return { ordered: true, send: (bytes: Uint8Array) => void link.send(bytes, game.nowMs), bufferedBytes: () => 0 };
  }
  game.join = (model, options) => {
    const client = createHostedClient();
    const up = wire((bytes) => peer.receive(bytes, game.nowMs));
    const down = wire((bytes) => attachment.receive(bytes, game.nowMs));
    const peer = host.accept(down, game.nowMs);
    const attachment = client.attach(up, game.nowMs);
    return join(model, { send: undefined, room: client.room, ...options });
  };
  game.run = (ms, before, after, frameMs) => {
    const start = () => {
      for (const pump of pumps) pump();
      host.update(game.nowMs);
      before?.();
    };
    run(ms, start, after, frameMs);
  };
  return game;
}

export const bothRooms = [
  ['a broadcast room', () => createGame()],
  ['a hosted room', createRelayGame],
] as const;
