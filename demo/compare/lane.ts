// Two players in one page: one publishes the source, and the other sees it across a simulated network.
import { type Avatar, createPoseSync, type PoseSync } from 'posewire';
import { createErrorMeter, type ErrorMeter, type Rig } from 'posewire/codec';
import { type Conditions, createSimulatedLink, type SimulatedLink } from 'posewire/sim';
import type { AnimationMixer, Object3D } from 'three';
import { SentPoses } from './sent-poses.js';
import type { StreamSettings } from './settings.js';

/** Times on the wire wrap after this long, so an avatar that joins later counts from the last wrap. */
const WRAP_MS = 2 ** 22;

/** One update as it left the sender. */
export interface SentUpdate {
  readonly timeMs: number;
  readonly bytes: number;
  readonly keyframe: boolean;
  /** The worst bone's error, in metres. */
  readonly error: number;
  /** Each bone's error, in the order of `rig.names`. */
  readonly boneErrors: Float64Array;
  readonly rig: Rig;
}

/** The two ends of a lane, and what lies between them. */
export interface LaneOptions {
  readonly source: Object3D;
  readonly mixer: AnimationMixer | undefined;
  readonly remote: Object3D;
  readonly stream: StreamSettings;
  readonly conditions: Conditions;
  readonly onSent: (update: SentUpdate) => void;
  readonly onError: (error: Error) => void;
}

/** One codec's way from the source to a remote avatar, on the caller's clock. */
export class Lane {
  /** While true, every packet is dropped. */
  cut = false;
  #nowMs: number;
  readonly #sentPoses = new SentPoses();
  readonly #sender: PoseSync;
  readonly #receiver: PoseSync;
  readonly #out: SimulatedLink;
  readonly #back: SimulatedLink;
  readonly #published: ReturnType<PoseSync['publish']>;

  constructor({ source, mixer, remote, stream, conditions, onSent, onError }: LaneOptions, nowMs: number) {
    this.#nowMs = nowMs;
    const ordered = stream.delivery === 'ordered';
    this.#out = createSimulatedLink({ conditions, ordered, seed: 1 });
    this.#back = createSimulatedLink({ conditions, ordered, seed: 2 });

    const player = (link: SimulatedLink, spawn: () => Object3D | undefined): PoseSync =>
      createPoseSync({
        ...stream,
        send: (bytes) => link.send(bytes, this.#nowMs),
        canSend: () => link.bufferedBytes(this.#nowMs) < 8192,
        spawn,
        // The page owns the object, which stays in its last pose.
        despawn: () => {},
        clock: () => this.#nowMs,
      });
    this.#sender = player(this.#out, () => undefined);
    this.#receiver = player(this.#back, () => remote);
    this.#sender.on('error', onError);

    let measured: { rig: Rig; meter: ErrorMeter } | undefined;
    this.#sender.room.on('pose', ({ rig, pose, sent, timeMs }) => {
      // A pose that the clips have run on to takes no packet.
      if (!sent?.bytes) return;
      this.#sentPoses.add(timeMs, pose);
      if (measured?.rig !== rig) measured = { rig, meter: createErrorMeter(rig) };
      const error = measured.meter.measure(sent.source, pose);
      onSent({ timeMs, bytes: sent.bytes, keyframe: sent.keyframe, error, boneErrors: measured.meter.boneErrors, rig });
    });
    this.#published = this.#sender.publish(source, { mixer });
  }

  /** The remote avatar, once it has joined and until it times out. */
  get avatar(): Avatar | undefined {
    return this.#receiver.avatars.values().next().value;
  }

  /** The moment that the remote avatar is meant to show, on the caller's clock. */
  get playoutMs(): number | undefined {
    const timeMs = this.avatar?.timeMs;
    return timeMs === undefined ? undefined : timeMs + WRAP_MS * Math.round((this.#nowMs - timeMs) / WRAP_MS);
  }

  /** How old the remote avatar's pose is. One that waits for a late packet falls further behind. */
  get behindMs(): number | undefined {
    const { playoutMs } = this;
    if (playoutMs === undefined) return undefined;
    const shown = this.#receiver.room.avatars.get(this.avatar!.id)?.sample(this.#nowMs);
    const heldMs = shown?.starved ? this.#sentPoses.timeOf(shown.to, playoutMs) : undefined;
    return this.#nowMs - (heldMs ?? playoutMs);
  }

  /** All that the sender has sent, with the room's framing, less the rig and the clips, which go once. */
  get streamedBytes(): number {
    const { rigs, clips } = this.#sender.room.stats.channels;
    return this.#out.stats.sentBytes - (rigs?.sent ?? 0) - (clips?.sent ?? 0);
  }

  setConditions(conditions: Conditions): void {
    this.#out.configure(conditions);
    this.#back.configure(conditions);
  }

  /** One frame of both players' games. The source is already posed for `nowMs`. */
  step(nowMs: number, teleported: boolean): void {
    this.#deliver(this.#out, this.#receiver, nowMs);
    this.#deliver(this.#back, this.#sender, nowMs);
    this.#nowMs = nowMs;
    if (teleported) this.#published.teleport();
    this.#sender.update();
    this.#receiver.update();
  }

  /** Poses the remote avatar for a moment after the last step. */
  show(nowMs: number): void {
    this.#deliver(this.#out, this.#receiver, nowMs);
    this.#nowMs = nowMs;
    this.#receiver.apply();
  }

  dispose(): void {
    this.#sender.dispose();
    this.#receiver.dispose();
  }

  /** Each packet arrives at its own time, as a socket's message event does, and not at the next frame. */
  #deliver(link: SimulatedLink, to: PoseSync, untilMs: number): void {
    while (link.deadlineMs <= untilMs) {
      this.#nowMs = Math.max(this.#nowMs, link.deadlineMs);
      const packet = link.poll(this.#nowMs);
      if (packet && !this.cut) to.receive(packet);
    }
  }
}
