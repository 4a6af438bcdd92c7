import {
  avatarIdOfProp,
  type Candidate,
  type Claim,
  MAX_CLAIM_COUNT,
  SILENT_OWNER_MS,
  winnerOf,
} from '../../avatar/index.js';
import { TokenBucket } from '../../base/index.js';
import { bonesOf, costOfPose, encodeRecord } from '../../hosted/index.js';
import type { Rig } from '../../pose/index.js';
import type { RelayPlayer } from '../api.js';
import type { AvatarTable, Holding } from '../fan-out/avatar-table.js';
import type { RelayedAvatar } from '../fan-out/relayed-avatar.js';
import type { Services } from '../services.js';

/** A weak claim this young may only have overtaken a better one. */
const YOUNG_MS = 1000;
/** A claim may raise the count by this much, so that nobody can use the counts up. */
const MAX_RAISE = 65_536;
/** With other nodes, a claim is won only once a rival's has had time to cross the bus. */
const BUS_WAIT_MS = 200;
/** A player may claim all their props twice over at once, and then once in this many seconds. */
const CLAIM_SECONDS = 4;

/** Setting up this many rigs of the size that most props have counts as setting up one avatar's. */
export const SMALL_RIGS_PER_SET_UP = 8;
export const isSmall = (rig: Rig): boolean => bonesOf(rig) <= 16;

/** What claims need of their room. */
export interface ClaimRoom {
  readonly services: Services;
  readonly table: AvatarTable;
  readonly members: ReadonlyMap<string, RelayPlayer>;
}

/** Where claims come from. */
export interface Claimant {
  /** Whether it is on this node. Another node has judged its own players' claims. */
  readonly local: boolean;
  sendRecord(record: Uint8Array): void;
  remove(slot: number): void;
}

/** One source's claims on props. It judges a player's, and ends those that are outbid or fall silent. */
export class PropClaims {
  /** When the source last sent a pose. */
  heardAtMs = 0;
  readonly #room: ClaimRoom;
  readonly #claimant: Claimant;
  readonly #bySlot = new Map<number, Holding & { readonly prop: string }>();
  readonly #budget: TokenBucket;

  constructor(room: ClaimRoom, claimant: Claimant) {
    const perSecond = Math.max(room.services.settings.limits.propsPerPlayer, 64) / CLAIM_SECONDS;
    this.#room = room;
    this.#claimant = claimant;
    this.#budget = new TokenBucket(perSecond, 2 * CLAIM_SECONDS);
  }

  /** Whether a new or changed claim may stand. */
  allows({ peer }: Candidate, claim: Claim, known: RelayedAvatar | undefined): boolean {
    const { services, table, members } = this.#room;
    if (!this.#claimant.local) return true;
    const before = known?.description.claim;
    if (before) return before.count === claim.count && before.removed === claim.removed;
    const holder = table.holderOf(avatarIdOfProp(claim.prop));
    if (!mayDisplace(claim, holder, peer, services.loop.nowMs)) return false;
    const { allowClaim } = services.settings;
    const player = members.get(peer);
    if (!allowClaim || !player) return true;
    const isAllowed = services.faults.attempt(() => allowClaim(player, claim.prop, holder?.avatar)) === true;
    // The hook may have sent the player away.
    return isAllowed && members.get(peer) === player;
  }

  /** Why a player may not have a prop with `rig`, in place of `replaced` if there is one. */
  findExcess(rig: Rig, replaced: RelayedAvatar | undefined): { code: string; reason: string } | undefined {
    const { settings, loop } = this.#room.services;
    const { propsPerPlayer, bones, bonesPerPlayer } = settings.limits;
    let [count, total] = [1, bonesOf(rig)];
    for (const { avatar } of this.#bySlot.values()) {
      if (avatar !== replaced) [count, total] = [count + 1, total + bonesOf(avatar.rig)];
    }
    if (count > propsPerPlayer) return { code: 'too-many-avatars', reason: `a player may own ${propsPerPlayer} props` };
    if (bonesOf(rig) > bones || total > bonesPerPlayer) {
      const reason = `a prop may have ${bones} bones and weights, and a player's props ${bonesPerPlayer} together`;
      return { code: 'too-many-bones', reason };
    }
    const cost = isSmall(rig) ? 1 : SMALL_RIGS_PER_SET_UP * costOfPose(rig);
    if (this.#budget.take(loop.nowMs, cost)) return undefined;
    return { code: 'rate-limited', reason: 'props were claimed too often' };
  }

  /** Notes a claim that has been admitted, and ends whichever claims on its prop now lose. */
  add(slot: number, avatar: RelayedAvatar, first: Claim): void {
    const { services, table } = this.#room;
    const { prop } = first;
    const key = avatarIdOfProp(prop);
    const holding = {
      id: avatar.id,
      prop,
      avatar,
      sinceMs: (this.heardAtMs = services.loop.nowMs),
      get claim(): Claim {
        return avatar.description?.claim ?? first;
      },
      end: () => this.#end(slot, prop),
    };
    const holdings = table.props.get(key) ?? new Set();
    this.#bySlot.set(slot, holding);
    table.props.set(key, holdings.add(holding));
    const winner = this.#claimant.local ? holding : winnerOf(holdings);
    for (const other of holdings) if (other !== winner && other !== holding) other.end();
    const waitMs = services.settings.bus ? BUS_WAIT_MS : 0;
    if (this.#claimant.local) this.#claimant.sendRecord(encodeRecord('verdict', { slot, prop, won: 1, waitMs }));
  }

  /** Tells a player that a claim is lost. */
  refuse(slot: number, prop: string): void {
    if (this.#claimant.local) this.#claimant.sendRecord(encodeRecord('verdict', { slot, prop }));
  }

  forget(slot: number): void {
    const holding = this.#bySlot.get(slot);
    if (!holding) return;
    const { props } = this.#room.table;
    const key = avatarIdOfProp(holding.prop);
    this.#bySlot.delete(slot);
    props.get(key)!.delete(holding);
    if (props.get(key)!.size === 0) props.delete(key);
  }

  /** Frees the props of a player who has fallen silent, long before their connection times out. */
  update(nowMs: number): void {
    if (this.#bySlot.size === 0 || nowMs - this.heardAtMs <= SILENT_OWNER_MS) return;
    for (const holding of this.#bySlot.values()) holding.end();
  }

  #end(slot: number, prop: string): void {
    if (!this.#claimant.local) return;
    this.#claimant.remove(slot);
    this.refuse(slot, prop);
  }
}

/** Of two claims with one count, the first to come wins. A weak claim wins only a prop that is not being looked after. */
function mayDisplace(claim: Claim, holder: Holding | undefined, peer: string, nowMs: number): boolean {
  if (!holder) return claim.count < MAX_CLAIM_COUNT / 2;
  const held = holder.claim;
  const raise = claim.count - held.count;
  if (raise <= 0 || raise > MAX_RAISE) return false;
  if (holder.avatar.peer === peer || held.vacant) return true;
  return claim.weak ? held.weak && nowMs - holder.sinceMs < YOUNG_MS : !held.locked;
}
