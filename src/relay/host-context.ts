import {
  checkFunction,
  checkInteger,
  checkNumber,
  checkOptionNames,
  Emitter,
  type OptionNames,
} from '../base/index.js';
import { checkText } from '../bits/index.js';
import { PriorityScheduler } from '../net/index.js';
import { BundleWriter, MAX_PLAYERS } from '../room/index.js';
import { createCatalogue, type Declaration } from '../schema/index.js';
import { BanList } from './ban-list.js';
import type { Hall } from './hall.js';
import type { HostEvents, HostOptions } from './host.js';
import { type RelayLimits, resolveLimits } from './limits.js';
import { Strain } from './strain.js';

/** An avatar that waits for one receiver's budget. */
export interface Turn {
  slot: number;
  urgency: number;
}

/** A frame that was sent on a link that may lose it. */
export interface Receipt {
  readonly slot: number;
  /** Undefined in the `delta` codec, which needs no acks. */
  readonly planner: { acknowledge(sequence: number): void } | undefined;
  readonly sequence: number;
}

/** A misspelt `admit` would let everybody in, so no other name is taken. */
export const HOST_OPTIONS: OptionNames<HostOptions> = {
  rate: true,
  capacity: true,
  bytesPerSecond: true,
  fullRateMetres: true,
  messages: true,
  entities: true,
  limits: true,
  bus: true,
  node: true,
  admit: true,
  priority: true,
  relevance: true,
  filterChat: true,
};

/** Returns `capacity` if a room can have it, and throws otherwise. */
export const checkCapacity = (capacity: number): number => checkInteger('capacity', capacity, 0, MAX_PLAYERS);

/** What every part of one host shares: its settings, its counters, and the scratch of its fan-out. */
export class HostContext {
  readonly options: HostOptions;
  readonly rate: number;
  readonly capacity: number;
  readonly bytesPerSecond: number;
  readonly fullRateMetres: number;
  readonly messages: readonly Declaration[];
  readonly node: string;
  readonly limits: RelayLimits;
  readonly bans: BanList;
  /** The rooms that are open, by name. */
  readonly halls = new Map<string, Hall>();
  readonly strain: Strain;
  readonly events = new Emitter<HostEvents>((error, name) => name !== 'error' && this.fault(error));
  readonly totals = {
    assetBytes: 0,
    ticks: 0,
    skippedTicks: 0,
    joins: 0,
    packets: { sent: 0, received: 0 },
    bytes: { sent: 0, received: 0 },
    busBytes: { sent: 0, received: 0 },
    poses: { sent: 0, received: 0, encoded: 0, skipped: 0 },
    disconnections: {} as Record<string, number>,
    refused: {} as Record<string, number>,
  };
  readonly scheduler = new PriorityScheduler<Turn>();
  readonly turns: Turn[] = [];
  readonly writer = new BundleWriter<Receipt>();
  nowMs = -Infinity;
  /** The first thing that the game threw with nobody listening. */
  #unheard: [error: unknown] | undefined;
  #deferred: (() => void)[] | undefined;

  constructor(options: HostOptions) {
    checkOptionNames('createHost', options, HOST_OPTIONS);
    const { rate = 30, capacity = 100, bytesPerSecond = 2 ** 18, fullRateMetres = 25, messages = [] } = options;
    this.options = options;
    this.rate = checkInteger('rate', rate, 1, 128);
    this.strain = new Strain(1000 / rate);
    this.capacity = checkCapacity(capacity);
    this.bytesPerSecond = checkNumber('bytesPerSecond', bytesPerSecond, 256, 2 ** 30);
    this.fullRateMetres = checkNumber('fullRateMetres', fullRateMetres, 0.01, Infinity);
    this.messages = messages;
    this.node = checkText('node', options.node ?? randomName(), 64, 1);
    this.limits = resolveLimits(options.limits);
    this.bans = new BanList(this.limits.bans);
    createCatalogue(messages, 'messages');
    if (options.entities) createCatalogue(options.entities, 'entities');
    for (const hook of ['admit', 'priority', 'relevance', 'filterChat'] as const) {
      if (options[hook] !== undefined) checkFunction(hook, options[hook]);
    }
    if (options.bus === undefined) return;
    checkFunction('bus.publish', options.bus?.publish);
    checkFunction('bus.subscribe', options.bus.subscribe);
  }

  /** Whether the host is in the middle of something that input must not cut into. */
  get busy(): boolean {
    return this.#deferred !== undefined;
  }

  /** Runs `work` at `nowMs`. A link or a bus may call back in meanwhile, and that work then waits its turn. */
  run(nowMs: number, work: () => void): void {
    if (nowMs > this.nowMs) this.nowMs = nowMs;
    if (this.#deferred) return void this.#deferred.push(work);
    const deferred: (() => void)[] = (this.#deferred = []);
    try {
      work();
      for (const next of deferred) next();
    } finally {
      this.#deferred = undefined;
    }
  }

  refuse(code: string, count = 1): void {
    this.totals.refused[code] = (this.totals.refused[code] ?? 0) + count;
  }

  /** Reports what the game's code threw, which must not stop the host in mid-tick. */
  fault(error: unknown): void {
    if (this.events.has('error')) this.events.emit('error', error);
    else this.#unheard ??= [error];
  }

  /** What `action` returns, or undefined when it throws. */
  attempt<T>(action: () => T): T | undefined {
    try {
      return action();
    } catch (error) {
      this.fault(error);
      return undefined;
    }
  }

  throwUnheard(): void {
    const unheard = this.#unheard;
    this.#unheard = undefined;
    if (unheard) throw unheard[0];
  }
}

function randomName(): string {
  return Array.from(crypto.getRandomValues(new Uint32Array(2)), (word) => word.toString(36)).join('');
}
