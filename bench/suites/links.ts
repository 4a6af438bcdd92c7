import { type Outcome, runNarrowLink, runOutage, runSpike, type Setting } from '../links/scenarios.js';
import type { Suite, Table, Target } from '../suite.js';

const HIDDEN_BYTES = 65_536;
const SETTINGS: readonly Setting[] = (['broadcast', 'relay'] as const).flatMap((kind) =>
  (['uplink', 'downlink'] as const).map((side) => ({ kind, side })),
);

interface Run {
  readonly setting: Setting;
  readonly trouble: string;
  readonly outcome: Outcome;
}

function tableOf(title: string, runs: readonly Run[], note: string): Table {
  const rows = runs.map(({ setting, trouble, outcome: { during, after, bystanderBytes, bystanderRate } }) => ({
    room: setting.kind,
    link: setting.side,
    trouble,
    'age p50 ms': during.medianAgeMs,
    'age max ms': during.worstAgeMs,
    'poses/s': during.rate,
    'frozen %': 100 * during.frozenShare,
    'then full rate ms': after.fullRateAfterMs < Infinity ? after.fullRateAfterMs : 'over 11,000',
    'then frozen ms': 12_000 * after.frozenShare,
    "bystander's bytes": bystanderBytes,
    "bystander's rate": bystanderRate,
  }));
  return { title, rows, note };
}

function worstOf(
  name: string,
  unit: string,
  runs: readonly Run[],
  read: (outcome: Outcome) => number,
  limit: number,
): Target {
  return { name, unit, measured: Math.max(...runs.map(({ outcome }) => read(outcome))), rule: '<=', limit };
}

export const suite: Suite = {
  about: 'outages, narrow links and delay spikes, in both kinds of room',
  async run({ progress }) {
    const each = <T>(troubles: readonly T[], run: (setting: Setting, trouble: T) => Omit<Run, 'setting'>): Run[] =>
      SETTINGS.flatMap((setting) => troubles.map((trouble) => ({ setting, ...run(setting, trouble) })));
    progress('outages');
    const outages = each([1, 3, 8], (setting, seconds) => ({
      trouble: `${seconds} s`,
      outcome: runOutage({ ...setting, hiddenBytes: HIDDEN_BYTES }, 1000 * seconds),
    }));
    progress('narrow links');
    const widths = [50, 80, 100, 120].flatMap((percent) =>
      [0, HIDDEN_BYTES].map((hiddenBytes) => ({ percent, hiddenBytes })),
    );
    const narrow = each(widths, (setting, { percent, hiddenBytes }) => ({
      trouble: `${percent}%${hiddenBytes ? ', hidden' : ''}`,
      outcome: runNarrowLink({ ...setting, hiddenBytes }, percent / 100),
    }));
    progress('spikes');
    const spikes = each(
      [
        [200, 500],
        [600, 2000],
        [1200, 1000],
      ] as const,
      (setting, [extraMs, durationMs]) => ({
        trouble: `+${extraMs} ms for ${durationMs} ms`,
        outcome: runSpike({ ...setting, hiddenBytes: HIDDEN_BYTES }, extraMs, durationMs),
      }),
    );

    // A forwarding server cannot thin poses for one player, and their sender must not.
    const governed = narrow.filter(({ setting }) => setting.kind === 'relay' || setting.side === 'uplink');
    const downlinks = [...outages, ...narrow, ...spikes].filter(({ setting }) => setting.side === 'downlink');
    return {
      tables: [
        tableOf('Outages', outages, 'Both directions stop. The age grows with the outage, since nothing can arrive.'),
        tableOf(
          'Narrow links',
          narrow,
          'The link carries this share of the stream for 30 s. "Hidden" is a 64 KiB buffer that the program cannot see.',
        ),
        tableOf(
          'Delay spikes',
          spikes,
          'One player sends three 72-bone avatars at 30 Hz to a viewer and a bystander, over ordered links of 20 ms, on a virtual clock. ' +
            "The trouble is on the sender's uplink or the viewer's downlink. Age is that of the pose on the viewer's screen. \"Then\" is the 12 s after it. " +
            "The bystander's figures are shares of the usual.",
        ),
      ],
      targets: [
        worstOf(
          "Narrow uplinks, and a relay's narrow downlinks: age",
          'ms',
          governed,
          ({ during }) => during.worstAgeMs,
          1500,
        ),
        worstOf('Outages: time to full rate', 'ms', outages, ({ after }) => after.fullRateAfterMs, 2000),
        worstOf(
          "One player's downlink: the bystander's bytes",
          'times',
          downlinks,
          ({ bystanderBytes }) => bystanderBytes,
          1.25,
        ),
      ],
    };
  },
};
