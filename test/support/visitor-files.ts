import { readFileSync } from 'node:fs';

/** A 1.6 m column of four joints, in centimetres, that bows to the side and back in two seconds. */
export const NODDING_BVH = `HIERARCHY
ROOT Hips { OFFSET 0 0 0 CHANNELS 6 Xposition Yposition Zposition Zrotation Xrotation Yrotation
JOINT Chest { OFFSET 0 50 0 CHANNELS 3 Zrotation Xrotation Yrotation
JOINT Neck { OFFSET 0 50 0 CHANNELS 3 Zrotation Xrotation Yrotation
JOINT Head { OFFSET 0 50 0 CHANNELS 3 Zrotation Xrotation Yrotation
End Site { OFFSET 0 10 0 } } } } }
MOTION
Frames: 61
Frame Time: 0.0333333
${Array.from({ length: 61 }, (_, frame) => `0 10 0 ${`${1 + 20 * Math.sin((Math.PI * frame) / 60)} 0 0 `.repeat(4)}`).join('\n')}
`.replace(/ ([{}]|OFFSET|CHANNELS)/g, '\n$1');

/** The mannequin as a VRM: no animation, and bone names that only its humanoid table explains. */
export function mannequinAsVrm(version: 0 | 1 = 1): Uint8Array<ArrayBuffer> {
  const glb = readFileSync(new URL('../../fixtures/mannequin.glb', import.meta.url));
  const jsonEnd = 20 + glb.readUInt32LE(12);
  const json = JSON.parse(glb.toString('utf8', 20, jsonEnd));
  const bones = json.skins[0].joints.map((node) => ({ bone: json.nodes[node].name, node }));
  const human = bones.filter(({ bone }) => !/^root$|End$|Twist$/.test(bone));
  for (const { node } of bones) json.nodes[node].name = `joint ${node}`;
  delete json.animations;
  json.extensions =
    version === 1
      ? { VRMC_vrm: { humanoid: { humanBones: Object.fromEntries(human.map(({ bone, node }) => [bone, { node }])) } } }
      : { VRM: { humanoid: { humanBones: human } } };

  const text = JSON.stringify(json);
  const padded = Buffer.from(text.padEnd(4 * Math.ceil(text.length / 4)));
  const file = Buffer.concat([glb.subarray(0, 20), padded, glb.subarray(jsonEnd)]);
  file.writeUInt32LE(file.length, 8);
  file.writeUInt32LE(padded.length, 12);
  return Uint8Array.from(file);
}
