import { checkText } from '../../bits/index.js';
import { readTell, type RoomRecord, TEXT_BYTES } from '../../hosted/index.js';
import type { Member } from '../room/member.js';
import type { HostRoom } from '../room/room.js';
import type { PlayerQuota } from './player-quota.js';

/** Holds what one player says to the host's rates and the game's rules, and passes on the rest. */
export class PlayerSpeech {
  readonly #room: HostRoom;
  readonly #member: Member;
  readonly #quota: PlayerQuota;

  constructor(room: HostRoom, member: Member, quota: PlayerQuota) {
    this.#room = room;
    this.#member = member;
    this.#quota = quota;
  }

  /** Says whether it was passed on. */
  take(record: RoomRecord<'chat' | 'tell' | 'rename'>): boolean {
    if (!this.#quota.may(record.kind === 'tell' ? 'tell' : 'chat')) return false;
    if (record.kind === 'chat') return this.#chat(record.text);
    return record.kind === 'tell' ? this.#tell(record) : this.#rename(record.name);
  }

  #chat(said: string): boolean {
    const { filterChat = () => said } = this.#room.services.settings;
    const text = this.#ask(() => {
      const filtered = filterChat(this.#member, said);
      return filtered === undefined ? undefined : checkText('the result of filterChat', filtered, TEXT_BYTES.chat);
    });
    if (text !== undefined) this.#room.messenger.chat(this.#member, text, true);
    return text !== undefined;
  }

  #tell(record: RoomRecord<'tell'>): boolean {
    const { settings, counters } = this.#room.services;
    const { allowTell = () => true } = settings;
    const told = readTell(record);
    if (!told) counters.refuse('malformed');
    if (!told || this.#ask(() => allowTell(this.#member, told.name, told.data, told.to)) !== true) return false;
    return this.#room.messenger.tell(this.#member, record, true);
  }

  #rename(name: string): boolean {
    const member = this.#member;
    // An `admit` may be there to check names, and would never see this one.
    const { admit, allowRename = () => !admit } = this.#room.services.settings;
    if (member.isNameGiven || this.#ask(() => allowRename(member, name)) !== true) return false;
    this.#room.messenger.rename(member, name);
    return true;
  }

  /** The game's answer. Undefined when it throws, or sends the player away. */
  #ask<T>(rule: () => T): T | undefined {
    const answer = this.#room.services.faults.attempt(rule);
    return this.#room.members.get(this.#member.id) === this.#member ? answer : undefined;
  }
}
