import { isClip, type Resource, type Work } from '../../avatar/index.js';
import { TokenBucket } from '../../base/index.js';
import type { Clip } from '../../clip/index.js';
import { bonesOf, BURST_SECONDS, costOfPose } from '../../hosted/index.js';
import type { Rig } from '../../pose/index.js';
import type { RelayAvatar } from '../api.js';
import type { Rejection, SourceQuota } from '../room/avatar-intake.js';
import type { Services } from '../services.js';

/** New rigs and new streams of poses cost far more than their bytes. Every avatar can have both, twice, at once. */
const SETUP_BURST_SECONDS = 8;
const NOTICE_MS = 1000;
/** A clip's setup counts once for each this much of its memory. */
const CLIP_BYTES_PER_TOKEN = 2 ** 18;
/** A rig's counts as a pose of it does. One that proves malformed counts as the largest. */
const MALFORMED_TOKENS = 16;

type Action = Work | 'chat' | 'tell';

/** Holds one player to the host's limits. */
export class PlayerQuota implements SourceQuota {
  readonly #services: Services;
  readonly #avatars: ReadonlySet<RelayAvatar>;
  readonly #notify: (notice: Rejection) => void;
  readonly #buckets: Record<Action, TokenBucket>;
  #noticeAtMs = -Infinity;

  /** `avatars` are the player's own, and `notify` tells them that something has been dropped. */
  constructor(services: Services, avatars: ReadonlySet<RelayAvatar>, notify: (notice: Rejection) => void) {
    const { limits } = services.settings;
    this.#services = services;
    this.#avatars = avatars;
    this.#notify = notify;
    this.#buckets = {
      pose: new TokenBucket(limits.posesPerSecond, BURST_SECONDS),
      event: new TokenBucket(limits.eventsPerSecond, BURST_SECONDS),
      chat: new TokenBucket(limits.chatsPerSecond, BURST_SECONDS),
      tell: new TokenBucket(limits.tellsPerSecond, BURST_SECONDS),
      setup: new TokenBucket(Math.max(4, limits.avatarsPerPlayer / 2), SETUP_BURST_SECONDS),
    };
  }

  may(action: Action): boolean {
    const { settings, counters, loop } = this.#services;
    if (this.#buckets[action].take(loop.nowMs)) return true;
    counters.refuse('rate-limited');
    if (action === 'setup' || loop.nowMs < this.#noticeAtMs) return false;
    this.#noticeAtMs = loop.nowMs + NOTICE_MS;
    const reason = `the host passes on ${settings.limits[`${action}sPerSecond`]} ${action}s a second, and dropped the rest`;
    this.#notify({ code: 'rate-limited', reason });
    return false;
  }

  charge(work: Work, resource: Resource | undefined, times = 1): void {
    let tokens = MALFORMED_TOKENS;
    if (resource) tokens = isClip(resource) ? resource.memoryBytes / CLIP_BYTES_PER_TOKEN : costOfPose(resource);
    // `may` has taken the first.
    this.#buckets[work].spend(times * Math.ceil(tokens) - 1);
  }

  mayKeep(clip: Clip, held: Iterable<Clip>): boolean {
    const { settings, counters } = this.#services;
    const { clipBytesPerPlayer } = settings.limits;
    if ([clip, ...held].reduce((sum, { memoryBytes }) => sum + memoryBytes, 0) <= clipBytesPerPlayer) return true;
    counters.refuse('too-many-clips');
    const reason = `a player's clips may take ${clipBytesPerPlayer} bytes of memory, so poses travel without the rest`;
    this.#notify({ code: 'too-many-clips', reason });
    return false;
  }

  findObjection(rig: Rig, replaced: RelayAvatar | undefined): Rejection | undefined {
    const { avatarsPerPlayer, bones, bonesPerPlayer } = this.#services.settings.limits;
    const others = [...this.#avatars].filter((avatar) => avatar !== replaced);
    if (others.length >= avatarsPerPlayer) {
      return { code: 'too-many-avatars', reason: `a player may have ${avatarsPerPlayer} avatars` };
    }
    let reason: string | undefined;
    if (bonesOf(rig) > bones) reason = `an avatar may have ${bones} bones and weights, and this has ${bonesOf(rig)}`;
    else if (others.reduce((sum, avatar) => sum + bonesOf(avatar.rig), bonesOf(rig)) > bonesPerPlayer) {
      reason = `a player's avatars may have ${bonesPerPlayer} bones and weights together`;
    }
    return reason === undefined ? undefined : { code: 'too-many-bones', reason };
  }
}
