import { createDecoder, createEncoder, type EncoderOptions } from 'posewire/codec';
import { measureClip } from 'posewire/motion';
import type { PoseClip } from 'posewire/recording';
import { Quaternion, Vector3 } from 'three';
import { BONE_LENGTH } from '../../src/pose/index.js';
import { mean } from '../statistics.js';

/** Timed rounds cover this many frames at most: a short round is more likely to run undisturbed. */
export const TIMED_FRAMES = 100;

/** The mean packet when every packet arrives and, with `acked` delivery, is acknowledged `ackAge` ticks later. */
export function meanPacketBytes({ rig, frames }: PoseClip, options: EncoderOptions, ackAge = 1): number {
  const encoder = createEncoder(rig, options);
  const decoder = createDecoder(rig);
  const shown = new Float32Array(rig.poseLength);
  const decoded: number[] = [];
  const sizes = frames.map((pose, tick) => {
    if (options.delivery === 'acked' && tick >= ackAge) encoder.acknowledge(decoded[tick - ackAge]!);
    const packet = encoder.encode(pose);
    const result = decoder.decode(packet, shown);
    if (!result.ok) throw new Error(`frame ${tick} did not decode: ${result.code}`);
    decoded.push(result.sequence);
    return packet.length;
  });
  return mean(sizes);
}

/** The sizes of ten packets for a clip's last pose, given again and again after the motion that led to it. */
export function unchangedPoseBytes({ rig, frames }: PoseClip, options: EncoderOptions): number[] {
  const encoder = createEncoder(rig, { ...options, keyframeInterval: Infinity });
  for (const pose of frames.slice(-10)) encoder.encode(pose);
  return Array.from({ length: 10 }, () => encoder.encode(frames.at(-1)!).length);
}

/** The same motion, turned about the vertical and then carried away from the origin along both level axes. */
export function relocate(clip: PoseClip, headingRadians: number, distanceMetres: number): PoseClip {
  const turn = new Quaternion().setFromAxisAngle(new Vector3(0, 1, 0), headingRadians);
  const offset = new Vector3(0.6, 0, -0.8).multiplyScalar(distanceMetres);
  const frames = clip.frames.map((source) => {
    const pose = source.slice();
    clip.rig.parents.forEach((parent, bone) => {
      if (parent >= 0) return;
      const at = BONE_LENGTH * bone;
      new Vector3().fromArray(pose, at).applyQuaternion(turn).add(offset).toArray(pose, at);
      const rotation = new Quaternion().fromArray(pose, at + 3);
      rotation.premultiply(turn).toArray(pose, at + 3);
    });
    return pose;
  });
  return { ...clip, frames };
}

/** The largest error of any bone in any frame of these clips. */
export function worstErrorMm(clips: readonly PoseClip[], options: EncoderOptions): number {
  return Math.max(...clips.map((clip) => measureClip(clip, options).errorMm.max));
}

/** Work to time: each function handles the clip's first `count` frames, which are at most `mostFrames`, through the public API. */
export function timedWork(
  { rig, frames }: PoseClip,
  options: EncoderOptions,
  codec = { createEncoder, createDecoder },
  mostFrames = TIMED_FRAMES,
): { count: number; packets: Uint8Array[]; encode(): void; decode(): void } {
  const poses = frames.slice(0, mostFrames);
  const encoder = codec.createEncoder(rig, options);
  const decoder = codec.createDecoder(rig);
  const packets = poses.map((pose) => encoder.encode(pose));
  const shown = new Float32Array(rig.poseLength);
  return {
    count: poses.length,
    packets,
    encode() {
      for (const pose of poses) encoder.encode(pose);
    },
    decode() {
      decoder.reset();
      for (const packet of packets)
        if (!decoder.decode(packet, shown).ok) throw new Error('a timed packet was refused');
    },
  };
}
