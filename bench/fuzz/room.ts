import { ok } from 'node:assert';
import { defineRig, type Pose, type Rig } from 'posewire/codec';
import { blendPoses, type Publication } from 'posewire/room';
import { crc32 } from '../../src/bits/index.js';
import { mutate } from './support/mutation.js';
import { samplePlayer } from './support/sample-mix.js';
import { PropPlayer } from '../prop-player.js';
import { Lobby, type Player } from '../playout/lobby.js';

const INPUTS_PER_ROUND = 4000;
const MAX_AVATARS_PER_PEER = 8;
const RECOVERY_MS = 4000;

function createRig(bones: number): Rig {
  const names = Array.from({ length: bones }, (_, bone) => `bone ${bone}`);
  const rest = names.flatMap((_, bone) => [0, 0.1, bone / 100, 0, 0, 0, 1]);
  return defineRig({ names, parents: names.map((_, bone) => bone - 1), rest, scales: bones > 4, weights: ['smile'] });
}

function poseAt(rig: Rig, timeMs: number): Pose {
  const pose = rig.rest.slice();
  pose[0] = timeMs / 1000;
  pose.set([0, Math.sin(timeMs / 900), 0, Math.cos(timeMs / 900)], 3);
  return pose;
}

/** Gives damaged bytes a good checksum, as a hostile peer would, so that they reach the parsers behind it. */
function reseal(bytes: Uint8Array): Uint8Array {
  if (bytes.length > 4) new DataView(bytes.buffer).setUint32(bytes.length - 4, crc32(bytes.subarray(0, -4)), true);
  return bytes;
}

/** A player who does everything that a publication can, until `calm`. */
function addActor(
  lobby: Lobby,
  from: string,
  rigs: readonly Rig[],
): { player: Player; me: Publication; calm: boolean } {
  const { random } = lobby;
  const player = lobby.join({ maxPacketBytes: 256 });
  let rig = rigs[0]!;
  const clips = samplePlayer(random);
  let playsClips = false;
  const publish = (): Publication => {
    playsClips = random() < 0.5;
    const options = playsClips ? { mix: clips } : {};
    return player.room.publish(rig, { codec: !playsClips && random() < 0.4 ? 'delta' : 'predictive', ...options });
  };
  const actor = { player, me: publish(), calm: false };
  const hand = new PropPlayer(player.room, random);
  let stillUntilMs = 0;
  player.from = from;
  player.capture = (nowMs) => {
    const { me } = actor;
    hand.frame(nowMs, actor.calm ? 0 : 0.05);
    const deed = actor.calm ? -1 : Math.floor(random() * 120);
    if (deed === 0) me.teleport();
    if (deed === 1) me.setMeta({ name: 'é'.repeat(300 * random()) });
    if (deed === 2) me.setRig((rig = rigs[Math.floor(random() * rigs.length)]!));
    if (deed === 3) me.emit('wave', { at: [nowMs, null] }, nowMs);
    if (deed === 4) stillUntilMs = nowMs + 300;
    if (deed === 5) {
      me.unpublish();
      actor.me = publish();
    }
    const parent = deed === 6 ? { anchor: 'lift' } : deed === 7 ? { avatar: me.id, bone: 1 } : null;
    if (!actor.me.isDue(nowMs)) return;
    const pose = poseAt(rig, Math.max(nowMs, stillUntilMs));
    actor.me.send(playsClips ? clips.pose(rig, pose) : pose, nowMs, parent);
  };
  return actor;
}

/**
 * A victim hears two players. The hostile one's packets are rewritten at will. The honest one's are dropped, repeated,
 * replayed and damaged, and it reconnects; once that stops, its avatar must be right again.
 */
function runRound(seed: number, inputs: number, rigs: readonly Rig[]): number {
  const delivery = seed % 2 === 0 ? 'ordered' : 'lossy';
  const lobby = new Lobby({ seed, delivery, conditions: { latencyMs: 30, jitterMs: 20 } });
  const { random } = lobby;
  const victim = lobby.join({ maxAvatarsPerPeer: MAX_AVATARS_PER_PEER, timeoutMs: RECOVERY_MS / 2 });
  const honest = addActor(lobby, 'honest', rigs);
  const hostile = addActor(lobby, 'hostile', rigs.slice(1));
  const shown = new Float32Array(Math.max(...rigs.map((rig) => rig.poseLength)));
  let offMetres = Infinity;
  const hand = new PropPlayer(victim.room, random);
  victim.render = (nowMs) => {
    hand.frame(nowMs, 0.01);
    ok(victim.room.avatars.size <= 3 * MAX_AVATARS_PER_PEER, 'too many avatars');
    for (const avatar of victim.room.avatars.values()) {
      const { from, to, amount, timeMs } = avatar.sample(nowMs);
      const pose = avatar.rig.poseLength <= shown.length ? shown : new Float32Array(avatar.rig.poseLength);
      blendPoses(avatar.rig, from, to, amount, pose);
      ok(pose.every(Number.isFinite) && Number.isFinite(timeMs), 'a sample is not finite');
      if (avatar.id === honest.me.id && nowMs - timeMs < 1000) offMetres = Math.abs(pose[0]! - timeMs / 1000);
    }
  };

  let left = inputs;
  const history: Uint8Array[] = [];
  const inject = (bytes: Uint8Array, from: string | undefined): void => {
    victim.room.receive(bytes, lobby.nowMs, from);
    left--;
  };
  hostile.player.onSend = (packet) => {
    for (let copy = 0; copy < 10; copy++)
      inject(copy < 3 ? mutate(packet, random) : reseal(mutate(packet, random)), 'hostile');
    return true;
  };
  honest.player.onSend = (packet) => {
    const { from } = honest.player;
    history.push(packet);
    for (let copy = 0; copy < 4; copy++) inject(mutate(packet, random), from);
    inject(history[Math.floor(random() * history.length)]!, from);
    if (history.length === 100) honest.player.from = 'honest again';
    return random() > 0.1;
  };
  while (left > 0) {
    lobby.run(100);
    if (random() < 0.02) lobby.pause(victim, 3000 * random());
  }

  hostile.player.onSend = honest.player.onSend = () => true;
  honest.calm = true;
  lobby.run(RECOVERY_MS);
  // Damage that still decodes may last until the next keyframe, which a newcomer brings about.
  lobby.join();
  lobby.run(1000);
  offMetres = Infinity;
  lobby.run(100);
  ok(offMetres < 0.01, `the honest avatar is ${offMetres} m off after the damage has stopped`);
  victim.room.close();
  ok(victim.room.avatars.size === 0, 'avatars outlive the room');
  return inputs - left;
}

/** Feeds a broadcast room about `inputs` damaged, repeated and hostile packets. Throws on a fault. */
export function fuzz(seed: number, inputs: number): number {
  const rigs = [createRig(2), createRig(5), createRig(12)];
  let done = 0;
  for (let round = 0; done < inputs; round++) {
    try {
      done += runRound(1000 * seed + round, Math.min(INPUTS_PER_ROUND, inputs - done), rigs);
    } catch (cause) {
      throw new Error(`room fuzz failed with seed ${seed} in round ${round}`, { cause });
    }
  }
  return done;
}
