import { createRandom } from '../../src/base/index.js';
import {
  attemptOf,
  encodeBroadcast,
  encodeFocus,
  encodeRecord,
  encodeViewpoint,
  HOSTED_VERSION,
  playerIdOf,
  RoomLanes,
} from '../../src/hosted/index.js';
import { createConnection, type Link } from '../../src/net/index.js';
import { encodeBatch, wrapRecord } from '../../src/relay/bus/batch.js';
import { createHost } from '../../src/relay/index.js';
import { createHostedClient } from '../../src/room/index.js';
import { mutate } from './support/mutation.js';

const SECRET = new Uint8Array(16);
const LIMITS = { resumeMs: 2000, resumeBytesPerPlayer: 4096, resumeBytesPerRoom: 4096, resumeBytesPerHost: 8192 };
const DEAF = { onBundle: () => true, onDelivered() {}, onRecord() {}, onAsset() {}, refuse() {} };

/** Sends a host, its bus and a client `inputs` records of sessions with wild fields, and throws on a fault. */
export function fuzz(seed: number, inputs: number): number {
  for (let done = 0; done < inputs; done += 300) {
    try {
      playScene(createRandom(seed + done), Math.min(300, inputs - done));
    } catch (cause) {
      throw new Error(`session fuzz, seed ${seed}, input ${done}: ${String(cause)}`, { cause });
    }
  }
  return inputs;
}

/** Makes records that are well formed, or nearly, and mean nothing in their place. */
function createForger(random: () => number, ids: readonly string[]): (kind?: 'terms') => Uint8Array {
  const pick = <T>(...choices: T[]): T => choices[Math.floor(random() * choices.length)]!;
  const number = (): number => pick(0, 1, 2, 3, Math.floor(40 * random()), 2 ** 32, Number.MAX_SAFE_INTEGER);
  const id = (): string => pick('', 'host', ...ids);
  const terms = (): Uint8Array => {
    // The largest count ends the client, so it is rare.
    const count = (): number => Math.min(number(), random() < 0.1 ? Infinity : 2 ** 48);
    const counts = { session: number(), received: count(), sent: count(), kept: number() };
    return encodeRecord('terms', { ...counts, rate: 30, chatsPerSecond: number(), tellsPerSecond: number() });
  };
  const forge = (): Uint8Array => {
    const record = pick(
      terms,
      () => encodeRecord('ack', { number: number() }),
      () => encodeRecord('join', { player: id(), name: id(), attempt: number() }),
      () => encodeRecord('line', { player: id(), name: id(), text: 'x'.repeat(1024 * random()) }),
      () => encodeRecord('tell', { player: id(), to: id(), event: encodeBroadcast('door', number()) }),
      () => encodeRecord('rename', { player: id(), name: id() }),
      () => encodeRecord('refused', { number: number() }),
      () => encodeRecord('returned', { record: forge() }),
      () => encodeRecord('missed', {}),
      () => encodeViewpoint(pick(undefined, [number(), pick(0, NaN, Infinity), 0])),
      () => encodeFocus(Array.from({ length: 10 * random() }, id)),
      () => encodeRecord('nodeRecord', { session: number(), number: number(), node: pick('', 'a'), record: forge() }),
      () => encodeRecord('nodeStatus', { session: number(), peer: number(), next: number(), first: number() }),
    )();
    return random() < 0.3 ? mutate(record, random) : record;
  };
  return (kind) => (kind ? terms() : forge());
}

function playScene(random: () => number, inputs: number): void {
  let nowMs = 0;
  const flight: (() => void)[] = [];
  const linkTo = (end: () => { receive(packet: Uint8Array, nowMs: number): unknown }): Link => ({
    ordered: true,
    send: (packet) => void flight.push(() => end().receive(packet, nowMs)),
  });
  let hearBus = (_batch: Uint8Array, _nowMs: number): void => {};
  const subscribe = (_room: string, listener: typeof hearBus): (() => void) => ((hearBus = listener), () => {});
  const host = createHost({ node: 'a', limits: LIMITS, bus: { publish() {}, subscribe } });
  const [honest, misled] = [createHostedClient({ random }), createHostedClient({ random })];
  const forge = createForger(random, [honest.room.id, playerIdOf(SECRET), 'stranger']);
  const faults: unknown[] = [];
  for (const { room } of [honest, misled])
    room.on('error', ({ code, cause }) => code === 'listener-threw' && faults.push(cause));

  const honestPeer = host.accept(
    linkTo(() => honestEnd),
    nowMs,
  );
  const honestEnd: ReturnType<typeof honest.attach> = honest.attach(
    linkTo(() => honestPeer),
    nowMs,
  );
  let attempts = 0;
  /** A false client of the host, and a false host of the misled client. */
  function connect(): RoomLanes[] {
    const record = encodeRecord('hello', { secret: SECRET, room: 'lobby', attempt: attemptOf(++attempts) });
    const hello = Uint8Array.of(HOSTED_VERSION, ...record);
    const client = createConnection({ role: 'client', link: linkTo(() => peer), hello });
    const peer: ReturnType<typeof host.accept> = host.accept(
      linkTo(() => client),
      nowMs,
    );
    const onHello = (): void => server.accept(forge('terms'));
    const server = createConnection({ role: 'server', link: linkTo(() => end), onHello });
    const end: ReturnType<typeof misled.attach> = misled.attach(
      linkTo(() => server),
      nowMs,
    );
    return [client, server].map((connection) => new RoomLanes(connection, DEAF));
  }
  let liars = connect();
  function step(): void {
    nowMs += 30;
    for (const { connection } of liars) connection.flush(nowMs);
    for (const deliver of flight.splice(0)) deliver();
    for (const end of [host, honest, misled]) end.update(nowMs);
    if (faults.length > 0) throw faults[0];
    if (host.stats.resumeBytes > LIMITS.resumeBytesPerHost) throw new Error('the host keeps too much');
  }

  for (let sequence = 0; sequence < inputs; sequence++, step()) {
    const liar = liars[sequence % 3];
    if (liar) liar.sendRecord(forge());
    else hearBus(encodeBatch({ node: 'b', sequence, kind: 'changes' }, [wrapRecord(forge())]), nowMs);
    if (random() < 0.1) void misled.room.chat('hello');
    if (random() < 0.03 && misled.room.state !== 'closed') liars = connect();
  }
  // A node is trusted, and may have taken the honest player's place.
  if (honest.room.state === 'open') {
    let isHeard = false;
    honest.room.on('chat', (_from, text) => (isHeard ||= text === 'still here'));
    void honest.room.chat('still here');
    for (let i = 0; i < 10; i++) step();
    if (!isHeard) throw new Error('valid chat no longer works');
  }
  host.close();
  if (host.stats.resumeBytes !== 0) throw new Error('parcels outlived their host');
}
