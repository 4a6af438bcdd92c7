import { carryDeclared, RUNGS } from '../../demo/entities/ladder.js';
import { type LadderRun, runLadder } from '../entities/ladder-run.js';
import { createDroneWorld } from '../entities/world-cost.js';
import { mean, percentile } from '../statistics.js';
import type { Report, Suite, Table } from '../suite.js';
import { fastestMicroseconds } from '../timing.js';

const SEEDS = [1, 2, 3, 4, 5];
const SECONDS = 120;
const LINKS = {
  '50 ms round trip': { latencyMs: 25 },
  '100 ms round trip': { latencyMs: 50 },
  '100 ms round trip, 5% loss': { latencyMs: 50, loss: 0.05 },
};

const tenths = (value: number): number => Math.round(10 * value) / 10;

function sizes({ bytes, ackBytes }: LadderRun): Table['rows'][number] {
  return { 'B a tick': tenths(mean(bytes)), 'p99 B': percentile(bytes, 0.99), 'acks back, B': tenths(mean(ackBytes)) };
}

function measureLadder(): Report {
  const runs = RUNGS.map((rung) => ({ name: rung.name, run: runLadder(() => rung.create(), SEEDS, SECONDS) }));
  const ours = runs.at(-1)!.run;
  const delayed = Object.entries(LINKS).map(([link, conditions]) => ({
    link,
    ...sizes(runLadder(() => carryDeclared(conditions), SEEDS, SECONDS)),
  }));
  return {
    tables: [
      {
        title: 'Serialiser ladder, 16 bouncing entities',
        rows: runs.map(({ name, run }) => ({ serialiser: name, ...sizes(run), 'wrong ticks': run.wrongTicks })),
        note:
          `${SEEDS.length} seeded worlds of ${SECONDS} s at 60 Hz; sizes are of the ${ours.bytes.length} ticks with 16 entities. ` +
          'posewire counts every byte that its connection gives a datagram link with no loss or delay, and carries ' +
          'velocities too; the others count their payload alone. A wrong tick is one that the receiver did not rebuild exactly.',
      },
      {
        title: 'posewire on slower links',
        rows: delayed,
        note: 'The same worlds. A later ack means an older reference.',
      },
    ],
    targets: [
      {
        name: 'ladder: 16 entities, headers included',
        unit: 'B a tick',
        measured: mean(ours.bytes),
        rule: '<=',
        limit: 48,
      },
      { name: 'ladder: ticks not rebuilt exactly', unit: 'ticks', measured: ours.wrongTicks, rule: '<=', limit: 0 },
    ],
  };
}

function measureScaling(): Report {
  const counts = { usual: 200, tenfold: 2000 };
  const worlds = { usual: createDroneWorld(counts.usual), tenfold: createDroneWorld(counts.tenfold) };
  // Equal work in each round, so that collections and interruptions fall on both alike.
  const ticks = { usual: 100, tenfold: 10 };
  const play = (name: keyof typeof counts) => (): void => {
    for (let tick = 0; tick < ticks[name]; tick++) worlds[name].tick();
  };
  const roundMicroseconds = fastestMicroseconds({ usual: play('usual'), tenfold: play('tenfold') }, 15);
  const rows = (['usual', 'tenfold'] as const).map((name) => {
    const bytesBefore = worlds[name].bytes;
    play(name)();
    const work = counts[name] * ticks[name];
    return {
      entities: counts[name],
      'µs an entity a tick': tenths(roundMicroseconds[name] / work),
      'B an entity a tick': tenths((worlds[name].bytes - bytesBefore) / work),
    };
  });
  const note =
    'Every entity flies in a circle at 5 m/s, with a position to 1 mm and a heading, at 30 Hz on an ordered link with no ' +
    'rate limit. The time covers both ends, from reading the state to interpolating the view; fastest of 15 rounds.';
  const measured = roundMicroseconds.tenfold / roundMicroseconds.usual;
  return {
    tables: [{ title: 'Cost at ten times the entities', rows, note }],
    targets: [{ name: 'entities: time for each, 2,000 against 200', unit: 'x', measured, rule: '<=', limit: 2 }],
  };
}

export const suite: Suite = {
  about: 'Bytes a tick for bouncing entities, from JSON down to a declaration, and how cost grows with entities',
  run(context) {
    context.progress('the ladder');
    const ladder = measureLadder();
    context.progress('larger worlds');
    const scaling = measureScaling();
    return Promise.resolve({
      tables: [...ladder.tables, ...scaling.tables],
      targets: [...ladder.targets, ...scaling.targets],
    });
  },
};
