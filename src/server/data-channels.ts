import { isIP } from 'node:net';
import type { DataChannel, PeerConnection, RtcConfig } from 'node-datachannel';
import { checkInteger, checkOptionNames, describe } from '../base/index.js';
import type { Link } from '../net/index.js';
import { DATA_CHANNEL } from '../transport/index.js';
import { specificAddress } from './addresses.js';
import type { WebRtcOptions } from './options.js';

/** The libdatachannel of node-datachannel 0.33.0. */
const OLDEST_LIBRARY = '0.24.3';

/** What a data channel tells the socket that signalled it. */
export interface DataChannelListener {
  onAnswer(sdp: string): void;
  onOpen(link: Link): void;
  onPacket(packet: Uint8Array): void;
  /** It failed or was closed by the client. Nothing follows. */
  onEnd(): void;
}

/** Answers an offer, and returns the function that closes the channel. Throws when the offer is unusable. */
export type AnswerOffer = (offer: string, listener: DataChannelListener) => () => void;

function checkAddress(name: string, address: string | undefined): string | undefined {
  if (address === undefined || isIP(address) !== 0) return address;
  throw new RangeError(`${name} must be an IP address, got ${describe(address)}`);
}

/**
 * The offer without its candidates. The relay then sends only to an address whose ICE check has reached it, and a
 * client cannot have it probe, or look up, an address of the client's choosing.
 */
export function withoutCandidates(offer: string): string {
  const lines = offer.split(/[\r\n]+/).map((line) => line.trim());
  const media = lines.filter((line) => line.startsWith('m='));
  if (media.length !== 1 || !media[0]!.startsWith('m=application ')) throw new Error('offer one data channel only');
  return lines.filter((line) => !/^a=(candidate|end-of-candidates)/i.test(line)).join('\r\n');
}

/** The answer as it must read from outside a NAT that forwards the same ports. */
function withAddress(answer: string, address: string | undefined): string {
  return address ? answer.replace(/^(a=candidate:(?:\S+ ){4})\S+/gm, `$1${address}`) : answer;
}

/** Loads node-datachannel, which is native and optional. `listenAddress` is the WebSocket's. */
export async function loadDataChannels(
  options: WebRtcOptions,
  listenAddress: () => string | undefined,
  maxMessageBytes: number,
): Promise<AnswerOffer> {
  checkOptionNames('webrtc', options, { port: true, bindAddress: true, publicAddress: true });
  const bindAddress = checkAddress('webrtc.bindAddress', options.bindAddress);
  const publicAddress = checkAddress('webrtc.publicAddress', options.publicAddress);
  const port = options.port === undefined ? undefined : checkInteger('webrtc.port', options.port, 1, 65_535);
  const library = await import('node-datachannel').catch((cause: unknown) => {
    throw new Error('WebRTC needs the node-datachannel package; run "npm install node-datachannel"', { cause });
  });
  // The package does not give its own version, only that of the library in it.
  if ((library.getLibraryVersion?.() ?? '').localeCompare(OLDEST_LIBRARY, 'en', { numeric: true }) < 0) {
    throw new Error('WebRTC needs node-datachannel 0.33 or later; run "npm install node-datachannel@latest"');
  }
  return (offer, listener) => {
    const sdp = withoutCandidates(offer);
    const config: RtcConfig = {
      iceServers: [],
      bindAddress: specificAddress(bindAddress ?? listenAddress()),
      maxMessageSize: maxMessageBytes,
      ...(port !== undefined && { enableIceUdpMux: true, portRangeBegin: port, portRangeEnd: port }),
    };
    const onAnswer = (answer: string): void => listener.onAnswer(withAddress(answer, publicAddress));
    return answerOffer(new library.PeerConnection('relay', config), sdp, { ...listener, onAnswer });
  };
}

function answerOffer(peer: PeerConnection, offer: string, listener: DataChannelListener): () => void {
  let channel: DataChannel | undefined;
  let closed = false;
  const close = (): void => {
    closed = true;
    clearTimeout(timeout);
    channel?.close();
    peer.close();
  };
  const end = (): void => {
    if (closed) return;
    close();
    listener.onEnd();
  };
  const timeout = setTimeout(end, DATA_CHANNEL.openTimeoutMs);

  // Callbacks are queued from other threads, and can run after `close`. Those for the closed state must be set even
  // so, because node-datachannel lets go of the event loop only after it has called them.
  peer.onStateChange((state) => {
    if (state === 'failed' || state === 'closed') end();
  });
  peer.onGatheringStateChange((state) => {
    if (state === 'complete' && !closed) listener.onAnswer(peer.localDescription()?.sdp ?? '');
  });
  peer.onDataChannel((unasked) => {
    unasked.onClosed(() => undefined);
    unasked.close();
    end();
  });
  try {
    // This makes the answer too. Never call `setLocalDescription`, whose failures, such as a port in use, abort Node.
    peer.setRemoteDescription(offer, 'offer');
    const settings = { negotiated: true, id: DATA_CHANNEL.id, unordered: true, maxRetransmits: 0 };
    const opened = (channel = peer.createDataChannel(DATA_CHANNEL.label, settings));
    opened.onClosed(end);
    opened.onError(end);
    opened.onMessage((message) => {
      if (!closed) listener.onPacket(typeof message === 'string' ? Buffer.from(message) : (message as Buffer));
    });
    opened.onOpen(() => {
      if (closed) return;
      clearTimeout(timeout);
      // A false from `sendMessageBinary` means queued, not lost. It copies the bytes either way.
      const send = (packet: Uint8Array): void => void opened.sendMessageBinary(packet);
      listener.onOpen({ ordered: false, send, bufferedBytes: () => opened.bufferedAmount() });
    });
  } catch (error) {
    close();
    throw error;
  }
  return close;
}
