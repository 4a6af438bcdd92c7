// Players of a three.js game on one virtual clock, in either kind of room, each behind a link of their own.
import { createPoseSync, type PoseSync, type PoseSyncOptions } from 'posewire';
import { createHost, type Host, type HostOptions } from 'posewire/relay';
import { createHostedClient } from 'posewire/room';
import { type Conditions, createSimulatedLink, type SimulatedLink } from 'posewire/sim';
import { type Object3D, Scene } from 'three';
import { createRandom } from '../../src/base/index.js';

export type RoomKind = 'broadcast' | 'relay';

/** The forwarding server of the recipes drops what it has for a player who is this far behind. */
const SERVER_BACKLOG_BYTES = 65_536;
/** The recipes' `canSend`. */
const CLIENT_BACKLOG_BYTES = 2048;

/** One direction of a player's link. */
export interface WireOptions extends Partial<Conditions> {
  /** How much of its backlog the operating system hides. */
  readonly hiddenBytes?: number;
}

/** How a player joins. */
export interface JoinOptions extends Partial<PoseSyncOptions> {
  readonly up?: WireOptions;
  readonly down?: WireOptions;
  /** False for a link that loses packets, as a data channel does. */
  readonly ordered?: boolean;
  /** Which of the relay's nodes to join. */
  readonly node?: number;
  /** Builds what this player shows for another. */
  readonly make?: () => Object3D | undefined;
  /** Another version of the library. */
  readonly version?: { createPoseSync: typeof createPoseSync; createHostedClient: typeof createHostedClient };
}

export class Wire {
  readonly ordered: boolean;
  readonly link: SimulatedLink;
  bytes = 0;
  packets = 0;
  deliver: (bytes: Uint8Array) => void = () => {};
  readonly #network: Network;
  readonly #hiddenBytes: number;
  readonly #loss: number;

  constructor(network: Network, { hiddenBytes = 0, ...conditions }: WireOptions, ordered: boolean) {
    const seed = Math.floor(network.random() * 2 ** 31);
    this.ordered = ordered;
    this.link = createSimulatedLink({ ordered, seed, conditions: { latencyMs: 20, ...conditions } });
    this.#network = network;
    this.#hiddenBytes = hiddenBytes;
    this.#loss = conditions.loss ?? 0;
  }

  send(bytes: Uint8Array): void {
    this.bytes += bytes.length;
    this.packets++;
    this.link.send(bytes, this.#network.nowMs);
  }

  bufferedBytes(): number {
    return Math.max(0, this.link.bufferedBytes(this.#network.nowMs) - this.#hiddenBytes);
  }

  setOutage(isOut: boolean): void {
    this.link.configure({ loss: isOut ? 1 : this.#loss });
  }

  pump(): void {
    for (let bytes; (bytes = this.link.poll(this.#network.nowMs));) this.deliver(bytes);
  }
}

export interface Gamer {
  readonly sync: PoseSync;
  readonly scene: Scene;
  readonly up: Wire;
  readonly down: Wire;
  readonly errors: string[];
  /** Runs in each frame. */
  tick(): void;
  /** The object that shows the avatar with this id. */
  shown(id: string): Object3D | undefined;
}

export class Network {
  nowMs = 1000;
  readonly random: () => number;
  readonly hosts: Host[];
  readonly gamers = new Set<Gamer>();

  constructor(
    kind: RoomKind,
    { seed = 1, nodes = 1, ...options }: HostOptions<void> & { seed?: number; nodes?: number } = {},
  ) {
    const listeners = new Set<(message: Uint8Array, nowMs: number) => void>();
    const bus: HostOptions['bus'] = {
      publish: (_, message) => listeners.forEach((listener) => listener(message, this.nowMs)),
      subscribe: (_, listener) => (listeners.add(listener), () => void listeners.delete(listener)),
    };
    this.random = createRandom(seed);
    this.hosts = Array.from({ length: kind === 'relay' ? nodes : 0 }, () =>
      createHost({ ...(nodes > 1 && { bus }), ...options }),
    );
  }

  join({
    up: upOptions = {},
    down: downOptions = {},
    ordered = true,
    node = 0,
    make,
    version,
    ...options
  }: JoinOptions = {}): Gamer {
    const [up, down] = [new Wire(this, upOptions, ordered), new Wire(this, downOptions, ordered)];
    const scene = new Scene();
    const spawn = (): Object3D | undefined => {
      const object = make?.();
      if (object) scene.add(object);
      return object;
    };
    const host = this.hosts[node];
    const carriage = host
      ? this.#connect(host, up, down, version)
      : this.#forward(up, down, (bytes) => sync.receive(bytes));
    const sync: PoseSync = (version?.createPoseSync ?? createPoseSync)({
      clock: () => this.nowMs,
      spawn,
      ...carriage,
      ...options,
    });
    const gamer: Gamer = {
      sync,
      scene,
      up,
      down,
      errors: [],
      tick: () => sync.update(),
      shown: (id) => sync.avatars.get(id)?.object,
    };
    sync.on('error', ({ code }) => gamer.errors.push(code));
    this.gamers.add(gamer);
    return gamer;
  }

  /** Plays `durationMs` of frames. `move` gets each frame's seconds before it, and `look` sees the result. */
  run(durationMs: number, move?: (seconds: number) => unknown, look?: () => unknown, fps = 60): void {
    for (let frames = Math.round((durationMs * fps) / 1000); frames > 0; frames--) {
      this.nowMs += 1000 / fps;
      for (const { up, down } of this.gamers) for (const wire of [up, down]) wire.pump();
      for (const host of this.hosts) host.update(this.nowMs);
      move?.(1 / fps);
      for (const gamer of this.gamers) gamer.tick();
      look?.();
    }
  }

  #connect(host: Host, up: Wire, down: Wire, version: JoinOptions['version']): Partial<PoseSyncOptions> {
    const client = (version?.createHostedClient ?? createHostedClient)({ random: this.random });
    const peer = host.accept(down, this.nowMs, undefined);
    const attachment = client.attach(up, this.nowMs);
    up.deliver = (bytes) => peer.receive(bytes, this.nowMs);
    down.deliver = (bytes) => attachment.receive(bytes, this.nowMs);
    return { room: client.room };
  }

  #forward(up: Wire, down: Wire, receive: (bytes: Uint8Array) => void): Partial<PoseSyncOptions> {
    down.deliver = receive;
    up.deliver = (bytes) => {
      for (const other of this.gamers) {
        if (other.up !== up && other.down.bufferedBytes() < SERVER_BACKLOG_BYTES) other.down.send(bytes);
      }
    };
    return {
      send: (bytes) => up.send(bytes),
      canSend: () => up.bufferedBytes() < CLIENT_BACKLOG_BYTES,
      delivery: up.ordered ? 'ordered' : 'lossy',
      ...{ random: this.random },
    };
  }
}
