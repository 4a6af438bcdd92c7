import type { RemoteAvatar } from '../room/index.js';

/** One avatar's part of the download. */
export interface AvatarShare {
  readonly avatar: RemoteAvatar;
  readonly bytesPerSecond: number;
  readonly delayMs: number;
}

/** The avatars together, and the costliest of them. */
export interface Crowd {
  readonly count: number;
  readonly bytesPerSecond: number;
  /** The mean playout delay. Undefined with no avatars. */
  readonly delayMs: number | undefined;
  /** In the order in which they joined, so that a row stays where the eye left it. */
  readonly listed: readonly AvatarShare[];
}

/** To take a listed avatar's place, another must cost this much more. Otherwise a crowd of equals would flicker. */
const INCUMBENT_LEAD = 1.25;

/** Sums the avatars' `rates` up, and lists the `most` costliest. `listedBefore` holds the ids that the last call listed. */
export function surveyCrowd(
  avatars: Iterable<RemoteAvatar>,
  rates: ReadonlyMap<string, number> | undefined,
  most: number,
  listedBefore: ReadonlySet<string>,
): Crowd {
  const shares = Array.from(avatars, (avatar, order) => {
    const { delayMs } = avatar.stats;
    const bytesPerSecond = rates?.get(avatar.id) ?? 0;
    const claim = bytesPerSecond * (listedBefore.has(avatar.id) ? INCUMBENT_LEAD : 1);
    return { avatar, bytesPerSecond, delayMs, claim, order };
  });
  const sum = (figure: 'bytesPerSecond' | 'delayMs'): number => shares.reduce((all, one) => all + one[figure], 0);
  const costliest = most > 0 ? shares.sort((a, b) => b.claim - a.claim).slice(0, most) : [];
  return {
    count: shares.length,
    bytesPerSecond: sum('bytesPerSecond'),
    delayMs: shares.length > 0 ? sum('delayMs') / shares.length : undefined,
    listed: costliest.sort((a, b) => a.order - b.order),
  };
}
