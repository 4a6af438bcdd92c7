import {
  type KeyframeTrack,
  type Mesh,
  NumberKeyframeTrack,
  type Object3D,
  QuaternionKeyframeTrack,
  VectorKeyframeTrack,
} from 'three';
import { MAX_CLIP_FLOATS, RecordingError } from '../recording/index.js';

const TRACK_TYPES = {
  position: VectorKeyframeTrack,
  quaternion: QuaternionKeyframeTrack,
  scale: VectorKeyframeTrack,
  morphTargetInfluences: NumberKeyframeTrack,
};

/** Matrices that are taken apart again leave noise of this size, relative to the value. */
const NOISE = 1e-6;

/** Turns whatever is done to some nodes into tracks. They are at rest when it is made. */
export class TrackRecorder {
  readonly #channels: { name: string; Track: typeof NumberKeyframeTrack; live: Iterable<number>; rest: number[] }[];

  constructor(nodes: readonly Object3D[]) {
    this.#channels = [...new Set(nodes)].flatMap((node) =>
      Object.entries(TRACK_TYPES).flatMap(([property, Track]) => {
        const live = (node as Mesh)[property as keyof typeof TRACK_TYPES];
        return live ? [{ name: `${node.name || node.uuid}.${property}`, Track, live, rest: [...live] }] : [];
      }),
    );
  }

  /** Calls `poseAt` `rate` times for each second, and at the end. What stays at rest gets no track. */
  record(duration: number, rate: number, poseAt: (seconds: number) => void): KeyframeTrack[] {
    const length = Math.ceil(duration * rate - 1e-3) + 1;
    if (length * this.#channels.reduce((sum, { rest }) => sum + rest.length, 0) > MAX_CLIP_FLOATS) {
      throw new RecordingError('too-large', `a clip may hold at most ${MAX_CLIP_FLOATS / 2 ** 18} MiB of keys`);
    }
    const times = new Float32Array(length);
    const values = this.#channels.map(({ rest }) => new Float32Array(length * rest.length));
    for (let key = 0; key < length; key++) {
      const seconds = Math.min(key / rate, duration);
      times[key] = seconds;
      poseAt(seconds);
      this.#channels.forEach(({ live, rest }, channel) => values[channel]!.set([...live], key * rest.length));
    }
    return this.#channels.flatMap(({ name, Track, rest }, channel) => {
      const noise = NOISE * Math.max(1, ...rest.map(Math.abs));
      const rests = values[channel]!.every((value, at) => Math.abs(value - rest[at % rest.length]!) <= noise);
      return rests ? [] : [new Track(name, times, values[channel]!)];
    });
  }
}
