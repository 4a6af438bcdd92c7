import { checkChoice, checkFunction, describe } from '../base/index.js';
import type { ConnectedRoom, JoinOptions } from './connected-room.js';
import { DataChannelLink, type DataChannelOptions } from './data-channel-link.js';
import { type Line, runRoom } from './room-session.js';
import { findWebSocket, type WebSocketClass, WebSocketLink } from './websocket-link.js';

/** How to join a room on a relay. */
export interface ConnectOptions extends JoinOptions, DataChannelOptions {
  /** With `webrtc`, poses move to a data channel for as long as one works. `websocket` by default. */
  readonly transport?: 'websocket' | 'webrtc';
  /** The platform's by default, and that of `ws` in a Node that has none. */
  readonly WebSocket?: WebSocketClass;
  /** A data channel could not open, or has died. Poses go on over the WebSocket. */
  onFallback?(reason: string): void;
}

function socketUrl(given: string | URL): string {
  try {
    // Against a page's own address "localhost:8787" has a scheme, and "" would pass as the page itself.
    const url = new URL(
      given,
      typeof given === 'string' && given.startsWith('/') ? globalThis.location?.href : undefined,
    );
    url.hash = '';
    if (/^(http|ws)s?:$/.test(url.protocol)) return url.href.replace(/^http/, 'ws');
  } catch {
    // It is refused below, in the same words as a wrong scheme.
  }
  throw new TypeError(`url must be like "ws://127.0.0.1:8787", or in a page like "/posewire", got ${describe(given)}`);
}

/**
 * Joins a room on a relay, for `createPoseSync({ room })`. It returns at once, and connects and reconnects by itself,
 * trying a list of URLs in turn. Close the room when you are done with it.
 */
export function connectRoom(
  url: string | URL | readonly (string | URL)[],
  options: ConnectOptions = {},
): ConnectedRoom {
  const urls = [url].flat().map(socketUrl);
  if (urls.length === 0) throw new RangeError('url must name at least one relay, got an empty list');
  const transport = checkChoice('transport', options.transport ?? 'websocket', ['websocket', 'webrtc']);
  const Socket = checkFunction('WebSocket', options.WebSocket ?? findWebSocket());
  const { onFallback, iceServers = [] } = options;
  if (onFallback !== undefined) checkFunction('onFallback', onFallback);
  if (!Array.isArray(iceServers)) throw new TypeError(`iceServers must be an array, got ${describe(iceServers)}`);

  function dial(target: number): Line {
    const link = new WebSocketLink(new Socket(urls[target]!));
    return transport === 'webrtc' ? { link, openSideLink: () => new DataChannelLink(link, options) } : { link };
  }
  return runRoom({ transport: 'websocket', targets: urls.length, dial, onSideLinkEnd: onFallback }, options);
}
