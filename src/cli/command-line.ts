import { readFileSync } from 'node:fs';
import { describe } from '../base/index.js';
import { UsageError } from './arguments.js';
import { type Streams, Terminal } from './terminal.js';

const HELP = `posewire streams skeletal poses between the players of a three.js game.

Usage:
  posewire bench FILE...           What your motion costs to send: bytes, error and lobby bandwidth
  posewire record FILE -o OUT      Turn a motion file into a .pose file
  posewire inspect FILE            Show what a file holds
  posewire export FILE -o OUT.glb  Turn a recording into a glTF animation
  posewire relay                   Run the relay server
  posewire --version

FILE is a BVH, FBX, GLB, glTF, VRM or .pose file. Each command has a --help of its own.
The exit code is 0 on success, 1 when a file cannot be read or written, and 2 for wrong arguments.`;

type Command = (args: string[], terminal: Terminal) => Promise<number>;

/** Loaded on demand, so that the relay runs without three, and the file commands without a server. */
const COMMANDS = new Map<string, () => Promise<Command>>([
  ['bench', async () => (await import('./bench-command.js')).runBench],
  ['record', async () => (await import('./record-command.js')).runRecord],
  ['inspect', async () => (await import('./inspect-command.js')).runInspect],
  ['export', async () => (await import('./export-command.js')).runExport],
  ['relay', async () => (await import('./relay-command.js')).runRelay],
]);

/** Runs `posewire` with the arguments after its name, and returns the exit code. */
export async function runCommandLine(args: readonly string[], streams: Streams): Promise<number> {
  const terminal = new Terminal(streams);
  const [name, ...rest] = args[0] === 'help' ? [...args.slice(1, 2), '--help'] : args;
  const load = COMMANDS.get(name ?? '');
  try {
    if (load) return await (await load())(rest, terminal);
    if (name === '--help' || name === '-h') terminal.print(HELP);
    else if (name === '--version' || name === '-v') terminal.print(readVersion());
    else if (name === undefined) throw new UsageError(`give a command: ${[...COMMANDS.keys()].join(', ')}`);
    else throw new UsageError(`unknown ${name.startsWith('-') ? 'option' : 'command'} ${describe(name)}`);
    return 0;
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    const lacksThree = code === 'ERR_MODULE_NOT_FOUND' && message.includes("'three'");
    terminal.complain(lacksThree ? 'this command needs three.js; run "npm install three"' : message);
    if (!(error instanceof UsageError)) return 1;
    terminal.complain(`see "posewire ${load ? `${name} ` : ''}--help"`);
    return 2;
  }
}

function readVersion(): string {
  const manifest = readFileSync(new URL('../../package.json', import.meta.url), 'utf8');
  return (JSON.parse(manifest) as { version: string }).version;
}
