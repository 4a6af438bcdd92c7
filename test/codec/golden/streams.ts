// Runs in Node and in a browser.
import { createDecoder, decodeRig } from 'posewire/codec';
import { decodeClip } from '../../../src/clip/index.js';
import { FrameStore } from '../../../src/codec/index.js';
import withClips from './clips-1.json' with { type: 'json' };
import golden from './version-1.json' with { type: 'json' };

const bytes = (base64: string) => Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));

export const GOLDEN_TABLES_SHA256 = golden.tablesSha256;

export const GOLDEN_STREAMS = [...golden.streams, ...withClips.streams].map(
  ({ name, codec, rig, hash, clips, packets }) => ({
    name,
    codec,
    hash,
    description: bytes(rig),
    clips: clips?.map(([clip]) => bytes(clip)),
    clipHashes: clips?.map(([, clipHash]) => clipHash),
    packets: packets.map(([packet]) => bytes(packet)),
    poses: packets.map(([, pose]) => [...new Float32Array(bytes(pose).buffer)]),
  }),
);

/** What the library makes of a stream: each packet's pose, or its refusal. */
export function decodeStream({ description, clips, packets }: (typeof GOLDEN_STREAMS)[number]) {
  const rig = decodeRig(description)!;
  const decoder = createDecoder(rig);
  const pose = new Float32Array(rig.poseLength);
  const [store, list] = [new FrameStore(rig), clips?.map(decodeClip)];
  const poses = packets.map((packet) => {
    if (list) return store.accept(packet) ?? (store.restore(store.accepted, pose, list), [...pose]);
    const result = decoder.decode(packet, pose);
    return result.ok ? [...pose] : result.code;
  });
  return { hash: rig.hash, clipHashes: list?.map((clip) => clip.hash), poses };
}
