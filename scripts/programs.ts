import { accessSync, constants } from 'node:fs';
import { delimiter, join } from 'node:path';

/** A program that the tests run. */
export interface Program {
  /** The environment variable that overrides the search. */
  readonly setting: string;
  /** Command names, the first being its Debian package. */
  readonly commands: readonly [string, ...string[]];
  /** Its Homebrew package, where that has another name. */
  readonly brew?: string;
  /** Usual locations that are not on PATH. */
  readonly locations: readonly string[];
}

export const CHROMIUM: Program = {
  setting: 'CHROMIUM_PATH',
  commands: ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable'],
  locations: [
    '/Applications/Chromium.app/Contents/MacOS/Chromium',
    '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
    'C:\\Program Files\\Google\\Chrome\\Application\\chrome.exe',
  ],
};

/** Decodes the golden packets in a second engine. */
export const FIREFOX: Program = {
  setting: 'FIREFOX_PATH',
  commands: ['firefox-esr', 'firefox'],
  brew: 'firefox',
  locations: ['/Applications/Firefox.app/Contents/MacOS/firefox', 'C:\\Program Files\\Mozilla Firefox\\firefox.exe'],
};

export const NATS_SERVER: Program = {
  setting: 'NATS_SERVER_PATH',
  commands: ['nats-server'],
  locations: ['/usr/sbin/nats-server'],
};

/** Brings up loopback in the network namespace of the WebRTC tests. Linux only. */
export const IP: Program = {
  setting: 'IP_PATH',
  commands: ['iproute2', 'ip'],
  locations: ['/usr/sbin/ip', '/sbin/ip'],
};

/** Makes the certificates of the TLS tests. */
export const OPENSSL: Program = { setting: 'OPENSSL_PATH', commands: ['openssl'], locations: [] };

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** The program's full path, or undefined when it is not installed. */
export function findProgram({ setting, commands, locations }: Program): string | undefined {
  const chosen = process.env[setting];
  if (chosen) {
    if (!isExecutable(chosen)) throw new Error(`${setting} is ${chosen}, which is not an executable file`);
    return chosen;
  }
  const folders = (process.env.PATH ?? '').split(delimiter);
  const onPath = commands.flatMap((command) => folders.map((folder) => join(folder, command)));
  return [...onPath, ...locations].find(isExecutable);
}

/** The program's full path. Throws with advice when it is not installed. */
export function requireProgram(program: Program): string {
  const path = findProgram(program);
  if (!path) throw new Error(`${program.commands[0]} was not found: install it, or set ${program.setting} to its path`);
  return path;
}
