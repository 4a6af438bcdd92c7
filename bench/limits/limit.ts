/**
 * Does something at `size`, and checks the result at the far end. It throws if that is refused, or wrong. Where `size`
 * counts things that stay, such as avatars, it adds those that are lacking and checks them all.
 */
export type Attempt = (size: number) => unknown;

/** One limit that the manual states. */
export interface Limit {
  readonly what: string;
  readonly most: number;
  /** The least that must be refused, where the manual gives a round figure. Otherwise it is `most + 1`. */
  readonly tooMuch?: number;
  /** What the refusal must say. */
  readonly refusal: RegExp;
  /** Makes the objects under trial. They are tried at the limit, then past it, and then well within it. */
  open(): Attempt | Promise<Attempt>;
}

export const KIB = 2 ** 10;
export const MIB = 2 ** 20;

/** Adds to `items` until there are `count`. */
export function topUp<T>(items: T[], count: number, create: (index: number) => T): T[] {
  while (items.length < count) items.push(create(items.length));
  return items;
}
