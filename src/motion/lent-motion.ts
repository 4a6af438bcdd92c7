import { AnimationClip, AnimationMixer, Group, type Object3D } from 'three';
import { describe } from '../base/index.js';
import { createFollower } from './follower.js';
import { type Motion, MotionError } from './motion.js';
import { fileStem, listNames } from './node-names.js';
import { sceneMotion } from './scene-motion.js';
import { TrackRecorder } from './track-recorder.js';

/** Keys a second in a lent clip. */
const KEY_RATE = 60;

/**
 * Plays the clips of animation files on an avatar from another file. The keys of `files` are the files' names. Bones
 * are matched by name where both have the same skeleton, and are retargeted between different humanoids. Morph targets
 * are matched by name. The result has a copy of the avatar's scene, and a note for each file that does not fit. Rejects
 * with a `MotionError` when none does.
 */
export async function lendMotion(avatar: Motion, files: Readonly<Record<string, Motion>>): Promise<Motion> {
  checkMotion('avatar', avatar);
  const { clone } = await import('three/addons/utils/SkeletonUtils.js');
  /** A copy in a space of metres with Y up. It keeps the ids, by which tracks find nameless nodes. */
  const copy = ({ scene }: Motion): Object3D => {
    const ids: string[] = [];
    scene.traverse(({ uuid }) => ids.push(uuid));
    const root = clone(scene);
    let next = 0;
    root.traverse((node) => Object.assign(node, { uuid: ids[next++] }));
    return new Group().add(root);
  };

  const notes: string[] = [];
  const animations = Object.entries(files).flatMap(([file, source]) => {
    checkMotion(`files[${describe(file)}]`, source);
    const [leader, puppet] = [copy(source), copy(avatar)];
    const clips = source.clips.filter(({ rig, moves }) => rig === source.rig && moves);
    const follower = clips.length > 0 && createFollower({ ...source, scene: leader }, { ...avatar, scene: puppet });
    if (!follower) {
      const misfit = 'does not fit the avatar: they share too few names, and are not both humanoids';
      notes.push(`${file} ${clips.length > 0 ? misfit : 'has no animation'}`);
      return [];
    }
    notes.push(...source.notes.map((note) => `in ${file}, ${note}`));
    const others = source.clips.filter(({ rig }) => rig !== source.rig).map(({ name }) => name);
    if (others.length > 0) {
      notes.push(`in ${file}, what is not on its first skeleton was left out: ${listNames(others, 4)}`);
    }
    const recorder = new TrackRecorder(follower.nodes);
    return clips.map(({ name, animation }) => {
      const { duration } = animation;
      const mixer = new AnimationMixer(leader);
      const action = mixer.clipAction(animation).play();
      const tracks = recorder.record(duration, KEY_RATE, (seconds) => {
        action.time = seconds;
        mixer.update(0);
        follower.follow();
      });
      mixer.stopAllAction();
      // Every clip that Mixamo exports has the same name, so the file's says more.
      return new AnimationClip(clips.length === 1 ? fileStem(file) : `${fileStem(file)}/${name}`, duration, tracks);
    });
  });
  if (!animations.some(({ tracks }) => tracks.length > 0)) {
    throw new MotionError(notes.join('; ') || 'nothing in the animation files moves the avatar');
  }
  const parsed = { root: copy(avatar), animations, notes: [...avatar.notes, ...notes] };
  return { ...avatar, ...sceneMotion(parsed, { metresPerUnit: 1, up: 'y', skipSeconds: 0 }), units: avatar.units };
}

function checkMotion(name: string, motion: Motion): void {
  if (!motion?.scene?.isObject3D)
    throw new TypeError(`${name} must be the result of loadMotion(), got ${describe(motion)}`);
}
