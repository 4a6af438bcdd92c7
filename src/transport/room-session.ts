import { codedError, describe, explain } from '../base/index.js';
import { type Attachment, createHostedClient, type Disconnection, type HostedClient } from '../room/index.js';
import { createSimulatedLink, resolveConditions } from '../sim/index.js';
import { Alarm, realClock } from './alarm.js';
import type { ConnectedRoom, JoinOptions, TransportName } from './connected-room.js';
import { type DegradedLink, simulateLink } from './degraded-link.js';
import type { NetworkConditions } from './delay-line.js';
import { JoinWarning } from './join-warning.js';
import type { LiveLink } from './live-link.js';
import { RetryPlan } from './retry-plan.js';

/** One attempt's way to a host. */
export interface DialResult {
  readonly link: LiveLink;
  /** Starts an unordered link beside it, once the host has let the player in. */
  openSideLink?(): LiveLink;
}

/** The hosts that a room may be found at. */
export interface Dialler {
  readonly transport: TransportName;
  /** Their names, and what to suggest when none of them answers. */
  readonly targets: readonly string[];
  readonly advice?: string;
  dial(target: number): DialResult;
  onSideLinkEnd?(reason: string): void;
  /** The room has closed for good. */
  onClosed?(): void;
}

/** The game's frames drive the room. This keeps it going when they stop, or when there are none. */
const IDLE_POLL_MS = 50;
const TOKEN_TIMEOUT_MS = 10_000;
const SIDE_LINK_RETRY = { minDelayMs: 4000, maxDelayMs: 60_000, attempts: 5 };
const DEAD_LINK = { ordered: true, send: (): void => undefined };

/** Keeps a hosted client connected: its links, its clock, and what to try when they fail. */
class RoomSession {
  readonly room: ConnectedRoom;
  readonly #client: HostedClient;
  readonly #dialler: Dialler;
  readonly #options: JoinOptions;
  readonly #plan: RetryPlan;
  readonly #warning: JoinWarning;
  readonly #pump = new Alarm(realClock, (nowMs) => this.#update(nowMs));
  readonly #redial = new Alarm(realClock, () => this.#attempt());
  readonly #tokenTimeout = new Alarm(realClock, () => this.#fail(`token gave nothing within ${TOKEN_TIMEOUT_MS} ms`));
  readonly #sideRedial = new Alarm(realClock, () => this.#openSideLink());
  readonly #links = new Set<DegradedLink>();
  #current: { readonly dialled: DialResult; readonly attachment: Attachment; readonly sidePlan: RetryPlan } | undefined;
  #conditions: NetworkConditions | undefined;
  /** Counts attempts that have ended, so that a late token is not used for the next. */
  #ended = 0;
  #openedAtMs = Infinity;
  #closed = false;
  #settle!: { resolve(): void; reject(error: Error): void };

