import { checkChoice, checkFunction, checkOptionNames, describe, type OptionNames } from '../base/index.js';
import { type ConnectedRoom, JOIN_OPTIONS, type JoinOptions } from './connected-room.js';
import { DataChannelLink, type DataChannelOptions } from './data-channel-link.js';
import { type DialResult, runRoom } from './room-session.js';
import { findWebSocket, type WebSocketClass, WebSocketLink } from './websocket-link.js';

/** How to join a room on a relay. */
export interface ConnectOptions extends JoinOptions, DataChannelOptions {
  /** With `webrtc`, poses move to a data channel for as long as one works. `websocket` by default. */
  readonly transport?: 'websocket' | 'webrtc';
  /** The class to connect with. The platform's by default, and that of `ws` in a Node that has none. */
  readonly WebSocket?: WebSocketClass;
  /** A data channel could not open, or has died. Poses go on over the WebSocket. */
  onFallback?(reason: string): void;
}

const OWN_OPTIONS: OptionNames<Omit<ConnectOptions, keyof JoinOptions>> = {
  transport: true,
  WebSocket: true,
  onFallback: true,
  iceServers: true,
  RTCPeerConnection: true,
};

const ADVICE = "Is a relay running there? One that shares a game's server is at the path /posewire by default.";

function socketUrl(given: string | URL): URL {
  try {
    // Only a path is resolved against the page's address. Otherwise "" or a mistyped URL would pass as the page's own.
    const url = new URL(
      given,
      typeof given === 'string' && given.startsWith('/') ? globalThis.location?.href : undefined,
    );
    url.hash = '';
    if (/^(http|ws)s?:$/.test(url.protocol)) return new URL(url.href.replace(/^http/, 'ws'));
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
  checkOptionNames('connectRoom', options, { ...JOIN_OPTIONS, ...OWN_OPTIONS });
  const transport = checkChoice('transport', options.transport ?? 'websocket', ['websocket', 'webrtc']);
  const Socket = checkFunction('WebSocket', options.WebSocket ?? findWebSocket());
  const { onFallback, iceServers = [] } = options;
  if (onFallback !== undefined) checkFunction('onFallback', onFallback);
  if (!Array.isArray(iceServers)) throw new TypeError(`iceServers must be an array, got ${describe(iceServers)}`);

  function dial(target: number): DialResult {
    const link = new WebSocketLink(new Socket(urls[target]!.href));
    return transport === 'webrtc' ? { link, openSideLink: () => new DataChannelLink(link, options) } : { link };
  }
  // Without the password and the query, since these names go to the console.
  const targets = urls.map(({ origin, pathname }) => origin + pathname);
  return runRoom({ transport: 'websocket', targets, advice: ADVICE, dial, onSideLinkEnd: onFallback }, options);
}
