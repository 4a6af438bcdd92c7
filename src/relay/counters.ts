/** A host's running totals, as `host.stats` gives them. */
export class Counters {
  assetBytes = 0;
  clipBytes = 0;
  resumeBytes = 0;
  joins = 0;
  readonly packets = { sent: 0, received: 0 };
  readonly bytes = { sent: 0, received: 0 };
  readonly busBytes = { sent: 0, received: 0 };
  readonly poses = { sent: 0, received: 0, encoded: 0, skipped: 0 };
  readonly disconnections: Record<string, number> = {};
  readonly refused: Record<string, number> = {};

  refuse(code: string): void {
    this.refused[code] = (this.refused[code] ?? 0) + 1;
  }
}
