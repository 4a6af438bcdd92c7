import { checkChoice, checkFunction, checkNumber, describe, explain } from '../base/index.js';
import { isRecording, readRecording, toBytes } from '../recording/index.js';
import { readBvh } from './bvh-file.js';
import { readFbx } from './fbx-file.js';
import { FBX_MAGIC } from './fbx-outline.js';
import { decodeFileText, startsWithText } from './file-text.js';
import { readGltf } from './gltf-file.js';
import { type Motion, MotionError, type MotionFormat, type MotionOptions } from './motion.js';
import { fileStem } from './node-names.js';
import { recordingMotion } from './recording-motion.js';
import { sceneMotion } from './scene-motion.js';
import { AXES } from './up-axis.js';

const FORMATS: Readonly<Record<string, MotionFormat>> = {
  bvh: 'bvh',
  fbx: 'fbx',
  glb: 'gltf',
  gltf: 'gltf',
  vrm: 'gltf',
  vrma: 'gltf',
  pose: 'pose',
};

function formatByName(fileName: string): MotionFormat | undefined {
  return Object.entries(FORMATS).find(([extension]) => fileName.toLowerCase().endsWith(`.${extension}`))?.[1];
}

/** Whether a file's extension is one that `loadMotion` reads: for picking files out of a folder or a drop. */
export function isMotionFile(fileName: string): boolean {
  return formatByName(fileName) !== undefined;
}

/** The contents decide. The name only picks which parser gets to say what is wrong. */
function detectFormat(bytes: Uint8Array, fileName: string): MotionFormat {
  if (isRecording(bytes)) return 'pose';
  if (startsWithText(bytes, 'glTF')) return 'gltf';
  if (startsWithText(bytes, FBX_MAGIC)) return 'fbx';
  const opening = decodeFileText(bytes.subarray(0, 1024));
  if (bytes.length <= 1024 && opening.trim() === '') throw new Error('the file is empty');
  if (opening.startsWith('version https://git-lfs')) {
    throw new Error('this is a Git LFS pointer, not the file itself; run "git lfs pull"');
  }
  if (/^\s*HIERARCHY/i.test(opening)) return 'bvh';
  if (opening.includes('FBXHeaderExtension')) return 'fbx';
  if (/^\s*\{/.test(opening)) return 'gltf';
  const format = formatByName(fileName);
  if (format && format !== 'gltf') return format;
  throw new Error(`this is not a ${format ? 'glTF, GLB or VRM' : 'BVH, FBX, GLB, glTF, VRM or .pose'} file`);
}

/**
 * Reads a BVH, FBX, GLB, glTF, VRM or `.pose` file, in a browser or in Node. `fileName` is for messages and for naming
 * a BVH file's clip. Rejects with a `MotionError` when the file cannot be read.
 */
export async function loadMotion(
  bytes: Uint8Array | ArrayBuffer,
  fileName: string,
  options: MotionOptions = {},
): Promise<Motion> {
  const file = toBytes(bytes);
  if (typeof fileName !== 'string') throw new TypeError(`fileName must be a string, got ${describe(fileName)}`);
  if (options.metresPerUnit !== undefined) checkNumber('metresPerUnit', options.metresPerUnit, 1e-9, 1e9);
  if (options.skipSeconds !== undefined) checkNumber('skipSeconds', options.skipSeconds, 0, 1e9);
  if (options.up !== undefined) checkChoice('up', options.up, Object.keys(AXES));
  if (options.readFile !== undefined) checkFunction('readFile', options.readFile);
  try {
    const format = detectFormat(file, fileName);
    if (format === 'pose') return { format, ...recordingMotion(readRecording(file), options) };
    if (format === 'bvh') return { format, ...sceneMotion(readBvh(file, fileStem(fileName)), options) };
    const parsed = await (format === 'fbx' ? readFbx(file) : readGltf(file, options.readFile));
    return { format, ...sceneMotion(parsed, options) };
  } catch (cause) {
    throw new MotionError(`${fileName}: ${explain(cause)}`, { cause });
  }
}
