import { createPrivateKey, X509Certificate } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { describe, explain } from '../base/index.js';
import type { LogLevel, RelayServerOptions, TokenOptions } from '../server/index.js';
import { choiceFlag, numberFlag, readArguments, UsageError } from './arguments.js';

/** From the least to the most severe. */
export const LOG_LEVELS: readonly LogLevel[] = ['info', 'warn', 'error'];

const TEXT = { type: 'string' } as const;
const LIST = { type: 'string', multiple: true } as const;
const FLAGS = {
  port: TEXT,
  host: TEXT,
  path: TEXT,
  'tls-cert': TEXT,
  'tls-key': TEXT,
  proxies: TEXT,
  origin: LIST,
  'token-secret-file': TEXT,
  'token-public-key': TEXT,
  'token-issuer': TEXT,
  'token-audience': TEXT,
  'admin-secret-file': TEXT,
  webrtc: { type: 'boolean' },
  'webrtc-port': TEXT,
  'webrtc-host': TEXT,
  'public-address': TEXT,
  nats: LIST,
  'nats-prefix': TEXT,
  rate: TEXT,
  capacity: TEXT,
  'bytes-per-second': TEXT,
  'full-rate-metres': TEXT,
  'max-connections': TEXT,
  'max-per-address': TEXT,
  limit: LIST,
  'log-level': TEXT,
} as const;

type Values = ReturnType<typeof readArguments<typeof FLAGS>>['values'];
type TextFlag = {
  [Name in keyof typeof FLAGS]: Required<Values>[Name] extends string ? Name : never;
}[keyof typeof FLAGS];

/** No secret is shorter. */
const SECRET_LENGTH = 32;

/** A path for a message, unless it may be the secret or key itself, given in place of its file. */
function describePath(path: string): string {
  const isPath = path.length < SECRET_LENGTH || (dirname(path) !== '.' && existsSync(dirname(path)));
  return isPath ? describe(path) : 'the file of that name';
}

function readFile(values: Values, flag: TextFlag): string | undefined {
  const path = values[flag];
  try {
    return path === undefined ? undefined : readFileSync(path, 'utf8');
  } catch (cause) {
    throw new Error(`--${flag}: cannot read ${describePath(path!)} (${(cause as NodeJS.ErrnoException).code})`, {
      cause,
    });
  }
}

/**
 * A secret comes from a file or the environment, and never from a flag's value, which every user of the machine can see.
 * An empty one is passed on, so that the server refuses it as too short.
 */
function readSecret(values: Values, flag: TextFlag, variable: string): string | undefined {
  return readFile(values, flag)?.trim() ?? process.env[variable];
}

function readTokens(values: Values): TokenOptions | undefined {
  const secret = readSecret(values, 'token-secret-file', 'POSEWIRE_TOKEN_SECRET');
  const publicKey = readFile(values, 'token-public-key');
  const { 'token-issuer': issuer, 'token-audience': audience } = values;
  if (secret !== undefined || publicKey !== undefined) return { secret, publicKey, issuer, audience };
  if (issuer === undefined && audience === undefined) return undefined;
  throw new UsageError('--token-issuer and --token-audience need a token secret or --token-public-key');
}

function readTls(values: Values): RelayServerOptions['tls'] {
  const [cert, key] = [readFile(values, 'tls-cert'), readFile(values, 'tls-key')];
  if (cert === undefined && key === undefined) return undefined;
  if (!cert || !key) throw new UsageError('give both --tls-cert and --tls-key, and neither file empty');
  try {
    // OpenSSL takes a key of another type without a word, and then fails every handshake.
    if (new X509Certificate(cert).checkPrivateKey(createPrivateKey(key))) return { cert, key };
    throw new Error('the key is not that of the first certificate');
  } catch (cause) {
    throw new Error(`--tls-cert and --tls-key are no pair in PEM: ${explain(cause)}`, { cause });
  }
}

function readLimits(given: readonly string[] = []): Record<string, number> {
  const entries = given.map((text) => {
    const [, name, value] = /^(\w+)=(.*)$/.exec(text) ?? [];
    if (name === undefined) throw new UsageError(`--limit must be like rooms=50, got ${describe(text)}`);
    return [name, numberFlag(`limit ${name}`, value, 0, Infinity)!] as const;
  });
  return Object.fromEntries(entries);
}

/** A flag that is repeated, or that holds several values with commas between. */
const split = (given: readonly string[] | undefined): string[] | undefined =>
  given?.flatMap((text) => text.split(',')).map((text) => text.trim());

/** What the arguments and the environment ask of the relay. Undefined when they ask for help. */
export function readRelayFlags(args: string[]): { options: RelayServerOptions; logLevel: LogLevel } | undefined {
  const { values, files } = readArguments(args, FLAGS);
  if (values.help) return undefined;
  // It may be a NATS URL whose flag was forgotten, so what is before an @ stays out of the message.
  const stray = files[0]?.replace(/^.*@/s, '…@');
  if (stray !== undefined) throw new UsageError(`relay takes only options, got ${describe(stray)}`);
  const number = (flag: TextFlag, min: number, max = Infinity): number | undefined =>
    numberFlag(flag, values[flag], min, max);
  const webrtc = {
    port: number('webrtc-port', 1, 65_535),
    bindAddress: values['webrtc-host'],
    publicAddress: values['public-address'],
  };
  const { POSEWIRE_NATS_URL } = process.env;
  const natsUrls = split(values.nats ?? (POSEWIRE_NATS_URL ? [POSEWIRE_NATS_URL] : undefined));
  if (!natsUrls && values['nats-prefix'] !== undefined) throw new UsageError('--nats-prefix needs --nats');
  return {
    logLevel: choiceFlag('log-level', values['log-level'], LOG_LEVELS) ?? 'info',
    options: {
      port: number('port', 0, 65_535),
      address: values.host,
      path: values.path,
      tls: readTls(values),
      proxies: number('proxies', 0, 16),
      origins: split(values.origin),
      tokens: readTokens(values),
      adminSecret: readSecret(values, 'admin-secret-file', 'POSEWIRE_ADMIN_SECRET'),
      webrtc: values.webrtc || Object.values(webrtc).some((value) => value !== undefined) ? webrtc : undefined,
      nats: natsUrls && { url: natsUrls, prefix: values['nats-prefix'] },
      rate: number('rate', 1, 128),
      capacity: number('capacity', 1),
      bytesPerSecond: number('bytes-per-second', 1),
      fullRateMetres: number('full-rate-metres', 0),
      maxConnections: number('max-connections', 1),
      maxConnectionsPerAddress: number('max-per-address', 1),
      limits: readLimits(values.limit),
    },
  };
}
