/** Tells the game of a fault outside its control. */
export type Report = (code: string, message: string, cause?: unknown) => void;

/** Passes on only the first report of each code, for faults that would come again every frame. */
export function oncePerCode(report: Report): Report {
  const seen = new Set<string>();
  return (code, message, cause) => {
    if (seen.has(code)) return;
    seen.add(code);
    report(code, message, cause);
  };
}
