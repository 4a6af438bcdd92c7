// npm run bench -- [name...] [--motion DIR] [--model GLB]... [--rows A,B] [--runs N] [--json] [--check]
import { existsSync, readdirSync, statSync } from 'node:fs';
import { cpus } from 'node:os';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { formatReport, verdict } from './printing.js';
import type { Suite, SuiteContext } from './suite.js';

const ALL = readdirSync(new URL('suites', import.meta.url)).map((file) => file.replace(/\.ts$/, ''));
const DEFAULT = ['codec', 'rivals'];
const LONG = ['fuzz', 'soak'];
/** Where `--check` looks for the reference motion when no folder is given. Without it, its targets are not measured. */
const REFERENCE_MOTION = fileURLToPath(new URL('../../shared/motion', import.meta.url));
const USAGE = `usage: npm run bench -- [name...] [--motion DIR] [--model GLB]... [--rows A,B] [--runs N] [--json] [--check]
names: ${ALL.join(', ')}
With no name it runs ${DEFAULT.join(' and ')}; with --check and no name, all but ${LONG.join(' and ')}.`;

function refuse(reason: string): never {
  console.error(`${reason}\n${USAGE}`);
  process.exit(2);
}

function readArguments(): Omit<SuiteContext, 'progress'> & { names: string[]; json: boolean; check: boolean } {
  const flag = { type: 'boolean', default: false } as const;
  try {
    const options = {
      motion: { type: 'string' },
      model: { type: 'string', multiple: true },
      rows: { type: 'string' },
      runs: { type: 'string', default: '5' },
      json: flag,
      check: flag,
      help: flag,
    } as const;
    const { values, positionals } = parseArgs({ options, allowPositionals: true });
    if (values.help) {
      console.log(USAGE);
      process.exit(0);
    }
    for (const name of positionals) if (!ALL.includes(name)) refuse(`there is no benchmark named ${name}`);
    const usualMotion = values.check && existsSync(REFERENCE_MOTION) ? REFERENCE_MOTION : undefined;
    const motionDir = values.motion ? resolve(process.env.INIT_CWD ?? '.', values.motion) : usualMotion;
    if (motionDir && !statSync(motionDir, { throwIfNoEntry: false })?.isDirectory())
      refuse(`${motionDir} is no folder`);
    const modelFiles = (values.model ?? []).map((file) => resolve(process.env.INIT_CWD ?? '.', file));
    for (const file of modelFiles) if (!existsSync(file)) refuse(`${file} is no file`);
    if (!/^[1-9]\d*$/.test(values.runs)) refuse(`--runs must be a whole number from 1, not ${values.runs}`);
    const unnamed = values.check ? ALL.filter((name) => !LONG.includes(name)) : DEFAULT;
    return {
      names: positionals.length > 0 ? positionals : unnamed,
      motionDir,
      modelFiles,
      rows: values.rows?.split(','),
      runs: Number(values.runs),
      json: values.json,
      check: values.check,
    };
  } catch (error) {
    return refuse((error as Error).message);
  }
}

const { names, json, check, ...inputs } = readArguments();
const machine = `${cpus()[0]?.model}, ${cpus().length} cores, Node ${process.versions.node}`;
const suites: Record<string, unknown> = {};
let missed = false;
if (!json) console.log(machine);
for (const name of names) {
  const { suite } = (await import(`./suites/${name}.js`)) as { suite: Suite };
  const report = await suite.run({ ...inputs, progress: (text) => console.error(`${name}: ${text}`) });
  missed ||= report.targets.some((target) => verdict(target) === 'missed');
  suites[name] = { ...report, targets: report.targets.map((target) => ({ ...target, result: verdict(target) })) };
  if (!json) console.log(`\n## ${name}: ${suite.about}\n\n${formatReport(report)}`);
}
if (json) console.log(JSON.stringify({ machine, suites }, null, 2));
if (check && missed) process.exitCode = 1;
