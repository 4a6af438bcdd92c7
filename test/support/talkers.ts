import { defineMessage, field } from '../../src/schema/index.js';

export const Score = defineMessage('score', { n: field.integer(0, 1e6) });
export const Blob = defineMessage('blob', { text: field.string(65_533) });
export const messages = [Score, Blob];

export const count = (length: number, from = 0) => Array.from({ length }, (_, i) => from + i);

/** A player of a hosted world, who notes all that is said to them in `got`, and each `lost` and `missed`. */
export function addTalker(world: any, host: any, options: any = {}) {
  const player = Object.assign(world.join(host, { messages, ...options }), { got: [], lost: [], missed: 0 });
  const { room } = player;
  room.on('chat', (from: any, text: string) => player.got.push(`${from?.name ?? 'host'} chat ${text}`));
  room.on('tell', (from: any, name: string, data: any) => player.got.push(`${from?.name ?? 'host'} ${name} ${data}`));
  room.onMessage(Score, ({ n }: any) => player.got.push(`host score ${n}`));
  room.on('lost', (sending: any) => player.lost.push(sending));
  room.on('missed', () => player.missed++);
  player.from = (name: string) => player.got.filter((line: string) => line.startsWith(`${name} `));
  /** Loses what is sent from now on, and tells neither end. */
  player.cut = () => (player.up.cut = player.down.cut = true);
  return player;
}
