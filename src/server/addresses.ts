import type { IncomingMessage } from 'node:http';
import { isIP, SocketAddress } from 'node:net';

/** The address of a client that has none, as on a Unix socket. */
const UNKNOWN = 'unknown';

/** One spelling for each address, with IPv4 as itself even from a dual-stack socket. Undefined when it is none. */
export function canonicalAddress(text: string): string | undefined {
  const family = isIP(text);
  if (family === 0) return undefined;
  // SocketAddress throws on a long address with a zone, which it would drop anyway.
  const [withoutZone] = text.split('%');
  const { address } = new SocketAddress({ address: withoutZone, family: family === 4 ? 'ipv4' : 'ipv6' });
  return address.replace(/^::ffff:(?=\d+\.)/, '');
}

/** An address to listen on, or undefined when it stands for every interface. */
export function specificAddress(address: string | undefined): string | undefined {
  return address === '0.0.0.0' || address === '::' ? undefined : address;
}

/** Whether a canonical address is this machine's own. */
export function isLoopback(address: string): boolean {
  return address === '::1' || address.startsWith('127.');
}

/** Whether limits and bans may go by an address. Any other is a load test, or a proxy with every player behind it. */
export function isRemote(address: string): boolean {
  return address !== UNKNOWN && !isLoopback(address);
}

/**
 * The address of whoever made a request. Each proxy appends the address that it saw to `X-Forwarded-For`, so only the
 * last `proxies` entries can be believed: any before them are the client's own words.
 */
export function clientAddress(request: IncomingMessage, proxies: number): string {
  const forwarded = proxies > 0 ? String(request.headers['x-forwarded-for'] ?? '').split(',') : [];
  const entry = forwarded[Math.max(0, forwarded.length - proxies)]?.trim() ?? '';
  const withoutPort = /^\[(.+)\](?::\d+)?$/.exec(entry)?.[1] ?? entry.replace(/^([\d.]+):\d+$/, '$1');
  return canonicalAddress(withoutPort) ?? canonicalAddress(request.socket.remoteAddress ?? '') ?? UNKNOWN;
}
