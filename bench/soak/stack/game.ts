import { createPoseSync } from 'posewire';
import { type CodecName, defineRig, type Pose, type Rig } from 'posewire/codec';
import type { Meta, Room } from 'posewire/room';
import { Bone, Group, Object3D } from 'three';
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
  /** Runs a frame in which the avatar has `pose`, on the fixtures' rig. */
  frame(pose: Pose): void;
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

/** A game that sends and shows three.js objects through the plugin. */
export function createThreeGame(room: Room, options: GameOptions, onError: (error: Error) => void): Game {
  const scene = new Group();
  const spawn = (): Object3D => scene.add(createSkeleton().object).children.at(-1)!;
  const sync = createPoseSync({ ...options, room, spawn });
  sync.on('error', onError);
  const { object, bones, prop } = createSkeleton();
  const me = sync.publish(object);
  let frames = 0;
  return {
    avatarId: me.id,
    boneCount: FULL_RIG.boneCount,
    frame(pose) {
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
