import type { Rig } from '../../pose/index.js';
import { avatarIdOfProp, beats, type Bid, type Claim, MAX_CLAIM_COUNT, winnerOf } from '../claim.js';
import type { Library } from '../library.js';
import { copyMeta, isSameMeta } from '../messages.js';
import type { Meta, PublishOptions } from '../room.js';
import { countAfter, OwnClaim } from './own-claim.js';
import type { ClaimedPublication, PropLink, PropNews, Rival } from './parts.js';

/** With no judge, a claim counts as won once it has stood for this long, or twice that where packets get lost. */
const SETTLE_MS = 400;
/** A claim that has stood for this long was not part of a race. If a weak one beats it, its owner raises its count. */
const SENIOR_MS = 600;
/** An onlooker gives an owner this long to outbid a weak claim, before it believes that claim. */
const DOUBT_MS = 1500;
/** A loser waits this long at most for the winner's first pose. */
const HAND_OVER_MS = 600;
/** Nobody takes a prop over for this long, since the next owner's claim may arrive just after the last one's goodbye. */
const ORPHAN_MS = 100;
/** A weak claim that a host has refused is not made again for this long. */
const RETRY_MS = 3000;
/** Word of a removal is kept up for this long, for those who missed it. */
const TOMBSTONE_MS = 10_000;
/** A prop that this screen has not named is forgotten once nobody has sent it for this long. */
const FORGET_MS = 5000;

/** What the props of one room share. The room's `PropTable` provides it. */
export interface PropScreen {
  readonly link: PropLink;
  /** Undefined in a room that fetches no rigs, such as a replay. */
  readonly library: Library | undefined;
  readonly nowMs: number;
  /** Since when the room has been able to hear others. */
  readonly openedAtMs: number;
  /** Whether the game is capturing, so that it could move a prop. */
  readonly isActive: boolean;
  /** How long to listen for an owner before claiming a prop that seems free. */
  readonly listenMs: number;
  /** How long to let other players go first before taking a prop over. */
  readonly turnMs: number;
  /** Whether one more claim can be sent. If a limit is why not, the game is told. */
  mayBid(): boolean;
  tell(prop: SharedProp, news: PropNews): void;
}

/** How this screen would send a prop. */
export interface PropForm {
  rig: Rig;
  options: PublishOptions;
}

/** Who owns one prop, as this screen sees it. docs/formats/props.md gives the rules. */
export class SharedProp {
  readonly name: string;
  /** What riders and recorders call it. */
  readonly id: string;
  /** Set while the game has named it. */
  form: PropForm | undefined;
  /** The rival whose poses are shown. It stays, at its last pose, until there is another. */
  source: Rival | undefined;
  /** The rival that owns it, unless this player does. */
  holder: Rival | undefined;
  own: OwnClaim | undefined;
  owner: string | undefined;
  meta: Meta = {};
  readonly #screen: PropScreen;
  /** Each with the time at which it was first heard. */
  readonly #rivals = new Map<Rival, number>();
  /** The best bid that this screen has heard of or made, whether or not it still stands. */
  #top: Bid | undefined;
  #namedAtMs = 0;
  /** When it last had an owner. */
  #heldAtMs: number;
  /** After a refusal, when this screen may make a weak claim again. */
  #retryAtMs = -Infinity;
  #keptRig: Rig | undefined;
  /** What the game was last told, beside `owner`. */
  #wasMine = false;
  #wasLocked = false;
  /** Whether this screen has seen the prop with an owner, or has removed it. */
  #hasLived = false;
  /** Set while word of a removal has yet to go. It tries to send that, and says whether it did. */
  #sendTombstone: (() => boolean) | undefined;

  constructor(name: string, screen: PropScreen) {
    this.name = name;
    this.id = avatarIdOfProp(name);
    this.#screen = screen;
    this.#heldAtMs = screen.nowMs;
  }

  get mine(): boolean {
    return this.own !== undefined && this.own.moves && !this.own.claim.removed;
  }

  get locked(): boolean {
    return this.mine ? this.own!.claim.locked : this.#isLockedByHolder;
  }

