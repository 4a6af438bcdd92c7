// Finds a model's humanoid bones, under the VRM names that the mannequin uses.
import type { Bone, Object3D } from 'three';

/** From a VRM bone name to the name of the model's own node. */
export type Humanoid = ReadonlyMap<string, string>;

interface VrmJson {
  readonly nodes?: { name?: string }[];
  readonly extensions?: {
    VRMC_vrm?: { humanoid?: { humanBones?: Record<string, { node: number }> } };
    VRM?: { humanoid?: { humanBones?: { bone: string; node: number }[] } };
  };
}

const REQUIRED = ['hips', 'leftUpperLeg', 'rightUpperLeg', 'leftUpperArm', 'rightUpperArm'];

/** What VRM, Mixamo, Unreal and Rigify skeletons call each bone, in lower case with no side or punctuation. */
const TRUNK = {
  hips: /^(hips|pelvis)$/,
  spine: /^spine(0+1)?$/,
  chest: /^(chest|spine(1|0+2))$/,
  upperChest: /^(upperchest|spine(2|0+3))$/,
  neck: /^neck(01)?$/,
  head: /^head$/,
};
const LIMBS = {
  Shoulder: /^(shoulder|clavicle)$/,
  UpperArm: /^(upper)?arm$/,
  LowerArm: /^(lower|fore)arm$/,
  Hand: /^hand$/,
  UpperLeg: /^(up(per)?leg|thigh)$/,
  LowerLeg: /^((lower)?leg|calf|shin)$/,
  Foot: /^foot$/,
  Toes: /^(toes?|toebase|ball)$/,
  ...Object.fromEntries(
    ['Index', 'Middle', 'Ring', 'Little'].flatMap((finger) =>
      ['Proximal', 'Intermediate', 'Distal'].map((joint, index) => {
        const names = finger === 'Little' ? '(little|pinky)' : finger;
        return [finger + joint, new RegExp(`^(hand|f)?${names}(${joint}|0?${index + 1})$`, 'i')];
      }),
    ),
  ),
};

/** A VRM file's own list, or else a match by name. Undefined when the model does not seem to be a humanoid. */
export function findHumanoid(model: Object3D, file: ArrayBuffer): Humanoid | undefined {
  return [listedInVrm(model, file), matchedByName(model)].find((found) => REQUIRED.every((bone) => found.has(bone)));
}

function listedInVrm(model: Object3D, file: ArrayBuffer): Humanoid {
  const text = (at: number, length: number): string => new TextDecoder().decode(file.slice(at, at + length));
  if (text(0, 4) !== 'glTF') return new Map();
  const { nodes, extensions } = JSON.parse(text(20, new DataView(file).getUint32(12, true))) as VrmJson;
  const listed =
    extensions?.VRM?.humanoid?.humanBones ??
    Object.entries(extensions?.VRMC_vrm?.humanoid?.humanBones ?? {}).map(([bone, { node }]) => ({ bone, node }));

  // three renames nodes, and keeps the file's name for each in userData.
  const renamed = new Map<unknown, string>();
  model.traverse((object) => object.userData.name && renamed.set(object.userData.name, object.name));
  return new Map(
    listed.flatMap(({ bone, node }) => {
      const name = renamed.get(nodes?.[node]?.name);
      // The two versions of VRM number the thumb's joints differently, and rest it at different angles.
      return name === undefined || bone.includes('Thumb') ? [] : [[bone, name]];
    }),
  );
}

function matchedByName(model: Object3D): Humanoid {
  const found = new Map<string, string>();
  for (const { name } of model.getObjectsByProperty('isBone', true) as Bone[]) {
    const bare = name.replace(/^(mixamorig\d*|def)[-_:]?/i, '');
    const side = /^(left|right)|[_.]([lr])$/i.exec(bare) ?? /()([LR])$/.exec(bare);
    const stem = (side ? bare.slice(0, side.index) + bare.slice(side.index + side[0].length) : bare).replace(
      /[\W_]/g,
      '',
    );
    const prefix = side ? (/^l/i.test(side[1] || side[2]!) ? 'left' : 'right') : '';
    const part = Object.entries(side ? LIMBS : TRUNK).find(([, pattern]) => pattern.test(stem.toLowerCase()))?.[0];
    if (part && !found.has(prefix + part)) found.set(prefix + part, name);
  }
  return found;
}
