// Players and relays of any version, on simulated links and one virtual clock. A version is what `importVersions` gives.
import { createSimulatedLink } from 'posewire/sim';

export const STAGE_ENTRIES = ['posewire/codec', 'posewire/room', 'posewire/relay'];
export const CLEAN = { latencyMs: 20 };
export const LOSSY = { latencyMs: 40, jitterMs: 15, loss: 0.1 };

const FRAME_MS = 1000 / 60;

/** A chain of bones, 10 cm apart. */
export function chainOf(version, bones: number) {
  const names = Array.from({ length: bones }, (_, bone) => `bone${bone}`);
  const rest = names.flatMap(() => [0, 0.1, 0, 0, 0, 0, 1]);
  return version.defineRig({ names, parents: names.map((_, bone) => bone - 1), rest });
}

/** The pose of a moment. Its root moves along x at a metre a second, so a pose tells which moment it is of. */
export function poseAt(rig, seconds: number, z = 0) {
  const pose = rig.rest.slice();
  for (let bone = 0; bone < rig.boneCount; bone++) {
    const angle = Math.sin(3 * seconds + bone) / 4;
    pose.set([0.6 * Math.sin(angle), 0, 0.8 * Math.sin(angle), Math.cos(angle)], 7 * bone + 3);
  }
  pose[0] = seconds;
  pose[2] = z;
  return pose;
}

export class Stage {
  nowMs = 0;
  /** What runs in every frame. */
  readonly tasks = new Set<() => void>();
  readonly #listeners = new Set<(packet: Uint8Array) => void>();
  #seed = 0;

  /** One direction of a network. */
  link(deliver: (packet: Uint8Array) => void, { conditions = CLEAN, ordered = true } = {}) {
    const link = createSimulatedLink({ conditions, ordered, seed: ++this.#seed });
    this.tasks.add(() => {
      for (let packet; (packet = link.poll(this.nowMs));) deliver(packet);
    });
    return { ordered, send: (packet) => link.send(packet, this.nowMs), bufferedBytes: () => 0 };
  }

  /** A room whose bytes go to every other broadcast room on this stage. */
  broadcastRoom(version, options = {}, network = {}) {
    const { send: listener } = this.link((packet) => room.receive(packet, this.nowMs), network);
    const send = (packet) => this.#listeners.forEach((other) => other !== listener && other(packet));
    const room = version.createBroadcastRoom({ send, random: this.#random(), ...options });
    this.#listeners.add(listener);
    return room;
  }

  host(version, options = {}) {
    const host = version.createHost(options);
    this.tasks.add(() => host.update(this.nowMs));
    return host;
  }

  /** A room on `host`. With `network.side`, poses take a second link that loses packets, as a data channel does. */
  hostedRoom(version, host, options = {}, network: any = {}) {
    const client = version.createHostedClient({ random: this.#random(), ...options });
    const toHost = (packet) => peer.receive(packet, this.nowMs);
    const toClient = (packet) => attachment.receive(packet, this.nowMs);
    const peer = host.accept(this.link(toClient, network), this.nowMs);
    const attachment = client.attach(this.link(toHost, network), this.nowMs);
    if (network.side) {
      client.room.on('connect', () => {
        attachment.setSideLink(this.link(toHost, { conditions: network.side, ordered: false }));
        peer.setSideLink(this.link(toClient, { conditions: network.side, ordered: false }));
      });
    }
    return client.room;
  }

  /** A bus for hosts, which delivers at once. */
  bus() {
    const subscriptions = new Set<any>();
    return {
      publish: (to, message) =>
        [...subscriptions].forEach(({ subject, listener }) => subject === to && listener(message, this.nowMs)),
      subscribe(subject, listener) {
        const subscription = { subject, listener };
        subscriptions.add(subscription);
        return () => void subscriptions.delete(subscription);
      },
    };
  }

  run(durationMs: number) {
    for (let frames = Math.round(durationMs / FRAME_MS); frames > 0; frames--) {
      this.nowMs += FRAME_MS;
      for (const task of this.tasks) task();
    }
  }

  /** A repeatable source of ids, different for each room. */
  #random() {
    let state = 7919 * ++this.#seed;
    return () => (state = (state * 48_271) % 2_147_483_647) / 2_147_483_647;
  }
}

/** Publishes an avatar that follows `poseAt`. Set `z` or `parent` on the result. `sent` keeps what the game gave. */
export function act(stage: Stage, version, room, options = {}) {
  let rig = chainOf(version, 5);
  const me = room.publish(rig, options);
  const send = () => {
    if (!me.isDue(stage.nowMs)) return;
    const pose = poseAt(rig, stage.nowMs / 1000, actor.z);
    actor.sent.push(pose);
    me.send(pose, stage.nowMs, actor.parent);
  };
  const actor = {
    me,
    send,
    z: 0,
    parent: null as any,
    sent: [] as Float32Array[],
    swapRig: (bones: number) => me.setRig((rig = chainOf(version, bones))),
    unpublish: () => (stage.tasks.delete(send), me.unpublish()),
  };
  stage.tasks.add(send);
  return actor;
}

/** Updates a room and samples its avatars in every frame, as a game does, and keeps all that it shows and reports. */
export function watch(stage: Stage, version, room) {
  const view = { log: [] as any[][], errors: [] as Error[], arrived: [] as any[], shown: [] as any[] };
  room.on('join', ({ id, meta }) => view.log.push([id, 'join', meta]));
  room.on('change', ({ id, meta, rig }, what) => view.log.push([id, what, what === 'rig' ? rig.boneCount : meta]));
  room.on('event', ({ id }, name, data) => view.log.push([id, 'event', name, data]));
  room.on('leave', ({ id }) => view.log.push([id, 'leave']));
  room.on('error', (error) => view.errors.push(error));
  room.on('pose', ({ id, rig, pose, local }) => local || view.arrived.push({ id, rig, pose: pose.slice() }));
  stage.tasks.add(() => {
    room.update(stage.nowMs);
    for (const avatar of room.avatars.values()) {
      const { from, to, amount, jumped, toParent } = avatar.sample(stage.nowMs);
      const pose = from.slice();
      version.blendPoses(avatar.rig, from, to, amount, pose);
      view.shown.push({ id: avatar.id, rig: avatar.rig, pose, jumped, parent: toParent });
    }
  });
  return view;
}
