import { checkFunction, checkInteger, checkNumber, Emitter, type Subscribe, Ticker } from '../base/index.js';
import type { Connection } from '../net/index.js';
import { TICK_MS } from '../playout/index.js';
import type { Message } from '../schema/index.js';
import type { EntityType } from './entity-type.js';
import { type Client, type ClientOptions, SnapshotFeed } from './snapshot-feed.js';
import { MAX_RATE } from './snapshot-format.js';
import { type Entity, World } from './world.js';
import { resolveWorld, type WorldOptions } from './world-schema.js';

/** How long a despawned entity's id stays unused, if others are free. */
const ID_REST_SECONDS = 5;

/** How an authority runs. */
export interface AuthorityOptions extends WorldOptions {
  /** Ticks a second: a whole number up to 128, and 30 by default. */
  readonly rate?: number;
  /** Sends a new client the whole world in one deflated transfer. By default it goes packet by packet, by priority. */
  readonly compress?: boolean;
}

/** What an authority reports. */
export interface AuthorityEvents {
  /** `update` is about to take a tick: advance the game by `stepSeconds`. */
  tick: [stepSeconds: number];
  /** A client's connection has closed. */
  leave: [client: Client];
}

/** Owns entities, and keeps clients' replicas up to date. It has no socket, timer or clock. */
export interface Authority {
  /** How many ticks it takes a second. */
  readonly rate: number;
  /** Its entities, by id. */
  readonly entities: ReadonlyMap<number, Entity>;
  /** The connections that it serves. */
  readonly clients: ReadonlySet<Client>;
  /** When `update` next has a tick to take. */
  readonly deadlineMs: number;
  /** Adds a listener, and returns the function that removes it. */
  readonly on: Subscribe<AuthorityEvents>;
  /** Adds an entity. `state` is kept, not copied. Throws a RangeError that names a field that does not fit. */
  spawn<T>(type: EntityType<T>, state: NoInfer<T>): Entity<T>;
  /** The entities of `type`, and of the types that extend it. */
  all<T>(type: EntityType<T>): Entity<T>[];
  /** Serves the replica at the other end of `connection` until that closes. Either end may begin first. */
  attach(connection: Connection, options?: ClientOptions): Client;
  /** Listens for a message from every client, present and future. Returns the function that stops that. */
  onCommand<T>(message: Message<T>, listener: (value: T, client: Client) => void): () => void;
  /**
   * Takes the ticks that are due, each after a `tick` event, and sends the last. Call it at least `rate` times a
   * second.
   */
  update(nowMs: number): void;
  /**
   * Takes one tick and sends it, for a game with its own fixed step. `timeMs` is the moment that the states stand for.
   * A state that does not fit its fields keeps its last good values, and the error is thrown once the rest is sent.
   */
  tick(nowMs: number, timeMs?: number): void;
}

/** Starts listening to one client, and returns the function that stops. */
type CommandListener = (client: Client) => () => void;

const checkMoment = (name: string, ms: number): number => checkNumber(name, ms, -(2 ** 50), 2 ** 50);

/** Creates the authority of a world of entities. */
export function createAuthority(options: AuthorityOptions): Authority {
  const schema = resolveWorld(options);
  const rate = checkInteger('rate', options.rate ?? 30, 1, MAX_RATE);
  const world = new World(schema, ID_REST_SECONDS * rate);
  const source = { schema, world, rate, compress: options.compress === true };
  const emitter = new Emitter<AuthorityEvents>();
  const ticker = new Ticker(rate);
  const feeds = new Set<SnapshotFeed>();
  const commands = new Map<CommandListener, Map<Client, () => void>>();
  let stampMs = -Infinity;
  let ticking = false;

  /** Runs `advance`, sends the result, and only then throws the first thing that went wrong. */
  function run(nowMs: number, advance: (onError: (error: unknown) => void) => number): void {
    if (ticking) throw new Error('tick and update cannot be called during a tick');
    const errors: unknown[] = [];
    const onError = (error: unknown): void => void (errors.length === 0 && errors.push(error));
    ticking = true;
    try {
      // Views order states by time, so no two ticks may share a stamp.
      stampMs = Math.max(stampMs + TICK_MS, advance(onError));
      for (const feed of feeds) {
        try {
          feed.send(nowMs, stampMs);
        } catch (error) {
          onError(error);
        }
      }
    } finally {
      ticking = false;
    }
    if (errors.length > 0) throw errors[0];
  }

  function detach(feed: SnapshotFeed): void {
    feeds.delete(feed);
    for (const stops of commands.values()) stops.delete(feed);
    emitter.emit('leave', feed);
  }

  return {
    rate,
    entities: world.entities,
    clients: feeds,
    get deadlineMs() {
      return ticker.dueMs;
    },
    on: emitter.on,
    spawn: (type, state) => world.spawn(type, state),
    all: <T>(type: EntityType<T>) => [...world.entities.values()].filter((entity) => entity.is(type)) as Entity<T>[],
    attach(connection, clientOptions = {}) {
      checkFunction('connection.openLane', connection?.openLane);
      const feed = new SnapshotFeed(source, connection, clientOptions);
      if (connection.state === 'closed') return feed;
      for (const [listen, stops] of commands) stops.set(feed, listen(feed));
      feeds.add(feed);
      connection.on('close', () => detach(feed));
      return feed;
    },
    onCommand(message, listener) {
      checkFunction('listener', listener);
      const listen: CommandListener = (client) =>
        client.connection.onMessage(message, (value) => listener(value, client));
      const stops = new Map<Client, () => void>([...feeds].map((feed) => [feed, listen(feed)]));
      commands.set(listen, stops);
      return () => {
        if (commands.delete(listen)) for (const stop of stops.values()) stop();
      };
    },
    update(nowMs) {
      if (checkMoment('nowMs', nowMs) < ticker.dueMs) return;
      run(nowMs, (onError) => {
        return ticker.advance(nowMs, () => {
          emitter.emit('tick', 1 / rate);
          world.capture(onError);
        })!;
      });
    },
    tick(nowMs, timeMs = nowMs) {
      checkMoment('nowMs', nowMs);
      checkMoment('timeMs', timeMs);
      run(nowMs, (onError) => {
        world.capture(onError);
        return timeMs;
      });
    },
  };
}
