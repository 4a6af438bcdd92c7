/** What stands for a figure that has not been measured. */
export const UNKNOWN = '–';

/** Whole from 10 up, and to a tenth below. */
const brief = (value: number): string => String(Number(value.toFixed(value < 10 ? 1 : 0)));

/** Such as `840 B/s` or `12.4 kB/s`. A kB is 1,000 bytes. */
export function formatBytes(perSecond: number): string {
  if (perSecond < 999.5) return `${Math.round(perSecond)} B/s`;
  return perSecond < 999_950 ? `${(perSecond / 1e3).toFixed(1)} kB/s` : `${(perSecond / 1e6).toFixed(2)} MB/s`;
}

/** Such as `0.4 ms` or `62 ms`. */
export const formatMs = (ms: number | undefined): string => (ms === undefined ? UNKNOWN : `${brief(ms)} ms`);

/** A share of 0 to 1, such as `2.5%`. */
export const formatShare = (share: number | undefined): string =>
  share === undefined ? UNKNOWN : `${brief(100 * share)}%`;
