import { createErrorMeter } from 'posewire/codec';
import { createRecorder } from 'posewire/replay';
import { Lobby } from '../../bench/playout/lobby.js';
import { ARM, armPose } from '../../bench/recording/sample-room.js';
import { blendPoses } from '../../src/pose/index.js';

/** Two players on a clean link. Each publishes an arm that follows its `poseAt`, under its `parent`. */
export function createPair(settings?) {
  const lobby = new Lobby(settings);
  const [here, there] = ['here', 'there'].map((name) => {
    const player = lobby.join();
    const me = player.room.publish(ARM, { meta: { name } });
    const actor = { room: player.room, me, parent: null, gone: false, poseAt: (nowMs) => armPose(nowMs / 1000) };
    player.capture = (nowMs) => !actor.gone && me.isDue(nowMs) && me.send(actor.poseAt(nowMs), nowMs, actor.parent);
    player.render = (nowMs) => player.room.avatars.forEach((avatar) => avatar.sample(nowMs));
    return actor;
  });
  return { lobby, here, there };
}

export function startRecording(room, options?) {
  const chunks = [];
  const recorder = createRecorder(room, { write: (chunk) => chunks.push(chunk), ...options });
  return { recorder, chunks, stop: () => (recorder.stop(), Buffer.concat(chunks)) };
}

export function shownPose(avatar, nowMs) {
  const { from, to, amount } = avatar.sample(nowMs);
  const pose = from.slice();
  blendPoses(avatar.rig, from, to, amount, pose);
  return pose;
}

/** How far a pose is from the arm's own at the same place along x, which tells its moment. */
export const errorOf = (pose) => createErrorMeter(ARM).measure(armPose(pose[0]), pose);