  constructor(dialler: Dialler, options: JoinOptions) {
    const { token, conditions, seed } = options;
    if (token !== undefined && typeof token !== 'string' && typeof token !== 'function') {
      throw new TypeError(`token must be a string, or a function that gives one, got ${describe(token)}`);
    }
    // The link is not used. Making one throws on wrong conditions or a wrong seed now, and not at the first attempt.
    createSimulatedLink({ conditions, seed });
    this.#conditions = conditions;
    this.#dialler = dialler;
    this.#options = options;
    this.#plan = new RetryPlan(dialler.targets.length, options.reconnect);
    this.#warning = new JoinWarning(dialler.targets, dialler.advice);
    const { room, name, messages, entities, timeoutMs } = options;
    this.#client = createHostedClient({ room, name, messages, entities, timeoutMs, linkClock: realClock });

    const ready = new Promise<void>((resolve, reject) => (this.#settle = { resolve, reject }));
    ready.catch(() => undefined);
    const { on } = this.#client.room;
    const onForGame: typeof on = (event, listener) => {
      if (event === 'disconnect') this.#warning.cancel();
      return on(event, listener);
    };
    this.room = Object.defineProperties(this.#client.room, {
      on: { value: onForGame },
      transport: { enumerable: true, get: () => this.#transport },
      ready: { enumerable: true, value: ready },
      simulate: { enumerable: true, value: (next: NetworkConditions | undefined) => this.#simulate(next) },
    }) as ConnectedRoom;
    on('connect', () => this.#onConnect());
    // The list of players follows the welcome, and whoever awaits `ready` expects it.
    on('playerJoin', ({ id }) => id === this.room.id && this.#settle.resolve());
    on('disconnect', (disconnection) => this.#onDisconnect(disconnection));
    this.#pump.ringBy(realClock() + IDLE_POLL_MS);
    // The first attempt waits until the caller has had the chance to add its listeners.
    queueMicrotask(() => this.#attempt());
  }

  get #transport(): TransportName | undefined {
    if (this.room.state !== 'open' || !this.#current) return undefined;
    return this.#current.attachment.ordered ? this.#dialler.transport : 'webrtc';
  }

  #simulate(conditions: NetworkConditions | undefined): void {
    if (conditions !== undefined) resolveConditions(conditions);
    this.#conditions = conditions;
    for (const link of this.#links) link.simulate(conditions);
  }

  #update(nowMs: number): void {
    this.#pump.ringBy(nowMs + IDLE_POLL_MS);
    this.#client.update(nowMs);
    if (!this.#closed) this.#pump.ringBy(this.#client.deadlineMs);
  }

  #attempt(): void {
    if (this.#closed) return;
    const { token } = this.#options;
    if (typeof token !== 'function') return this.#connect(token);
    const attempt = this.#ended;
    this.#tokenTimeout.ringBy(realClock() + TOKEN_TIMEOUT_MS);
    void new Promise<string>((resolve) => resolve(token())).then(
      (fresh) => attempt === this.#ended && this.#connect(fresh),
      (error: unknown) => attempt === this.#ended && this.#fail(`token threw: ${explain(error)}`),
    );
  }

  #connect(token: string | undefined): void {
    this.#tokenTimeout.stop();
    try {
      const dialled = this.#dialler.dial(this.#plan.target);
      const link = this.#adopt(dialled.link);
      const attachment = this.#client.attach(link, realClock(), token);
      this.#current = { dialled, attachment, sidePlan: new RetryPlan(1, SIDE_LINK_RETRY) };
      link.on('packet', (packet) => attachment.receive(packet, realClock()));
      link.on('close', ({ reason, refused }) => attachment.abort(reason, refused ? 'refused' : undefined));
    } catch (error) {
      // Trying again would not help: the cause is something like a ws: URL in an https: page, or a token that is too
      // long.
      this.#fail(explain(error), 'refused');
    }
  }

  /** Ends an attempt that never had a link. It aborts a dummy one, so that the game gets the usual `disconnect`. */
  #fail(reason: string, code?: 'refused'): void {
    this.#client.attach(DEAD_LINK, realClock()).abort(reason, code);
  }

  #adopt(link: LiveLink): DegradedLink {
    const seed = (this.#options.seed ?? 1) + this.#links.size;
    const degraded = simulateLink(link, { conditions: this.#conditions, seed });
    this.#links.add(degraded);
    return degraded;
  }

  #onConnect(): void {
    this.#warning.cancel();
    this.#openedAtMs = realClock();
    this.#openSideLink();
  }

  #openSideLink(): void {
    if (!this.#current?.dialled.openSideLink) return;
    const { attachment, sidePlan } = this.#current;
    const link = this.#adopt(this.#current.dialled.openSideLink());
    let firstHeardMs = Infinity;
    link.on('packet', (packet) => {
      const nowMs = realClock();
      firstHeardMs = Math.min(firstHeardMs, nowMs);
      attachment.receive(packet, nowMs);
    });
    link.on('close', ({ reason, refused }) => {
      this.#links.delete(link);
      attachment.setSideLink(undefined);
      const delayMs = refused ? undefined : sidePlan.next(realClock() - firstHeardMs);
      if (delayMs !== undefined) this.#sideRedial.ringBy(realClock() + delayMs);
      this.#dialler.onSideLinkEnd?.(reason);
    });
    attachment.setSideLink(link);
  }

  #onDisconnect({ code, reason, retry }: Disconnection): void {
    if (this.#closed) return;
    this.#ended++;
    this.#current = undefined;
    for (const alarm of [this.#redial, this.#tokenTimeout, this.#sideRedial]) alarm.stop();
    for (const link of this.#links) link.close();
    this.#links.clear();
    const { target } = this.#plan;
    // Only a broken link is retried on the same relay. One that has fallen silent would cost another whole time-out.
    const delayMs = retry ? this.#plan.next(realClock() - this.#openedAtMs, code === 'link-failed') : undefined;
    this.#openedAtMs = Infinity;
    // The room itself reports a refusal, as an error.
    if (retry) this.#warning.onFailure(target, reason, delayMs === undefined);
    if (delayMs !== undefined) return this.#redial.ringBy(realClock() + delayMs);

    this.#closed = true;
    this.#pump.stop();
    this.#dialler.onClosed?.();
    this.#settle.reject(codedError(code, `the room could not be joined: ${reason}`));
    // The room closes only after the game's own listeners have heard of the disconnection.
    if (retry) queueMicrotask(() => this.room.close());
  }
}

/** A hosted room that stays connected through `dialler`. */
export function runRoom(dialler: Dialler, options: JoinOptions): ConnectedRoom {
  return new RoomSession(dialler, options).room;
}
