import type { HostedRoom, SharedAsset } from 'posewire/room';
import { noise, sha256 } from '../payloads.js';
import { ChatAudit } from './chat-audit.js';
import { Echo } from './cluster.js';
import type { Dice } from './dice.js';
import type { FaultKind, Findings } from './findings.js';
import type { Performer } from './performer.js';

/** Anything reliable that takes longer counts as lost. */
export const DELIVERY_MS = 10_000;
const MAX_ASSET_BYTES = 40_000;

/** One connection of a player. What was on its way when it broke is not owed, unless it is chat or a tell. */
interface Session {
  readonly performer: Performer;
  readonly room: HostedRoom;
  ending?: 'goodbye' | 'broken';
  /** The newest event that it has had from each other connection. */
  readonly newest: WeakMap<Session, number>;
}

/** An avatar's event. */
interface Saying {
  readonly from: Session;
  readonly waiting: Set<Session>;
  heard: boolean;
}

/** Something that must have come about by a deadline. */
interface Debt {
  readonly dueMs: number;
  readonly kind: FaultKind;
  readonly what: string;
  isSettled(): boolean;
  readonly saying?: Saying;
}

/** Has the players of a hosted room chat, emit, call and share, and checks that it all arrives once and in order. */
export class ReliableAudit {
  readonly chat: ChatAudit;
  readonly #findings: Findings;
  readonly #dice: Dice;
  readonly #sessions = new Map<Performer, Session>();
  readonly #shirts = new Map<Performer, SharedAsset & { readonly bytes: number }>();
  readonly #debts = new Map<number, Debt>();
  #serial = 0;

  constructor(findings: Findings, dice: Dice) {
    this.#findings = findings;
    this.#dice = dice;
    this.chat = new ChatAudit(findings, dice, DELIVERY_MS);
  }

  /** The size of the assets that somebody owns. */
  get assetBytes(): number {
    return [...this.#shirts.values()].reduce((sum, { bytes }) => sum + bytes, 0);
  }

  add(performer: Performer, room: HostedRoom): void {
    room.on('connect', () => {
      this.#sessions.set(performer, { performer, room, newest: new WeakMap() });
    });
    this.chat.add(performer, room);
    room.on('emit', ({ local, name, peer }) => local || this.#hear(performer, Number(name), peer));
  }

  /** Call it as a connection ends. */
  interrupt(performer: Performer, ending: Session['ending']): void {
    const session = this.#sessions.get(performer);
    if (session) session.ending = ending;
    this.#sessions.delete(performer);
    this.chat.interrupt(performer);
  }

  remove(performer: Performer, saidGoodbye: boolean): void {
    this.chat.remove(performer, saidGoodbye);
    this.#shirts.delete(performer);
  }

  /** Call it once a second. */
  stir(): void {
    const dice = this.#dice;
    const sessions = [...this.#sessions.values()];
    this.chat.stir();
    for (const session of sessions) {
      if (dice.onceIn(20)) this.#emit(session, sessions);
      if (dice.onceIn(5)) this.#call(session);
      if (!this.#shirts.has(session.performer) || dice.onceIn(120)) this.#changeShirt(session);
      if (dice.onceIn(20)) this.#fetchShirt(session, dice.pick(sessions));
    }
  }

  checkDebts(): void {
    this.chat.checkDebts();
    for (const [serial, { dueMs, kind, what, isSettled }] of this.#debts) {
      if (dueMs > this.#findings.nowMs) break;
      if (!isSettled()) this.#findings.fault(kind, `${what} did not arrive`);
      this.#debts.delete(serial);
    }
  }

  #owe(kind: FaultKind, what: string, isSettled: () => boolean, saying?: Saying): number {
    this.#debts.set(this.#serial, { dueMs: this.#findings.nowMs + DELIVERY_MS, kind, what, isSettled, saying });
    return this.#serial++;
  }

  #say(from: Session, audience: readonly Session[], what: string): string {
    const saying: Saying = { from, waiting: new Set(audience), heard: false };
    // If the sender's link broke under it, it reaches everybody or nobody.
    const isSettled = (): boolean =>
      (from.ending === 'broken' && !saying.heard) || [...saying.waiting].every(({ ending }) => ending);
    return String(this.#owe('reliable', `${what} from ${from.performer.part.name}`, isSettled, saying));
  }

  #emit(from: Session, sessions: readonly Session[]): void {
    const { game, presentSinceMs } = from.performer;
    // Others may still be showing the avatar of an earlier connection.
    if (this.#findings.nowMs - presentSinceMs < DELIVERY_MS) return;
    const audience = sessions.filter(({ room }) => room.avatars.has(game.avatarId));
    game.emit(this.#say(from, audience, 'an event'));
  }

  #hear(performer: Performer, serial: number, fromId: string | undefined): void {
    const findings = this.#findings;
    const session = this.#sessions.get(performer);
    const saying = this.#debts.get(serial)?.saying;
    const { name } = performer.part;
    if (!session) return;
    if (!saying || saying.from.room.id !== fromId) return findings.fault('reliable', `${name} got a stray event`);
    const { newest } = session;
    if (serial <= (newest.get(saying.from) ?? -1)) {
      findings.fault('reliable', `${name} got event ${serial} twice, or out of order`);
    }
    newest.set(saying.from, serial);
    saying.heard = true;
    saying.waiting.delete(session);
    findings.counts.messages++;
  }

  #call(session: Session): void {
    let answered = false;
    const serial = this.#owe(
      'reliable',
      `the answer to ${session.performer.part.name}`,
      () => answered || !!session.ending,
    );
    session.room.call(Echo, { serial }).then(
      (result) => (answered = result.serial === serial) && this.#findings.counts.calls++,
      // The debt stands, unless the connection has ended.
      () => {},
    );
  }

  #changeShirt({ performer, room }: Session): void {
    // A player's shirts are all of one size, or the residents' would be noise in the measurement of memory.
    const bytes = this.#shirts.get(performer)?.bytes ?? 1 + this.#dice.below(MAX_ASSET_BYTES);
    const shirt = room.share(noise(bytes, this.#serial++));
    this.#shirts.get(performer)?.release();
    this.#shirts.set(performer, { ...shirt, bytes });
    performer.changeMeta({ shirt: shirt.hash });
  }

  #fetchShirt(session: Session, owner: Session): void {
    const shirt = this.#shirts.get(owner.performer);
    if (!shirt || owner === session) return;
    let fetched = false;
    const isVoid = (): boolean => !!(session.ending ?? owner.ending) || this.#shirts.get(owner.performer) !== shirt;
    const what = `the asset of ${owner.performer.part.name} for ${session.performer.part.name}`;
    this.#owe('asset', what, () => fetched || isVoid());
    session.room.fetch(shirt.hash).then(
      (bytes) => {
        fetched = true;
        this.#findings.counts.assets++;
        if (sha256(bytes) !== shirt.hash) this.#findings.fault('asset', `${what} is damaged`);
      },
      // The debt stands, unless the asset has gone.
      () => {},
    );
  }
}
