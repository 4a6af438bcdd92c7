// room.pose is the release's recording of `playStory`: a local avatar, a remote one, and the horse of each.
import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { expectStory } from './expectations.js';
import { importVersions } from './release.js';
import { poseAt, Stage, watch } from './stage.js';

const { released, today } = await importVersions(
  ...['codec', 'room', 'recording', 'replay'].map((name) => `posewire/${name}`),
);
const file = readFileSync(new URL('room.pose', import.meta.url));

function posesOf(track) {
  const read = track.openPoses();
  return Array.from({ length: track.frameCount }, (_, frame) => read(frame, track.rig.rest.slice()));
}

function contentsOf({ ending, warning, durationMs, tracks }) {
  const describe = (track) => {
    const { id, peer, storage, rate, startMs, endMs, metas, parents, teleports, events, rig } = track;
    const poses = posesOf(track).map((pose) => pose.join());
    const times = poses.map((_, frame) => track.timeMsOf(frame));
    const bones = [rig.names, [...rig.parents], [...rig.rest]];
    return {
      id,
      peer,
      storage,
      rate,
      startMs,
      endMs,
      metas,
      parents,
      teleports: [...teleports],
      events,
      bones,
      poses,
      times,
    };
  };
  return { ending, warning, durationMs, tracks: tracks.map(describe) };
}

it('reads all that the release reads from it, with every pose the same to the bit', () => {
  const contents = contentsOf(today.readRecording(file));
  expect([contents.ending, contents.tracks.length]).toEqual(['complete', 6]);
  expect(contents).toMatchObject(contentsOf(released.readRecording(file)));
});

it('holds the motion that was recorded', () => {
  const tracks = today.readRecording(file).tracks.filter(({ metas }) => metas[0].meta.name !== 'horse');
  expect(tracks.map(({ rig }) => rig.boneCount)).toEqual([5, 5, 8, 8]);
  const errors = tracks.flatMap(({ rig }, at) =>
    posesOf(tracks[at]).map((pose) => {
      const source = poseAt(rig, Math.round(60 * pose[0]) / 60, Math.round(pose[2]));
      return today.createErrorMeter(rig).measure(source, pose);
    }),
  );
  expect(errors.length).toBeGreaterThan(2 * 9 * 29);
  expect(Math.max(...errors)).toBeLessThan(0.003);
});

it('replays with its meta, events, teleports, parents and rig swaps', () => {
  const stage = new Stage();
  const replay = today.createReplay(file);
  const view = watch(stage, today, replay);
  stage.run(11_000);
  expect(replay.ended).toBe(true);
  const { tracks } = replay.recording;
  for (const name of ['here', 'there']) {
    const { id, peer } = tracks.find(({ metas }) => metas[0].meta.name === name);
    const horse = tracks.find((track) => track.peer === peer && track.id !== id);
    expectStory(view, { name, me: { id }, seat: { avatar: horse.id, bone: 2 } });
  }
});
