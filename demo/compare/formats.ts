// Figures as the page writes them.

const digits = (value: number, most: number): string =>
  value.toLocaleString('en', value >= 10 ** most ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: most });

/** Whole bytes, such as "2,016 B". */
export const formatBytes = (bytes: number): string => `${Math.round(bytes).toLocaleString('en')} B`;

/** In thousands of bytes a second, to two places where that is under 1. */
export const formatBandwidth = (bytesPerSecond: number): string =>
  `${(bytesPerSecond / 1000).toFixed(bytesPerSecond < 1000 ? 2 : 1)} kB/s`;

/** A share of 0 to 1, as a percentage. */
export const formatShare = (share: number): string => `${(100 * share).toFixed(1)}%`;

/** A length in metres, as millimetres. */
export function formatMillimetres(metres: number): string {
  const millimetres = 1000 * metres;
  return `${millimetres < 1 ? millimetres.toFixed(2) : digits(millimetres, 3)} mm`;
}
