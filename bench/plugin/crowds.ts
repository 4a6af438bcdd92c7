import { createPoseSync } from 'posewire';
import type { PoseClip } from 'posewire/recording';
import {
  AnimationClip,
  AnimationMixer,
  PerspectiveCamera,
  QuaternionKeyframeTrack,
  Scene,
  VectorKeyframeTrack,
} from 'three';
import { clone } from 'three/addons/utils/SkeletonUtils.js';
import type { Mannequin } from '../../fixtures/mannequin.js';
import { fastestMicroseconds } from '../timing.js';

const FRAME_MS = 1000 / 60;
/** Enough for every avatar to join and for the playout delay to settle. */
const JOIN_FRAMES = 60;

/** Avatars that are moved on one 60 Hz frame at a time. */
interface Crowd {
  readonly scene: Scene;
  frame(): void;
}

/** Where the crowd stands, and from how far it is watched. */
const SPACING_METRES = 1.5;
const CAMERA_METRES = 100;

/** What a screen makes of the crowd. With `unshown`, `spawn` gives no objects, which leaves receiving and playout. */
const VIEWS = ['in view', 'out of view', 'unshown'] as const;
type View = (typeof VIEWS)[number];

type Cost = Record<'avatars' | `${View | 'mixer'} ms` | 'in view / mixer' | 'out of view / in view', number>;

/** The cost of one frame for `count` avatars of each kind, over `rounds` turns of `frames` frames. */
export async function timeCrowds(
  loadModel: () => Promise<Mannequin>,
  clips: PoseClip[],
  { count, rounds, frames }: { count: number; rounds: number; frames: number },
): Promise<Cost> {
  const play = (crowd: Crowd) => (): void => {
    for (let left = frames; left > 0; left--) crowd.frame();
  };
  const [seen, unseen, unshown] = createRemoteCrowds(await loadModel(), clips, count, rounds * frames).map(play);
  const mixer = play(createMixerCrowd(await loadModel(), clips, count));
  const times = fastestMicroseconds({ seen: seen!, mixer, unseen: unseen!, unshown: unshown! }, rounds);
  const perFrame = (microseconds: number): number => microseconds / frames / 1000;
  return {
    avatars: count,
    'mixer ms': perFrame(times.mixer),
    'in view ms': perFrame(times.seen),
    'out of view ms': perFrame(times.unseen),
    'unshown ms': perFrame(times.unshown),
    'in view / mixer': times.seen / times.mixer,
    'out of view / in view': times.unseen / times.seen,
  };
}

/** Avatars take the clips in turn, each from another frame. */
const firstFrame = (avatar: number): number => 7 * avatar;

/**
 * Remote avatars, one for each peer, on a screen for each of `VIEWS`. The packets of `frames`
 * frames are made beforehand, so only receiving is timed.
 */
function createRemoteCrowds(model: Mannequin, clips: PoseClip[], count: number, frames: number): Crowd[] {
  let nowMs = 0;
  const clock = (): number => nowMs;
  const arrivals: [Uint8Array, number][][] = [];
  const screens = VIEWS.map((view) => {
    const scene = new Scene();
    const camera = new PerspectiveCamera();
    camera.position.z = CAMERA_METRES;
    camera.rotation.y = view === 'out of view' ? Math.PI : 0;
    const sync = createPoseSync({
      clock,
      camera,
      send: (bytes) => senders.forEach((sender) => sender.receive(bytes)),
      spawn: () => (view === 'unshown' ? undefined : scene.add(clone(model.scene)).children.at(-1)),
    });
    sync.on('error', (error) => console.error(error));
    let shown = 0;
    const frame = (): void => {
      nowMs = FRAME_MS * shown;
      for (const [bytes, peer] of arrivals[shown++]!) sync.receive(bytes, peer);
      sync.update();
    };
    const isReady = (): boolean =>
      sync.avatars.size === count &&
      scene.children.length === (view === 'unshown' ? 0 : count) &&
      [...sync.avatars.values()].every(({ culled }) => culled === (view === 'out of view'));
    return { scene, frame, isReady };
  });
  const senders = Array.from({ length: count }, (_, peer) => {
    const sender = createPoseSync({
      clock,
      spawn: () => undefined,
      send: (bytes) => arrivals.at(-1)!.push([bytes, peer]),
    });
    sender.publish(model.scene);
    return sender;
  });

  const side = Math.ceil(Math.sqrt(count));
  let sent = 0;
  const send = (): void => {
    nowMs = FRAME_MS * sent;
    arrivals.push([]);
    senders.forEach((sender, peer) => {
      // Half of the peers send on even frames and half on odd ones.
      if ((sent + peer) % 2) return;
      const poses = clips[peer % clips.length]!.frames;
      model.setPose(poses[(firstFrame(peer) + (sent >> 1)) % poses.length]!);
      model.scene.position.set((peer % side) - side / 2, 0, Math.floor(peer / side)).multiplyScalar(SPACING_METRES);
      sender.capture();
    });
    sent++;
  };
  while (sent < JOIN_FRAMES || !screens.every(({ isReady }) => isReady())) {
    if (sent > 20 * JOIN_FRAMES) throw new Error(`not all of ${count} avatars were shown, and culled only from behind`);
    send();
    for (const { frame } of screens) frame();
  }
  for (let left = frames; left > 0; left--) send();
  senders.length = 0;
  return screens;
}

/** The same motion on local avatars, each with its own mixer. */
function createMixerCrowd(model: Mannequin, clips: PoseClip[], count: number): Crowd {
  const scene = new Scene();
  const animations = clips.map((clip) => toLeanClip(clip, model));
  const mixers = Array.from({ length: count }, (_, avatar) => {
    const mixer = new AnimationMixer(scene.add(clone(model.scene)).children.at(-1)!);
    mixer.clipAction(animations[avatar % clips.length]!).play();
    return mixer.setTime(firstFrame(avatar) / 30);
  });
  const frame = (): void => {
    for (const mixer of mixers) mixer.update(FRAME_MS / 1000);
  };
  for (let left = JOIN_FRAMES; left > 0; left--) frame();
  return { scene, frame };
}

/** A clip with a track only for each position and rotation that changes. */
function toLeanClip({ name, rate, frames }: PoseClip, { bones }: Mannequin): AnimationClip {
  const times = frames.map((_, frame) => frame / rate);
  const kinds = [
    ['position', 0, 3, VectorKeyframeTrack],
    ['quaternion', 3, 4, QuaternionKeyframeTrack],
  ] as const;
  const tracks = bones.flatMap((bone, index) =>
    kinds.flatMap(([property, offset, size, Track]) => {
      const values = frames.flatMap((pose) => [...pose.subarray(7 * index + offset, 7 * index + offset + size)]);
      const moves = values.some((value, at) => Math.abs(value - values[at % size]!) > 1e-5);
      return moves ? [new Track(`${bone.name}.${property}`, times, values)] : [];
    }),
  );
  return new AnimationClip(name, -1, tracks);
}
