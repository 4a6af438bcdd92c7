import { createPoseSync } from 'posewire';
import { type CodecName, defineRig, type Pose, type Rig } from 'posewire/codec';
import type { PoseClip } from 'posewire/recording';
import type { Meta, Room } from 'posewire/room';
import { AnimationClip, AnimationMixer, Bone, Group, Object3D, QuaternionKeyframeTrack } from 'three';
import { loadFixtures } from '../../../fixtures/index.js';

export const CLIPS = loadFixtures();
export const FULL_RIG = CLIPS[0]!.rig;
const BONE_LENGTH = 7;
const SHORT_BONES = 48;
const SHORT_RIG = defineRig({
  names: FULL_RIG.names.slice(0, SHORT_BONES),
  parents: FULL_RIG.parents.subarray(0, SHORT_BONES),
  rest: FULL_RIG.rest.subarray(0, BONE_LENGTH * SHORT_BONES),
});
/** A game with objects poses the others' at one frame in this many, which is most of its cost. */
const FRAMES_PER_APPLY = 5;

/** How a player's one avatar is sent. */
export interface GameOptions {
  readonly codec: CodecName;
  readonly maxError: number;
  readonly rate: number;
  /** The player's own clock. */
  clock(): number;
}

/** One player's use of a room: it sends an avatar, and shows the others. */
export interface Game {
  readonly avatarId: string;
  /** Its avatar has this many of the fixtures' bones, from the first. */
  readonly boneCount: number;
  /** Whether it publishes a mixer. */
  readonly hasMixer?: boolean;
  /** Runs a frame in which the avatar has `pose`, on the fixtures' rig. It is the frame of `clip` with that index. */
  frame(pose: Pose, clip: PoseClip, index: number): void;
  teleport(): void;
  setMeta(meta: Meta): void;
  emit(name: string): void;
  changeRig(): void;
  /** The three.js object on which it shows an avatar now. Absent for a game without objects. */
  objectOf?(avatarId: string): Object3D | undefined;
}

/** A game that gives the room its poses as arrays. */
export function createPlainGame(room: Room, { clock, ...stream }: GameOptions): Game {
  let rig: Rig = FULL_RIG;
  const me = room.publish(rig, stream);
  return {
    avatarId: me.id,
    get boneCount() {
      return rig.boneCount;
    },
    frame(pose) {
      const nowMs = clock();
      if (me.isDue(nowMs)) me.send(pose.subarray(0, rig.poseLength), nowMs);
      room.update(nowMs);
    },
    teleport: () => me.teleport(),
    setMeta: (meta) => me.setMeta(meta),
    emit: (name) => me.emit(name, undefined, clock()),
    changeRig: () => me.setRig((rig = rig === FULL_RIG ? SHORT_RIG : FULL_RIG)),
  };
}

function createSkeleton(): { object: Group; bones: Bone[]; prop: Object3D } {
  const object = new Group();
  const bones = FULL_RIG.names.map((name) => Object.assign(new Bone(), { name }));
  bones.forEach((bone, index) => (bones[FULL_RIG.parents[index]!] ?? object).add(bone));
  poseBones(bones, FULL_RIG.rest);
  const prop = Object.assign(new Object3D(), { name: 'prop' });
  bones.at(-1)!.add(prop);
  return { object, bones, prop };
}

function poseBones(bones: readonly Bone[], pose: Pose): void {
  bones.forEach((bone, index) => {
    bone.position.fromArray(pose, BONE_LENGTH * index);
    bone.quaternion.fromArray(pose, BONE_LENGTH * index + 3);
  });
}

/** The rotations of the shorter fixtures. The longer ones stand for motion that no clip holds. */
const ANIMATIONS = new Map(
  CLIPS.filter(({ frames }) => frames.length <= 300).map((clip) => {
    const times = clip.frames.map((_, index) => index / clip.rate);
    const tracks = FULL_RIG.names.map((name, bone) => {
      const turns = clip.frames.flatMap((pose) => [...pose.subarray(BONE_LENGTH * bone + 3, BONE_LENGTH * (bone + 1))]);
      return new QuaternionKeyframeTrack(`${name}.quaternion`, times, turns);
    });
    return [clip, new AnimationClip(clip.name, -1, tracks)];
  }),
);

/** A game that sends and shows three.js objects through the plugin, with a mixer if its codec can use one. */
export function createThreeGame(room: Room, options: GameOptions, onError: (error: Error) => void): Game {
  const scene = new Group();
  const spawn = (): Object3D => scene.add(createSkeleton().object).children.at(-1)!;
  const sync = createPoseSync({ ...options, room, spawn });
  sync.on('error', onError);
  const { object, bones, prop } = createSkeleton();
  const mixer = options.codec === 'delta' ? undefined : new AnimationMixer(object);
  const me = sync.publish(object, { mixer });
  let frames = 0;
  return {
    avatarId: me.id,
    boneCount: FULL_RIG.boneCount,
    hasMixer: mixer !== undefined,
    frame(pose, clip, index) {
      const action = ANIMATIONS.has(clip) ? mixer?.clipAction(ANIMATIONS.get(clip)!) : undefined;
      if (!action?.isScheduled()) mixer?.stopAllAction();
      if (action) Object.assign(action.play(), { paused: true, time: index / clip.rate });
      mixer?.update(0);
      poseBones(bones, pose);
      // As in a game, it is the object that travels.
      object.position.copy(bones[0]!.position);
      bones[0]!.position.set(0, 0, 0);
      if (frames++ % FRAMES_PER_APPLY === 0) sync.apply();
      sync.capture();
    },
    teleport: () => me.teleport(),
    setMeta: (meta) => me.setMeta(meta),
    emit: (name) => me.emit(name),
    changeRig: () => void (prop.parent ? prop.removeFromParent() : bones.at(-1)!.add(prop)),
    objectOf: (avatarId) => sync.avatars.get(avatarId)?.object,
  };
}
