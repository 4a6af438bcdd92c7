// Tries the limits of the layer that its argument names, and prints a `Trial` for each as a line of JSON.
import type { Attempt, Limit } from './limit.js';

/** What came of one limit. Times are of the CPU. */
export interface Trial {
  readonly what: string;
  readonly most: number;
  /** At a tenth of the limit, at the limit, and past it. */
  readonly tenthMs: number;
  readonly mostMs: number;
  readonly refusalMs: number;
  /** Of the process so far. */
  readonly peakMib: number;
  readonly fault: string | undefined;
}

function explain(error: unknown): string {
  const { code = '', message } = error as { code?: string; message: string };
  return `${code} ${message}`.trim().split('\n')[0]!;
}

async function time(attempt: Attempt, size: number): Promise<{ ms: number; refusal: string | undefined }> {
  const start = process.cpuUsage();
  let refusal: string | undefined;
  try {
    await attempt(size);
  } catch (error) {
    refusal = explain(error);
  }
  const { user, system } = process.cpuUsage(start);
  return { ms: (user + system) / 1000, refusal };
}

async function tryLimit({ what, most, tooMuch = most + 1, refusal, open }: Limit): Promise<Trial> {
  const tenth = Math.ceil(most / 10);
  const warmUp = await time(await open(), tenth);
  const small = await time(await open(), tenth);
  const attempt = await open();
  const at = await time(attempt, most);
  const past = await time(attempt, tooMuch);
  const after = await time(attempt, tenth);
  const faults = {
    'at a tenth': warmUp.refusal ?? small.refusal,
    'at the limit': at.refusal,
    'past the limit': past.refusal !== undefined && refusal.test(past.refusal) ? undefined : (past.refusal ?? 'taken'),
    afterwards: after.refusal,
  };
  const fault = Object.entries(faults).find(([, words]) => words !== undefined);
  const peakMib = process.resourceUsage().maxRSS / 1024;
  return { what, most, tenthMs: small.ms, mostMs: at.ms, refusalMs: past.ms, peakMib, fault: fault?.join(': ') };
}

const { limits } = (await import(`./layers/${process.argv[2]}.js`)) as { limits: readonly Limit[] };
for (const limit of limits) {
  globalThis.gc!();
  console.log(JSON.stringify(await tryLimit(limit)));
}
// Servers and sockets are still open.
process.stdout.write('', () => process.exit(0));
