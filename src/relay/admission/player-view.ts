import { decodeFocus, decodeViewpoint, type RoomRecord } from '../../hosted/index.js';
import type { Position } from '../api.js';
import type { Member } from '../room/member.js';
import type { Services } from '../services.js';

/** Takes what a client says of its view, and sets as much of it on the member as the host allows. */
export class PlayerView {
  readonly #services: Services;
  readonly #member: Member;
  #asked: Position | undefined;
  #isNew = false;

  constructor(services: Services, member: Member) {
    this.#services = services;
    this.#member = member;
  }

  take(record: RoomRecord<'viewpoint' | 'focus'>): void {
    const { settings, counters } = this.#services;
    if (record.kind === 'focus') {
      const ids = decodeFocus(record);
      if (ids === 'malformed') counters.refuse(ids);
      else this.#member.focus = new Set(ids.slice(0, settings.limits.focusPerPlayer));
      return;
    }
    const point = decodeViewpoint(record);
    if (point === 'malformed') return counters.refuse(point);
    this.#asked = point && { x: point[0], y: point[1], z: point[2] };
    this.#isNew = true;
  }

  /** The game's rule is asked here, so at most once a round however much a client sends. */
  update(): void {
    if (!this.#isNew) return;
    this.#isNew = false;
    const asked = this.#asked;
    const { filterViewpoint = () => asked } = this.#services.settings;
    this.#member.clientViewpoint = asked && this.#services.faults.attempt(() => filterViewpoint(this.#member, asked));
  }
}
