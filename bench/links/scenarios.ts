// What can go wrong with one player's link. Each scenario has a sender of three avatars, a viewer and a bystander.
import type { RoomKind, Wire } from './network.js';
import { measureRate, type Sight, Trial } from './trial.js';

/** Whose link has the trouble: the sender's uplink, or the viewer's downlink. */
export type Side = 'uplink' | 'downlink';

export interface Outcome {
  /** What the viewer saw while the trouble lasted, and once it had passed. */
  readonly during: Sight;
  readonly after: Sight;
  /** What the bystander got meanwhile, as shares of the usual: bytes, and poses. */
  readonly bystanderBytes: number;
  readonly bystanderRate: number;
}

interface Trouble {
  readonly durationMs: number;
  /** `streamBytesPerSecond` is what the wire carried before. */
  start(wire: Wire, streamBytesPerSecond: number, back: Wire): void;
  end(wire: Wire, back: Wire): void;
}

export interface Setting {
  readonly kind: RoomKind;
  readonly side: Side;
  readonly hiddenBytes?: number;
  readonly ordered?: boolean;
  readonly seed?: number;
}

const AFTER_MS = 12_000;

function runTrouble({ kind, side, hiddenBytes = 0, ordered, seed }: Setting, trouble: Trouble): Outcome {
  const trial = new Trial(kind, seed);
  const link = { up: { hiddenBytes }, down: { hiddenBytes }, ordered };
  const [sender, viewer, bystander] = [trial.join(3, link), trial.join(0, link), trial.join(0, link)];
  const [wire, back] = side === 'uplink' ? [sender.up, sender.down] : [viewer.down, viewer.up];
  const watch = (durationMs: number): Sight[] => trial.watch(durationMs, sender.ids, viewer, bystander);
  trial.run(3000);
  const before = wire.bytes;
  const usual = measureRate(trial.network, [bystander.down], () => trial.run(8000));

  trouble.start(wire, (wire.bytes - before) / 8, back);
  let sights: Sight[] = [];
  let after: Sight[] = [];
  const bytes = measureRate(trial.network, [bystander.down], () => {
    sights = watch(trouble.durationMs);
    trouble.end(wire, back);
    after = watch(AFTER_MS);
  });
  return { during: sights[0]!, after: after[0]!, bystanderBytes: bytes / usual, bystanderRate: sights[1]!.rate / 30 };
}

/** Nothing gets through, either way. */
export function runOutage(setting: Setting, durationMs: number): Outcome {
  const set = (isOut: boolean, ...wires: Wire[]): void => wires.forEach((wire) => wire.setOutage(isOut));
  return runTrouble(setting, {
    durationMs,
    start: (wire, _, back) => set(true, wire, back),
    end: (...wires) => set(false, ...wires),
  });
}

/** The link carries only `share` of the stream. */
export function runNarrowLink(setting: Setting, share: number, durationMs = 30_000): Outcome {
  return runTrouble(setting, {
    durationMs,
    start: ({ link }, stream) => link.configure({ bytesPerSecond: share * stream }),
    end: ({ link }) => link.configure({ bytesPerSecond: Infinity }),
  });
}

/** Every packet takes `extraMs` longer for a while, as when a phone changes cell. */
export function runSpike(setting: Setting, extraMs: number, durationMs: number): Outcome {
  return runTrouble(setting, {
    durationMs,
    start: ({ link }) => link.configure({ latencyMs: 20 + extraMs }),
    end: ({ link }) => link.configure({ latencyMs: 20 }),
  });
}
