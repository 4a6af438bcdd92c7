import { createErrorMeter, type Pose } from 'posewire/codec';
import { blendPoses } from 'posewire/room';
import type { PoseClip } from 'posewire/recording';
import { Lobby, type LobbySettings } from './lobby.js';

/** One avatar over one link. */
export interface PlayoutSetup extends LobbySettings {
  readonly clip: PoseClip;
  readonly durationMs: number;
  /** Pins the delay, as a fixed buffer does. */
  readonly fixedDelayMs?: number;
  /** Gets each rendered pose, and the sender's at the same source time. */
  onFrame?(source: Pose, shown: Pose): void;
}

/** What the receiver rendered, from the avatar's first frame on. */
export interface PlayoutResult {
  /** For each rendered frame: how far behind the sender it was, and how far its worst bone was from the source. */
  readonly lagsMs: number[];
  readonly errorsMetres: number[];
  starvedFrames: number;
  sentBytes: number;
}

/** The clip at any time, played forwards and backwards in turn so that it never jumps. */
function poseAt({ rig, rate, frames }: PoseClip, timeMs: number, out: Pose): Pose {
  const last = frames.length - 1;
  const place = last - Math.abs((((Math.max(0, timeMs) * rate) / 1000) % (2 * last)) - last);
  const index = Math.min(Math.floor(place), last - 1);
  blendPoses(rig, frames[index]!, frames[index + 1]!, place - index, out);
  return out;
}

/** Streams a clip at 30 Hz between two 60 Hz displays that are out of step. */
export function runPlayout(setup: PlayoutSetup): PlayoutResult {
  const { clip } = setup;
  const lobby = new Lobby(setup);
  const sender = lobby.join();
  const receiver = lobby.join();
  // No two displays run at quite the same rate, so every phase between them comes up.
  receiver.frameMs = () => 1000 / 59.94;
  const source = new Float32Array(clip.rig.poseLength);
  const shown = new Float32Array(clip.rig.poseLength);
  const meter = createErrorMeter(clip.rig);
  const result: PlayoutResult = { lagsMs: [], errorsMetres: [], starvedFrames: 0, sentBytes: 0 };

  const me = sender.room.publish(clip.rig);
  sender.capture = (nowMs) => {
    if (me.isDue(nowMs)) me.send(poseAt(clip, nowMs, source), nowMs);
  };
  sender.onSend = (packet) => (result.sentBytes += packet.length) > 0;
  receiver.room.on('join', (avatar) => avatar.setDelay(setup.fixedDelayMs));
  receiver.render = (nowMs) => {
    for (const avatar of receiver.room.avatars.values()) {
      const { from, to, amount, timeMs, starved } = avatar.sample(nowMs);
      blendPoses(clip.rig, from, to, amount, shown);
      result.lagsMs.push(nowMs - timeMs);
      result.errorsMetres.push(meter.measure(poseAt(clip, timeMs, source), shown));
      setup.onFrame?.(source, shown);
      if (starved) result.starvedFrames++;
    }
  };
  lobby.run(setup.durationMs);
  return result;
}
