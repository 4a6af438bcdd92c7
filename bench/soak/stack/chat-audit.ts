import type { HostedRoom } from 'posewire/room';
import type { Dice } from './dice.js';
import type { Findings } from './findings.js';
import type { Performer } from './performer.js';

/** A relay keeps a line for less long than this, so one that comes later is a stray. */
const MEMORY_MS = 70_000;

/** One session of a player. It lasts through reconnections, until they leave or go to another node. */
interface Stay {
  ending?: 'goodbye' | 'broken';
  /** When its connection opened. Infinity while it has none. */
  sinceMs: number;
  /** The newest line that it has had from each other stay. */
  readonly newest: WeakMap<Stay, number>;
}

interface Speaker {
  readonly name: string;
  readonly room: HostedRoom;
  stay?: Stay;
  /** Whether they have been sent to another node since they were last connected, or just before. */
  hasMoved: boolean;
}

/** A line of chat, or a tell. */
interface Line {
  readonly speaker: Speaker;
  readonly from: Stay;
  atMs: number;
  readonly waiting: Set<Stay>;
  heard: boolean;
}

/** Has players chat and tell, while they reconnect too, and checks that it all arrives once and in order. */
export class ChatAudit {
  readonly #findings: Findings;
  readonly #dice: Dice;
  readonly #deliveryMs: number;
  readonly #speakers = new Map<Performer, Speaker>();
  readonly #lines = new Map<number, Line>();
  #serial = 0;

  constructor(findings: Findings, dice: Dice, deliveryMs: number) {
    this.#findings = findings;
    this.#dice = dice;
    this.#deliveryMs = deliveryMs;
  }

  add(performer: Performer, room: HostedRoom): void {
    const findings = this.#findings;
    const speaker: Speaker = { name: performer.part.name, room, hasMoved: false };
    const begin = (): Stay => ({ sinceMs: findings.nowMs, newest: new WeakMap() });
    const expectMove = (event: string): void => {
      if (!speaker.hasMoved) findings.fault('reliable', `${speaker.name} heard "${event}" on their own node`);
    };
    this.#speakers.set(performer, speaker);
    room.on('connect', () => ((speaker.stay ??= begin()).sinceMs = findings.nowMs));
    room.on('lost', () => expectMove('lost'));
    room.on('missed', () => {
      expectMove('missed');
      speaker.stay!.ending = 'broken';
      speaker.stay = begin();
    });
    room.on('chat', (from, text) => this.#hear(speaker, Number(text), from?.id));
    room.on('tell', (from, name) => this.#hear(speaker, Number(name), from?.id));
  }

  /** Call it as a connection ends. */
  interrupt(performer: Performer): void {
    const speaker = this.#speakers.get(performer)!;
    if (!speaker.stay || speaker.stay.sinceMs === Infinity) return;
    speaker.stay.sinceMs = Infinity;
    speaker.hasMoved = false;
  }

  /** Their next connection is to another node. */
  move(performer: Performer): void {
    this.#speakers.get(performer)!.hasMoved = true;
  }

  remove(performer: Performer, saidGoodbye: boolean): void {
    const { stay } = this.#speakers.get(performer)!;
    if (stay) stay.ending = saidGoodbye ? 'goodbye' : 'broken';
    this.#speakers.delete(performer);
  }

  /** Call it once a second. */
  stir(): void {
    for (const performer of this.#speakers.keys()) if (this.#dice.onceIn(10)) this.say(performer);
  }

  say(performer: Performer): void {
    const speaker = this.#speakers.get(performer)!;
    const { room, stay: from } = speaker;
    if (!from) return;
    const isTell = this.#dice.onceIn(3);
    const waiting = new Set([...this.#speakers.values()].flatMap(({ stay }) => stay ?? []));
    if (isTell) waiting.delete(from);
    const text = String(this.#serial);
    this.#lines.set(this.#serial++, { speaker, from, atMs: this.#findings.nowMs, waiting, heard: false });
    void (isTell ? room.tell(text) : room.chat(text));
  }

  checkDebts(): void {
    const { nowMs } = this.#findings;
    for (const [serial, { speaker, from, atMs, waiting, heard }] of this.#lines) {
      if (nowMs - atMs > MEMORY_MS) this.#lines.delete(serial);
      // If the sender's session broke under it, it reaches everybody or nobody.
      if (from.ending === 'broken' && !heard) continue;
      const sentAtMs = heard || from.ending ? atMs : Math.max(atMs, from.sinceMs);
      for (const stay of waiting) {
        if (stay.ending || nowMs < Math.max(sentAtMs, stay.sinceMs) + this.#deliveryMs) continue;
        this.#findings.fault('reliable', `chat from ${speaker.name} did not arrive`);
        waiting.clear();
      }
    }
  }

  #hear({ name, stay }: Speaker, serial: number, fromId: string | undefined): void {
    const findings = this.#findings;
    const line = this.#lines.get(serial);
    if (!stay || !line || line.speaker.room.id !== fromId) return findings.fault('reliable', `${name} got stray chat`);
    if (serial <= (stay.newest.get(line.from) ?? -1)) {
      findings.fault('reliable', `${name} got chat ${serial} twice, or out of order`);
    }
    stay.newest.set(line.from, serial);
    // Its time runs from here, since its sender may have been away.
    if (!line.heard) line.atMs = findings.nowMs;
    line.heard = true;
    line.waiting.delete(stay);
    findings.counts.messages++;
  }
}
