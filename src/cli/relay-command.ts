import { createRelayServer, formatLogEntry, isLoopback, type LogEntry } from '../server/index.js';
import { UsageError } from './arguments.js';
import { LogOutput } from './log-output.js';
import { LOG_LEVELS, readRelayFlags } from './relay-flags.js';
import type { Terminal } from './terminal.js';

const HELP = `Runs the relay, which players join with connectRoom. It answers GET /healthz and GET /metrics,
writes one line of JSON to stdout for each event, and stops cleanly on SIGTERM or Ctrl+C.

Usage: posewire relay [options]

Listening:
  --port N                  8787 by default; 0 picks a free one
  --host ADDRESS            127.0.0.1 by default, which only this machine can reach; 0.0.0.0 for all
  --path PATH               Take WebSockets only at this path
  --tls-cert FILE           Serve wss: with this PEM certificate chain
  --tls-key FILE            and this key
  --proxies N               How many proxies in front append to X-Forwarded-For (0)
  --webrtc                  Offer data channels; needs the node-datachannel package
  --webrtc-port N           The same, all on one UDP port
  --webrtc-host IP          The same, with UDP on this address and not that of --host
  --public-address IP       The same, telling clients this address, from behind a NAT

Who may join:
  --origin ORIGIN           Allow only pages from here; repeat it for more
  --token-secret-file FILE  Ask for a JWT signed with this secret; or set POSEWIRE_TOKEN_SECRET
  --token-public-key FILE   Ask for a JWT that this PEM public key verifies
  --token-issuer NAME       The iss that tokens must have
  --token-audience NAME     The aud that tokens must have
  --admin-secret-file FILE  Turn on kick and ban under /admin; or set POSEWIRE_ADMIN_SECRET

Rooms and limits:
  --rate HZ                 Ticks a second (30)
  --capacity N              Players in a room (100)
  --bytes-per-second N      Each player's download budget for poses (262144)
  --full-rate-metres M      Farther avatars go at lower rates (25); Infinity turns that off
  --max-connections N       Open sockets (4096)
  --max-per-address N       Open sockets from one address (256)
  --limit NAME=N            Set one of the host's limits, such as rooms=50; repeat it for more

Several machines:
  --nats URL                Share rooms with other relays; or set POSEWIRE_NATS_URL
  --nats-prefix NAME        Only with relays of the same prefix (posewire)

  --log-level LEVEL         info (the default), warn or error`;

const DRAIN_MS = 1000;
const SIGNALS = ['SIGTERM', 'SIGINT'] as const;

/** Puts a failure to start into the words of the command's flags. */
function inFlagWords(error: NodeJS.ErrnoException & { address?: string; port?: number }): Error {
  if (error instanceof RangeError || error instanceof TypeError) return new UsageError(error.message, { cause: error });
  if (error.code === 'EADDRINUSE') return new Error(`port ${error.port} is in use; choose another with --port`);
  if (error.code?.startsWith('ERR_OSSL'))
    return new Error(`--tls-cert and --tls-key are no pair in PEM: ${error.message}`);
  return error;
}

/** Resolves with the first signal. A second finds no listener, and ends the process at once. */
function nextSignal(): Promise<string> {
  return new Promise((resolve) => {
    const onSignal = (signal: string): void => {
      for (const name of SIGNALS) process.off(name, onSignal);
      resolve(signal);
    };
    for (const name of SIGNALS) process.on(name, onSignal);
  });
}

/** Runs `posewire relay` until a signal stops it, and returns the exit code. */
export async function runRelay(args: string[], terminal: Terminal): Promise<number> {
  const flags = readRelayFlags(args);
  if (!flags) return terminal.help(HELP);
  const { options, logLevel } = flags;
  const output = new LogOutput(process.stdout.fd);
  const print = (entry: LogEntry): Promise<void> => output.print(formatLogEntry(entry));
  const write = async (entry: LogEntry): Promise<void> =>
    LOG_LEVELS.indexOf(entry.level) >= LOG_LEVELS.indexOf(logLevel) ? print(entry) : undefined;
  // The relay counts those of its entries that could not be written. The command's own are dropped uncounted.
  const log = (entry: LogEntry): void => void write(entry).catch(() => undefined);
  const stamp = (): Pick<LogEntry, 'time' | 'level'> => ({ time: new Date().toISOString(), level: 'info' });

  const relay = await createRelayServer({ ...options, log: write }).catch((error: Error) =>
    Promise.reject(inFlagWords(error)),
  );
  const stopped = nextSignal();
  // This line is printed at every log level, since with --port 0 it is the only way to learn the port.
  print({ ...stamp(), event: 'listening', url: relay.url, address: options.address, pid: process.pid }).catch(
    () => undefined,
  );
  const { address = 'localhost' } = options;
  if (address !== 'localhost' && !isLoopback(address) && !options.tokens) {
    log({
      ...stamp(),
      level: 'warn',
      event: 'open-to-all',
      reason: 'no token is asked for, so anybody who reaches it may join',
    });
  }
  const signal = await stopped;
  log({ ...stamp(), event: 'stopping', signal });
  await relay.close();
  log({ ...stamp(), event: 'stopped' });
  await output.drain(DRAIN_MS);
  return 0;
}