  /** What the game's poses go to, while there is a claim to send them under. */
  get publication(): ClaimedPublication | undefined {
    return this.own?.claim.removed || this.#screen.link.unsupported ? undefined : this.own?.publication;
  }

  get rivals(): Iterable<Rival> {
    return this.#rivals.keys();
  }

  get isForgotten(): boolean {
    return !this.form && !this.own && this.#rivals.size === 0 && this.#screen.nowMs - this.#heldAtMs > FORGET_MS;
  }

  /** Whether another owner's poses are about to take the place of those that are shown. */
  get isChangingHands(): boolean {
    return this.holder !== undefined && this.holder !== this.source;
  }

  /** Notes a rival's first claim, or a change to it. */
  hear(rival: Rival): void {
    const { own } = this;
    if (!this.#rivals.has(rival)) this.#rivals.set(rival, this.#screen.nowMs);
    this.#note(rival);
    this.#retryAtMs = -Infinity;
    if (!own || !beats(own, rival)) return;
    // A rival that bids lower may have missed this player's claim.
    if (!this.#screen.link.isJudged) own.publication.refresh();
    if (!own.isBlind || own.isWon) return;
    // This player claimed the prop before hearing of its owner, and so takes over the owner's meta now.
    this.#showMeta(rival.newestMeta);
    this.setMeta(this.meta);
  }

  drop(rival: Rival): void {
    this.#rivals.delete(rival);
  }

  /** Lets this screen own the prop. If this screen has seen it alive and then removed, naming it makes it anew. */
  take(form: PropForm): void {
    const isRemoved = this.#hasLived && this.#top?.claim.removed;
    this.form = form;
    this.#namedAtMs = this.#screen.nowMs;
    this.keepRig(form.rig);
    if (isRemoved) this.source = this.holder = undefined;
    if (!this.holder) this.meta = copyMeta(form.options.meta ?? {});
    if (isRemoved) this.#bid({ count: countAfter(this.#top) }, true);
    else if (!this.#top && this.#screen.isActive) this.#adoptIfDue();
    // The game learns of this first owner from the prop that it is about to be given.
    this.owner = this.#findOwner();
    this.#wasMine = this.mine;
    this.#wasLocked = this.locked;
  }

  /** Keeps in the library the rig that the next owner will most likely use, so that it need not be fetched then. */
  keepRig(rig: Rig | undefined): void {
    const kept = this.#keptRig;
    if (kept === rig) return;
    this.#keptRig = rig;
    const { library } = this.#screen;
    library?.exchange(this, kept ? [kept.hash] : [], rig ? [rig.hash] : []);
    if (rig) library?.supply(rig);
  }

  /** Leaves the prop to the others. */
  release(): void {
    this.form = undefined;
    if (!this.own?.claim.removed) this.#endOwn();
    this.#announce();
  }

  /** Ends it with its room. */
  close(): void {
    this.form = this.holder = undefined;
    this.#endOwn();
    this.#announce();
  }

  claim(): Promise<boolean> {
    const { own } = this;
    if (own && this.mine && !own.isLost && (own.isWon || !own.claim.weak)) return own.outcome;
    this.#findHolder();
    if (!this.form || this.#isLockedByHolder || this.#top?.claim.removed || !this.#screen.mayBid())
      return Promise.resolve(false);
    const { outcome } = this.#bid({ count: countAfter(this.#top) }, true);
    this.#announce();
    return outcome;
  }

  setMeta(meta: Meta): void {
    this.meta = copyMeta(meta);
    this.own!.isBlind = false;
    this.own!.publication.setMeta(meta);
  }

  /** With no judge, a lock also outbids the claims that are on their way. A judge goes by which came first. */
  setLocked(locked: boolean): void {
    const own = this.own!;
    if (locked === own.claim.locked || own.isLost) return;
    const outbids = locked && !this.#screen.link.isJudged;
    own.revise(outbids ? { locked, count: countAfter(own, 2), weak: false } : { locked });
    this.#note(own);
  }

  /** Ends the prop for everyone. `timeMs` is a stamp, as for a pose. */
  remove(timeMs: number): boolean {
    if (!this.form || (this.locked && !this.mine)) return false;
    // Word of a removal is a claim too. It takes the place of this player's last one, or else needs room of its own.
    if (!this.own && !this.#screen.mayBid()) return false;
    const { rig } = this.form;
    const { publication } = this.#bid({ count: countAfter(this.#top, 2), removed: true }, false);
    // A claim is in a description, and that goes out only with a pose. Nobody shows this pose.
    this.#sendTombstone = () => publication.isDue(timeMs) && (publication.send(rig.rest, timeMs), true);
    this.#hasLived = true;
    this.#defend(this.own!, undefined);
    this.#vanish();
    return true;
  }

  /** Takes a judge's word on this player's claim: that it is won after `waitMs`, or with undefined that it is lost. */
  takeVerdict(waitMs: number | undefined): void {
    const { nowMs } = this.#screen;
    const own = this.own!;
    if (waitMs !== undefined) own.wonAtMs = Math.min(own.wonAtMs, nowMs + waitMs);
    else {
      own.lose(nowMs);
      if (own.claim.weak && !own.isWon) this.#retryAtMs = nowMs + RETRY_MS;
    }
  }

  update(): void {
    const { nowMs } = this.#screen;
    const best = this.#findHolder();
    if (this.own) this.#defend(this.own, best);
    const { holder } = this;
    if (this.own || this.#isHeld(holder)) this.#heldAtMs = nowMs;
    else this.#adoptIfDue();
    if (holder && !this.mine && !this.own?.claim.removed) this.#follow(holder);
    this.#announce();
  }

  /** Sets `holder`, and gives the best claim that still stands. They differ only while a weak one is doubted. */
  #findHolder(): Rival | undefined {
    const { link, nowMs } = this.#screen;
    const last = this.holder;
    let best = winnerOf(this.#rivals.keys());
    // With no judge a goodbye can be lost, so a claim that has once been beaten never counts again.
    if (best && !link.isJudged && this.#top && beats(this.#top, best)) best = undefined;
    const isDoubted = best?.claim.weak && !link.isJudged && nowMs - this.#rivals.get(best)! < DOUBT_MS;
    this.holder = isDoubted && this.#isHeld(last) ? last : best;
    return best;
  }

  get #isLockedByHolder(): boolean {
    return this.#isHeld(this.holder) && this.holder!.claim.locked;
  }

  /** Whether a rival's claim still stands, and its sender is there to move the prop. */
  #isHeld(rival: Rival | undefined): boolean {
    return !!rival && this.#rivals.has(rival) && !rival.claim.vacant && !this.#screen.link.isSilent?.(rival);
  }

  /** Keeps this player's claim up to date, and ends it once it is beaten. */
  #defend(own: OwnClaim, best: Rival | undefined): void {
    const { link, nowMs, isActive } = this.#screen;
    const { removed, vacant } = own.claim;
    if (link.isOpen) own.sinceMs = Math.min(own.sinceMs, nowMs);
    if (link.unsupported) own.win();
    if (!link.isJudged && nowMs - own.sinceMs >= (link.isLossy ? 2 : 1) * SETTLE_MS) own.wonAtMs = nowMs;
    if (removed && !link.unsupported && this.#sendTombstone?.()) this.#sendTombstone = undefined;

    const threat = link.isJudged ? best : this.#top;
    if (threat && !own.isLost && beats(threat, own)) {
      const isSenior = nowMs - own.sinceMs >= SENIOR_MS && (removed || (isActive && !vacant));
      if (link.isJudged || (best && !(best.claim.weak && isSenior))) own.lose(nowMs);
      else own.revise({ count: countAfter(threat), weak: false });
      this.#note(own);
    }
    if (own.isLost) {
      const isCovered = !this.mine || best?.claim.removed || best?.isDue(nowMs);
      if (isCovered || nowMs - own.lostAtMs >= HAND_OVER_MS) this.#endOwn();
    } else if (removed) {
      if (nowMs - own.sinceMs >= TOMBSTONE_MS) this.#endOwn();
    } else {
      if (nowMs >= own.wonAtMs) own.win();
      this.#hasLived ||= own.isWon;
      // The claim is vacant for as long as the game is not capturing.
      if (vacant === isActive) own.revise({ vacant: !isActive });
    }
  }

  /** Makes a weak claim on a prop that nobody holds: as the first to name it, or to take it over. */
  #adoptIfDue(): void {
    const { link, nowMs, openedAtMs, isActive, listenMs } = this.#screen;
    if (!this.form) return;
    if (!isActive || !link.isOpen) return void (this.#heldAtMs = this.#namedAtMs = nowMs);
    const top = this.#top;
    const freeMs = top ? this.#heldAtMs + ORPHAN_MS + this.#screen.turnMs : this.#namedAtMs;
    if (nowMs < Math.max(freeMs, openedAtMs) + listenMs || nowMs < this.#retryAtMs) return;
    if (!this.#screen.mayBid()) return void (this.#retryAtMs = nowMs + RETRY_MS);
    // Only a hostile player takes the count so high. Once that player has gone, counting starts again.
    if (top && top.claim.count >= MAX_CLAIM_COUNT / 2 && !this.holder) this.#top = undefined;
    // A judge may know of an owner that it hides from this player. So the game waits for the verdict before it moves
    // the prop, unless this is the first try and nobody is known to have claimed it.
    const movesAtOnce = !link.isJudged || (!top && this.#retryAtMs === -Infinity);
    this.#bid({ count: this.#top ? countAfter(top) : 0, weak: true }, movesAtOnce);
  }

  /** Shows the holder's poses once they are due. */
  #follow(holder: Rival): void {
    if (holder.claim.removed) return this.form ? this.#vanish() : undefined;
    if (holder !== this.source && !holder.isDue(this.#screen.nowMs)) return;
    this.source = holder;
    this.#hasLived = true;
    this.keepRig(holder.avatar.rig);
    this.#showMeta(holder.avatar.meta);
  }

  #showMeta(meta: Meta): void {
    const isChanged = !isSameMeta(meta, this.meta);
    this.meta = meta;
    if (isChanged) this.#screen.tell(this, { kind: 'meta' });
  }

  /** Publishes a claim in place of this player's last. If it `moves`, the prop is `mine` before the claim is won. */
  #bid(terms: Partial<Claim> & Pick<Claim, 'count'>, moves: boolean): OwnClaim {
    const { rig, options } = this.form!;
    const claim = { prop: this.name, weak: false, locked: false, vacant: false, removed: false, ...terms };
    const meta = this.mine || !this.holder ? this.meta : this.holder.newestMeta;
    const publication = this.#screen.link.publish(rig, { ...options, meta, claim });
    this.#endOwn();
    this.own = new OwnClaim(publication, claim, this.#top, moves);
    this.#note(this.own);
    this.#showMeta(meta);
    return this.own;
  }

  #endOwn(): void {
    const { own } = this;
    if (this.mine) this.source = undefined;
    this.own = this.#sendTombstone = undefined;
    // A claim that was lost without ever being won no longer counts as the best bid.
    if (own?.isLost && !own.isWon && this.#top?.id === own.id) this.#top = own.outbid;
    own?.end();
  }

  /** Tells the game that the prop has been removed. */
  #vanish(): void {
    this.form = this.source = undefined;
    this.owner = undefined;
    this.#wasMine = false;
    this.#screen.tell(this, { kind: 'removed' });
  }

  /** Keeps `#top` up to date. It takes a copy, since a bid's claim changes. */
  #note({ id, claim }: Bid): void {
    if (!this.#top || this.#top.id === id || beats({ id, claim }, this.#top)) this.#top = { id, claim };
  }

  #findOwner(): string | undefined {
    const { holder } = this;
    if (this.mine) return this.#screen.link.peer;
    return this.own?.claim.removed || holder?.claim.removed ? undefined : holder?.avatar.peer;
  }

  /** Tells the game of a new owner, or else of a lock that another player has set or lifted. */
  #announce(): void {
    const { mine, locked } = this;
    const owner = this.#findOwner();
    const hasNewOwner = owner !== this.owner || mine !== this.#wasMine;
    const hasNewLock = locked !== this.#wasLocked && !mine;
    this.owner = owner;
    this.#wasMine = mine;
    this.#wasLocked = locked;
    if (hasNewOwner) this.#screen.tell(this, { kind: 'owner' });
    else if (hasNewLock) this.#screen.tell(this, { kind: 'meta' });
  }
}
