/**
 * Which earlier frames a packet refers to, packed in one small integer so that it can key a cache: how many (0 to 3),
 * the age of the newest, and the gap between them.
 */
export type ReferencePlan = number;

/** How many sequence numbers each end keeps frames for. No reference is this old. */
export const WINDOW = 64;

export const planOf = (count: number, age: number, gap: number): ReferencePlan => (gap << 8) | (age << 2) | count;
export const countOf = (plan: ReferencePlan): number => plan & 3;
export const ageOf = (plan: ReferencePlan): number => (plan >> 2) & 63;
export const gapOf = (plan: ReferencePlan): number => plan >> 8;
/** The age of the oldest reference. */
export const reachOf = (plan: ReferencePlan): number => ageOf(plan) + gapOf(plan) * (countOf(plan) - 1);

/** No references. */
export const KEYFRAME: ReferencePlan = 0;
/** The three frames just before: all that an ordered stream needs once it runs. */
export const STEADY: ReferencePlan = /* @__PURE__ */ planOf(3, 1, 1);
