import { type Bid, type Claim, MAX_CLAIM_COUNT } from '../claim.js';
import type { ClaimedPublication } from './parts.js';

/** The count of a claim that is to beat `bid`. */
export const countAfter = (bid: Bid | undefined, step = 1): number =>
  Math.min((bid?.claim.count ?? 0) + step, MAX_CLAIM_COUNT);

/** This player's claim on a prop, from when it is made until it is lost or given up. */
export class OwnClaim implements Bid {
  readonly id: string;
  readonly publication: ClaimedPublication;
  /** Whether it was won. */
  readonly outcome: Promise<boolean>;
  /** The best bid that there was before it. */
  readonly outbid: Bid | undefined;
  claim: Claim;
  /** Whether the game moves the prop on the strength of it. */
  moves: boolean;
  isWon = false;
  /** Whether it took the prop from an owner that it had not heard of, and so has no meta of the prop's own yet. */
  isBlind: boolean;
  /** Since when others have been able to hear of it. */
  sinceMs = Infinity;
  /** When it counts as won, if nothing beats it first. */
  wonAtMs = Infinity;
  /** When it was found beaten. The game goes on moving the prop until the winner's poses can be shown. */
  lostAtMs = Infinity;
  #settle!: (isWon: boolean) => void;

  constructor(publication: ClaimedPublication, claim: Claim, outbid: Bid | undefined, moves: boolean) {
    this.outbid = outbid;
    this.isBlind = !outbid && !claim.weak;
    this.id = publication.id;
    this.publication = publication;
    this.claim = claim;
    this.moves = moves;
    this.outcome = new Promise((resolve) => (this.#settle = resolve));
  }

  get isLost(): boolean {
    return this.lostAtMs < Infinity;
  }

  revise(changes: Partial<Claim>): void {
    this.publication.setClaim((this.claim = { ...this.claim, ...changes }));
  }

  win(): void {
    this.isWon = this.moves = true;
    this.#settle(true);
  }

  lose(nowMs: number): void {
    this.lostAtMs = Math.min(this.lostAtMs, nowMs);
  }

  end(): void {
    this.publication.unpublish();
    this.#settle(false);
  }
}
