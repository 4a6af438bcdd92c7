import { createErrorMeter, defineRig, type ErrorMeter, type Rig } from 'posewire/codec';
import type { AnimationMixer, Object3D } from 'three';
import { Lane, type SentUpdate } from './lane.js';
import type { Playhead } from './playhead.js';
import { type Performer, Puppet } from './puppet.js';
import { RecentValues, WINDOW_MS } from './recent-values.js';
import type { Settings, StreamSettings } from './settings.js';
import type { Subject } from './subject.js';

/** Where a remote's measurements go as they are made. */
export interface RemoteListener {
  sent(update: SentUpdate): void;
  shown(timeMs: number, error: number): void;
  failed(error: Error): void;
}

/** What a remote is a copy of, and whom it tells. */
export interface RemoteOptions {
  readonly subject: Subject;
  readonly direct: (object: Object3D) => Performer;
  /** The source's, if its clips are to travel. */
  readonly mixer: AnimationMixer | undefined;
  readonly colour: string;
  readonly source: Puppet;
  readonly playhead: Playhead;
  readonly listener: RemoteListener;
}

/** A stream that guards against loss has keyframes no more updates apart than this. */
const GUARDED_KEYFRAME_GAP = 15;

const noRecentValues = (): Record<'bytes' | 'codecError' | 'shownError' | 'bytesPerSecond', RecentValues> => ({
  bytes: new RecentValues(),
  codecError: new RecentValues(),
  shownError: new RecentValues(),
  bytesPerSecond: new RecentValues(),
});

/** An avatar that only packets move, and how far it is from the truth. */
export class Remote {
  readonly puppet: Puppet;
  /** The source as it was at the moment that the remote shows. */
  readonly truth: Puppet;
  /** Each of the puppet's nodes' error at the last sent frame, in metres. */
  readonly codecErrors: Float64Array;
  recent = noRecentValues();
  lane: Lane | undefined;
  #stream: StreamSettings | undefined;
  #streamedBytes = 0;
  /** The times of the last two keyframes since the link was cut. Undefined until it has been. */
  #keyframesMs: number[] | undefined;
  #matched: { rig: Rig; bones: number[] } | undefined;
  readonly #options: RemoteOptions;
  readonly #meter: ErrorMeter;

  constructor(options: RemoteOptions) {
    this.#options = options;
    this.puppet = new Puppet(options.subject.create(options.colour));
    this.truth = new Puppet(options.subject.create(), options.direct);
    const { nodes } = this.puppet;
    this.codecErrors = new Float64Array(nodes.length);
    // With no parents, a pose is a list of world transforms.
    const flat = { names: nodes.map(() => ''), parents: nodes.map(() => -1) };
    this.#meter = createErrorMeter(defineRig({ ...flat, rest: nodes.flatMap(() => [0, 0, 0, 0, 0, 0, 1]) }));
  }

  /** Each of the puppet's nodes' error on screen, in metres. */
  get shownErrors(): Float64Array {
    return this.#meter.boneErrors;
  }

  /**
   * Whether the figures of an ordered stream include a time when it guarded against loss, as it does after a cut. That
   * shows as regular keyframes, which the predictive codec otherwise sends only when it is asked.
   */
  isGuarding(nowMs: number): boolean {
    const { delivery, rate } = this.#stream!;
    const [older = -Infinity, newer = -Infinity] = this.#keyframesMs ?? [];
    const longestGapMs = (GUARDED_KEYFRAME_GAP * 1000) / rate;
    return delivery === 'ordered' && newer - older < longestGapMs && nowMs - newer < WINDOW_MS + longestGapMs;
  }

  /** Starts the stream again if its own settings have changed. */
  configure(stream: StreamSettings, { conditions, cut }: Settings, nowMs: number): void {
    if (!this.lane || JSON.stringify(stream) !== JSON.stringify(this.#stream)) {
      const { source, mixer, listener } = this.#options;
      this.lane?.dispose();
      this.#stream = stream;
      this.#streamedBytes = 0;
      this.#keyframesMs = undefined;
      this.recent = noRecentValues();
      const ends = { source: source.object, mixer, remote: this.puppet.object };
      const events = { onSent: this.#report.bind(this), onError: listener.failed };
      this.lane = new Lane({ ...ends, ...events, stream, conditions }, nowMs);
    }
    this.lane.setConditions(conditions);
    this.lane.cut = cut;
    if (cut) this.#keyframesMs = [];
  }

  step(nowMs: number, stepMs: number, teleported: boolean): void {
    const lane = this.lane!;
    const { playhead, listener } = this.#options;
    lane.step(nowMs, teleported);
    this.recent.bytesPerSecond.add(nowMs, (1000 * (lane.streamedBytes - this.#streamedBytes)) / stepMs);
    this.#streamedBytes = lane.streamedBytes;

    const shownMs = this.#poseTruth();
    if (shownMs === undefined || lane.cut || playhead.jumpedNear(shownMs, 1000 / this.#stream!.rate)) return;
    const error = this.#meter.measure(this.truth.worldPose(), this.puppet.worldPose());
    this.recent.shownError.add(nowMs, error);
    listener.shown(nowMs, error);
  }

  show(nowMs: number): void {
    this.lane!.show(nowMs);
    this.#poseTruth();
  }

  dispose(): void {
    this.lane?.dispose();
    this.puppet.dispose();
    this.truth.dispose();
  }

  #poseTruth(): number | undefined {
    const shownMs = this.lane!.playoutMs;
    if (shownMs !== undefined) this.truth.poseAt(this.#options.playhead.secondsAt(shownMs));
    return shownMs;
  }

  #report(update: SentUpdate): void {
    const { timeMs, rig, bytes, error, boneErrors } = update;
    if (this.#matched?.rig !== rig) {
      this.#matched = { rig, bones: this.puppet.nodes.map((node) => rig.names.indexOf(node.name)) };
    }
    this.#matched.bones.forEach((bone, node) => (this.codecErrors[node] = boneErrors[bone] ?? 0));
    if (update.keyframe && this.#keyframesMs) this.#keyframesMs = [...this.#keyframesMs.slice(-1), timeMs];
    this.recent.bytes.add(timeMs, bytes);
    this.recent.codecError.add(timeMs, error);
    this.#options.listener.sent(update);
  }
}
