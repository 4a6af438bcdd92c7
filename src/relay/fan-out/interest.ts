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

/** Priorities are reckoned in halvings of the rate. Every pair is rated twice a second, so those are whole 2^-16ths. */
const HALVING_BITS = 16;
const HALVING = 1 << HALVING_BITS;
/** Pressure is in quarters of a halving. */
const STEPS = 4;
const STEP = HALVING / STEPS;
/** A priority above 2^4 counts no further. */
const MIN_HALVINGS = -4 * HALVING;
/** An avatar in focus keeps its rate for two halvings longer than any other. */
const FOCUS_HALVINGS = MIN_HALVINGS - 2 * HALVING;
const MAX_PRESSURE = STEPS * (SLOWEST_TIER + 1) - FOCUS_HALVINGS / STEP;
/** An avatar drops a tier only once it is this far into the next, since each change costs a few larger packets. */
const HYSTERESIS = Math.round(0.15 * HALVING);
/** Pressure eases only as far as is sure to stay within this share of the host's limit. An estimate has its own margin. */
const EASING_SHARE = 0.86;

const float = /* @__PURE__ */ new Float32Array(1);
const floatBits = /* @__PURE__ */ new Int32Array(float.buffer);

/** log2(1 / priority), from the bits of 1 / priority²: exact at powers of two, and nearly so between them. */
function halvingsOf(inverseSquared: number): number {
  float[0] = inverseSquared;
  return Math.max(MIN_HALVINGS, (floatBits[0]! - (127 << 23)) >> (24 - HALVING_BITS));
}

/** Which tier one receiver gets each avatar at. */
export interface Interest {
  /** Rates the slots from `from` and before `to`, and calls `setTier` for each whose tier is not the one in `tiers`. */
  rate(from: number, to: number, tiers: Int8Array, setTier: (slot: number, tier: number) => void): void;
  /** Hears, before every avatar is rated again, what the present tiers need, as a share of what may be sent. */
  adapt(load: number, bottleneck: 'link' | 'limit'): void;
}

/** What the other nodes are sent: every avatar whose sender is on this one, at full rate. */
export function localAvatarsOf({ slots }: AvatarTable): Interest {
  return {
    rate(from, to, tiers, setTier) {
      for (let slot = from; slot < to; slot++) {
        const tier = slots[slot]?.local ? 0 : HIDDEN;
        if (tier !== tiers[slot]) setTier(slot, tier);
      }
    },
    adapt() {},
  };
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

  rate(from: number, to: number, tiers: Int8Array, setTier: (slot: number, tier: number) => void): void {
    const { slots, owners, positions } = this.#table;
    const { settings, strain } = this.#services;
    const { avatars: own, focus } = this.#player;
    const origins = this.#findOrigins();
    const perSquareMetre = settings.fullRateMetres ** -2;
    const hasRule = settings.priority !== undefined;
    const hasFocus = focus.size > 0;
    for (let slot = from; slot < to; slot++) {
      let tier = HIDDEN;
      if (
        owners[slot] !== undefined &&
        owners[slot] !== own &&
        !(this.#isOld && isExtended(slots[slot]!.description))
      ) {
        const squareMetres = squaredDistance(positions, slot, origins);
        const priority = hasRule ? this.#ask(slots[slot]!, Math.sqrt(squareMetres)) : 1;
        const halvings = halvingsOf(hasRule ? priority ** -2 : squareMetres * perSquareMetre || 0);
        const isFocused = hasFocus && focus.has(slots[slot]!.id);
        if (priority > 0) tier = this.#tierOf(slot, isFocused ? FOCUS_HALVINGS : halvings, tiers[slot]!, strain.level);
      }
      if (tier !== tiers[slot]) setTier(slot, tier);
    }
  }

  adapt(load: number, bottleneck: 'link' | 'limit'): void {
    const hold = !this.#slows ? undefined : this.#pressure > 0 ? bottleneck : 'strain';
    if (hold !== this.#hold) this.onHold?.((this.#hold = hold));
    if (load > 1) {
      const harmless = Math.floor(-this.#mostHalvings / STEP);
      const steps = Math.min(2 * STEPS, Math.ceil(STEPS * Math.log2(load)));
      this.#pressure = Math.min(Math.max(this.#pressure, harmless) + steps, MAX_PRESSURE);
    } else {
      const steps = Math.floor(STEPS * Math.log2((bottleneck === 'limit' ? EASING_SHARE : 1) / load));
      if (steps > 0) this.#pressure = Math.max(0, this.#pressure - steps);
    }
    this.#mostHalvings = MIN_HALVINGS;
    this.#slows = false;
  }

  /** x, y and z of each place that distances are measured from. */
  #findOrigins(): Float64Array {
    const { clientViewpoint, viewpoint = clientViewpoint, avatars } = this.#player;
    if (viewpoint) return Float64Array.of(viewpoint.x, viewpoint.y, viewpoint.z);
    const { positions } = this.#table;
    const origins = new Float64Array(3 * avatars.size);
    let at = 0;
    for (const { slot } of avatars as ReadonlySet<RelayedAvatar>) {
      for (let axis = 0; axis < 3; axis++) origins[at++] = positions[3 * slot + axis]!;
    }
    return origins;
  }

  #tierOf(slot: number, halvings: number, currentTier: number, strainLevel: number): number {
    if (halvings > this.#mostHalvings) this.#mostHalvings = halvings;
    // The slot breaks ties, so that a step of pressure moves a quarter of equal avatars and not all or none.
    const pressed = halvings + STEP * Math.max(0, this.#pressure - (slot & (STEPS - 1)));
    // Here and not before, so that it moves no avatar that is at full rate.
    const strained = pressed > (currentTier === 0 ? HYSTERESIS : 0) ? pressed + HALVING * strainLevel : pressed;
    if (strained > halvings && strained > HYSTERESIS) this.#slows = true;
    const beyond = strained - HALVING * currentTier;
    if (beyond > -HALVING && beyond <= HYSTERESIS && currentTier !== HIDDEN) return currentTier;
    return Math.max(0, Math.min((strained + HALVING - 1) >> HALVING_BITS, SLOWEST_TIER));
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

/** From the nearest of `origins` to the avatar in `slot`. Where either place is unknown, the avatar counts as near. */
function squaredDistance(positions: Float32Array, slot: number, origins: Float64Array): number {
  let least = origins.length > 0 ? Infinity : 0;
  for (let at = 0; at < origins.length; at += 3) {
    const dx = positions[3 * slot]! - origins[at]!;
    const dy = positions[3 * slot + 1]! - origins[at + 1]!;
    const dz = positions[3 * slot + 2]! - origins[at + 2]!;
    const squared = dx * dx + dy * dy + dz * dz;
    if (Number.isNaN(squared)) return 0;
    if (squared < least) least = squared;
  }
  return least;
}
