import { type HoldReason, isExtended } from '../../avatar/index.js';
import type { RelayPlayer } from '../api.js';
import type { Faults } from '../faults.js';
import type { Settings } from '../settings.js';
import type { AvatarTable } from './avatar-table.js';
import type { RelayedAvatar } from './relayed-avatar.js';
import { SLOWEST_TIER } from './relayed-pose.js';
import type { Strain } from './strain.js';

/** The tier of an avatar that a receiver is not sent. No rank reaches it. */
export const HIDDEN = 127;

/** Priorities are reckoned in halvings of the rate, and pressure in quarters of one. */
const STEPS = 4;
/** A priority above 2^4 counts no further. */
const MIN_HALVINGS = -4;
/** An avatar in focus keeps its rate for two halvings longer than any other. */
const FOCUS_HALVINGS = MIN_HALVINGS - 2;
const MAX_PRESSURE = STEPS * (SLOWEST_TIER - FOCUS_HALVINGS + 1);
/** An avatar drops a tier only once it is this far into the next, since each change costs a few larger packets. */
const HYSTERESIS = 0.15;
/** Pressure eases only as far as is sure to stay within this share of the host's limit. An estimate has its own margin. */
const EASING_SHARE = 0.86;

const float = /* @__PURE__ */ new Float32Array(1);
const floatBits = /* @__PURE__ */ new Int32Array(float.buffer);

/** log2, exact at powers of two and a straight line between them. `Math.log2` would be half the cost of rating a pair. */
function roughLog2(value: number): number {
  float[0] = value;
  return floatBits[0]! / 2 ** 23 - 127;
}

/** Which tier one receiver gets each avatar at. */
export interface Interest {
  /** Called before a run of `tierOf`. */
  look(): void;
  tierOf(slot: number, currentTier: number): number;
  /** Hears, before every avatar is rated again, what the present tiers need, as a share of what may be sent. */
  adapt(load: number, bottleneck: 'link' | 'limit'): void;
}

/** What interest goes by. */
export interface InterestServices {
  readonly settings: Pick<Settings, 'priority' | 'fullRateMetres'>;
  readonly strain: Strain;
  readonly faults: Faults;
}

/**
 * Tiers by distance or by the game's rule. When they need more than may be sent, pressure moves every avatar towards
 * the slower tiers by just that much, so that what is left out is left out evenly and receivers still share encodings.
 * It makes no estimate of its own, and so is gone as soon as the link has room.
 */
export class PlayerInterest implements Interest {
  /** Hears why avatars are slowed, whenever that changes. */
  onHold: ((reason: HoldReason | undefined) => void) | undefined;
  readonly #services: InterestServices;
  readonly #table: AvatarTable;
  readonly #player: RelayPlayer;
  /** Whether their client is of the first release, which cannot show extended avatars. */
  readonly #isOld: boolean;
  /** x, y and z of each place that distances are measured from. */
  readonly #origins: number[] = [];
  #pressure = 0;
  /** Whether pressure or strain has slowed an avatar since the last review, and what was last said of that. */
  #slows = false;
  #hold: HoldReason | undefined;
  #mostHalvings = MIN_HALVINGS;

  constructor(services: InterestServices, table: AvatarTable, player: RelayPlayer & { readonly level: number }) {
    this.#isOld = player.level < 2;
    this.#services = services;
    this.#table = table;
    this.#player = player;
  }

  look(): void {
    const { clientViewpoint, viewpoint = clientViewpoint, avatars } = this.#player;
    const { positions } = this.#table;
    const origins = this.#origins;
    origins.length = 0;
    if (viewpoint) return void origins.push(viewpoint.x, viewpoint.y, viewpoint.z);
    for (const { slot } of avatars as ReadonlySet<RelayedAvatar>) {
      origins.push(positions[3 * slot]!, positions[3 * slot + 1]!, positions[3 * slot + 2]!);
    }
  }

  tierOf(slot: number, currentTier: number): number {
    const { slots, owners } = this.#table;
    const { settings, strain } = this.#services;
    if (owners[slot] === undefined || owners[slot] === this.#player.avatars) return HIDDEN;
    if (this.#isOld && isExtended(slots[slot]!.description)) return HIDDEN;
    const metres = this.#distanceTo(slot);
    const priority = settings.priority ? this.#ask(slots[slot]!, metres) : settings.fullRateMetres / metres || 1e-9;
    if (!(priority > 0)) return HIDDEN;

    const { focus } = this.#player;
    const isFocused = focus.size > 0 && focus.has(slots[slot]!.id);
    const halvings = isFocused ? FOCUS_HALVINGS : Math.max(MIN_HALVINGS, roughLog2(1 / priority));
    if (halvings > this.#mostHalvings) this.#mostHalvings = halvings;
    // The slot breaks ties, so that a step of pressure moves a quarter of equal avatars and not all or none.
    const pressed = halvings + Math.max(0, this.#pressure - (slot % STEPS)) / STEPS;
    // Here and not before, so that it moves no avatar that is at full rate.
    const strained = pressed > (currentTier === 0 ? HYSTERESIS : 0) ? pressed + strain.level : pressed;
    if (strained > halvings && strained > HYSTERESIS) this.#slows = true;
    if (strained > currentTier && strained <= currentTier + HYSTERESIS) return currentTier;
    return Math.max(0, Math.min(Math.ceil(strained), SLOWEST_TIER));
  }

  adapt(load: number, bottleneck: 'link' | 'limit'): void {
    const hold = !this.#slows ? undefined : this.#pressure > 0 ? bottleneck : 'strain';
    if (hold !== this.#hold) this.onHold?.((this.#hold = hold));
    if (load > 1) {
      const harmless = Math.floor(-STEPS * this.#mostHalvings);
      const steps = Math.min(2 * STEPS, Math.ceil(STEPS * Math.log2(load)));
      this.#pressure = Math.min(Math.max(this.#pressure, harmless) + steps, MAX_PRESSURE);
    } else {
      const steps = Math.floor(STEPS * Math.log2((bottleneck === 'limit' ? EASING_SHARE : 1) / load));
      if (steps > 0) this.#pressure = Math.max(0, this.#pressure - steps);
    }
    this.#mostHalvings = MIN_HALVINGS;
    this.#slows = false;
  }

  /** From the nearest origin. Where either place is unknown, the avatar counts as near. */
  #distanceTo(slot: number): number {
    const { positions } = this.#table;
    const origins = this.#origins;
    let squared = origins.length > 0 ? Infinity : 0;
    for (let at = 0; at < origins.length; at += 3) {
      const dx = positions[3 * slot]! - origins[at]!;
      const dy = positions[3 * slot + 1]! - origins[at + 1]!;
      const dz = positions[3 * slot + 2]! - origins[at + 2]!;
      squared = Math.min(squared, dx * dx + dy * dy + dz * dz);
    }
    return Math.sqrt(squared) || 0;
  }

  /** A rule that throws hides the avatar, since it may be there to keep a secret. */
  #ask(avatar: RelayedAvatar, metres: number): number {
    const { settings, faults } = this.#services;
    try {
      return settings.priority!(this.#player, avatar, metres);
    } catch (error) {
      faults.report(error);
      return 0;
    }
  }
}
