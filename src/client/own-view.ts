import { describe } from '../base/index.js';
import { checkText } from '../bits/index.js';
import { encodeFocus, encodeViewpoint, MAX_FOCUS, type RoomLanes, TEXT_BYTES } from '../hosted/index.js';

/**
 * A viewpoint is sent at most this often, and only after it has moved this far. A host looks at distances twice a
 * second, and its tiers are tens of metres wide.
 */
const INTERVAL_MS = 500;
const STEP_METRES = 1;
/** What a float32 holds. */
const MAX_METRES = 3e38;

type Point = [number, number, number];

/** This player's viewpoint and focus, and what the host has been told of them. */
export class OwnView {
  #point: Point | undefined;
  #focus: readonly string[] = [];
  #toldPoint: Point | undefined;
  #toldFocus: readonly string[] = [];
  #pointDueMs = -Infinity;

  setViewpoint(position: Readonly<Point> | undefined): void {
    if (position === undefined) return void (this.#point = undefined);
    if (position?.length !== 3 || !position.every((value) => typeof value === 'number' && !Number.isNaN(value))) {
      throw new TypeError(`position must be [x, y, z] or undefined, got ${describe(position)}`);
    }
    const point = (this.#point ??= [0, 0, 0]);
    for (let axis = 0; axis < 3; axis++) point[axis] = Math.max(-MAX_METRES, Math.min(position[axis]!, MAX_METRES));
  }

  setFocus(ids: readonly string[]): void {
    if (!Array.isArray(ids)) throw new TypeError(`ids must be an array of avatars' ids, got ${describe(ids)}`);
    if (ids.length > MAX_FOCUS) throw new RangeError(`ids may name ${MAX_FOCUS} avatars, got ${ids.length}`);
    if (ids.length === this.#focus.length && ids.every((id, i) => id === this.#focus[i])) return;
    this.#focus = ids.map((id) => checkText("an avatar's id", id, TEXT_BYTES.id));
  }

  /** For a new connection, whose host knows nothing. */
  restart(): void {
    this.#toldPoint = undefined;
    // The lists are compared by identity. A new host starts with an empty one, so that need not be sent.
    this.#toldFocus = this.#focus.length > 0 ? [] : this.#focus;
    this.#pointDueMs = -Infinity;
  }

  send(lanes: RoomLanes, nowMs: number): void {
    if (this.#focus !== this.#toldFocus) lanes.sendRecord(encodeFocus((this.#toldFocus = this.#focus)));
    if (nowMs < this.#pointDueMs || !this.#hasMoved()) return;
    this.#pointDueMs = nowMs + INTERVAL_MS;
    this.#toldPoint = this.#point && [...this.#point];
    lanes.sendRecord(encodeViewpoint(this.#point));
  }

  #hasMoved(): boolean {
    const point = this.#point;
    const told = this.#toldPoint;
    if (!point || !told) return point !== told;
    return Math.hypot(point[0] - told[0], point[1] - told[1], point[2] - told[2]) >= STEP_METRES;
  }
}
