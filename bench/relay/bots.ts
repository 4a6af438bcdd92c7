import type { Socket } from 'node:net';
import { WebSocket } from 'ws';
import type { Rig } from 'posewire/codec';
import { connectRoom, type PeerConnectionClass } from 'posewire/transport';
import { DataChannelLink } from '../../src/transport/data-channel-link.js';
import { WebSocketLink } from '../../src/transport/websocket-link.js';
import type { Inspector } from './inspector.js';
import { MAX_ERROR, RATE, type ServerLoad } from './scenario.js';
import type { Tape } from './tape.js';
import { TapePlayer } from './tape-player.js';

/** One player of a load test. */
export interface Bot {
  /** All that it has received. */
  readonly bytes: number;
  /** Whether it is in, on the transport that it was asked to use. */
  readonly ready: boolean;
  send(frame: number, nowMs: number): void;
}

/** What a bot is made from. */
export interface Casting {
  readonly url: string;
  readonly index: number;
  readonly rig: Rig;
  readonly tape: Tape;
  /** Only for a bot that checks what it receives. */
  readonly inspector: Inspector | undefined;
  /** Only for a bot that uses a data channel. */
  readonly RTCPeerConnection: PeerConnectionClass | undefined;
}

/** Knows how many bytes have come over TCP, so that WebSocket framing is counted. */
class MeteredSocket extends WebSocket {
  #stream: Socket | undefined;

  constructor(url: string) {
    super(url);
    this.once('upgrade', (response) => (this.#stream = response.socket));
  }

  get bytesRead(): number {
    return this.#stream?.bytesRead ?? 0;
  }
}

/** Sends its tape, and throws away what it receives. */
export function createCheapBot({ url, index, rig, tape, RTCPeerConnection }: Casting): Bot {
  const socket = new MeteredSocket(url);
  const link = new WebSocketLink(socket);
  const player = new TapePlayer(link, index, rig, tape);
  const { connection } = player;
  let channelBytes = 0;

  link.on('packet', (packet) => connection.receive(packet, performance.now()));
  link.on('close', ({ reason }) => connection.abort(reason));
  connection.on('open', () => {
    if (!RTCPeerConnection) return;
    const channel = new DataChannelLink(link, { RTCPeerConnection });
    channel.on('packet', (packet) => {
      channelBytes += packet.length;
      connection.receive(packet, performance.now());
    });
    connection.setSideLink(channel);
  });
  connection.update(performance.now());
  return {
    get bytes() {
      return socket.bytesRead + channelBytes;
    },
    get ready() {
      connection.flush(performance.now());
      return connection.state === 'open' && connection.ordered === !RTCPeerConnection;
    },
    send: (frame, nowMs) => player.send(frame, nowMs),
  };
}

/** The client that a game would use. It encodes as it goes, and decodes all that it receives. */
export function createCheckingBot({ url, index, rig, tape, inspector, RTCPeerConnection }: Casting): Bot {
  const sockets: MeteredSocket[] = [];
  const transport = RTCPeerConnection ? 'webrtc' : 'websocket';
  const room = connectRoom(url, {
    name: `bot ${index}`,
    transport,
    RTCPeerConnection,
    reconnect: false,
    timeoutMs: Infinity,
    WebSocket: class extends MeteredSocket {
      constructor(address: string) {
        super(address);
        sockets.push(this);
      }
    },
  });
  const avatar = room.publish(rig, { maxError: MAX_ERROR, meta: { index } });
  const source = new Float32Array(rig.poseLength);
  room.on(
    'pose',
    ({ local, meta, pose }) => local || inspector!.inspect(index, meta.index as number, pose, performance.now()),
  );
  return {
    get bytes() {
      if (!RTCPeerConnection) return sockets[0]?.bytesRead ?? 0;
      return Object.values(room.stats.channels).reduce((sum, { received }) => sum + received, 0);
    },
    get ready() {
      return room.transport === transport;
    },
    send(frame, nowMs) {
      avatar.send(tape.source(frame, source), nowMs);
      room.update(nowMs);
    },
  };
}

/** A client of the plain server. In front of each pose go its sender's number and its own. */
export function createForwardingBot({ url, index, rig, tape, inspector }: Casting, raw: boolean): Bot {
  const socket = new MeteredSocket(url);
  const source = new Float32Array(rig.poseLength);
  if (inspector) {
    socket.on('message', (data: Buffer) =>
      inspector.time(index, data.readUint16LE(0), data.readUint16LE(2), performance.now()),
    );
  }
  return {
    get bytes() {
      return socket.bytesRead;
    },
    get ready() {
      return socket.readyState === socket.OPEN;
    },
    send(frame) {
      const pose = raw ? new Uint8Array(tape.source(frame, source).buffer) : tape.packets[frame]!;
      socket.send(Buffer.concat([Uint8Array.of(index, index >> 8, frame, frame >> 8), pose]));
    },
  };
}

/** A client of the floor. It sends as many packets as a player of the relay did, of their mean size. */
export function createFloorBot({ url, index }: Casting, traffic: ServerLoad): Bot {
  const socket = new MeteredSocket(url);
  const packet = new Uint8Array(Math.round(traffic.bytesReceived / traffic.packetsReceived));
  const perTick = traffic.packetsReceived / traffic.players / traffic.seconds / RATE;
  let owed = (index * 0.618) % 1;
  return {
    get bytes() {
      return socket.bytesRead;
    },
    get ready() {
      return socket.readyState === socket.OPEN;
    },
    send() {
      for (owed += perTick; owed >= 1; owed--) socket.send(packet);
    },
  };
}
