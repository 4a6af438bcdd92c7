import {
  AnimationClip,
  BooleanKeyframeTrack,
  type KeyframeTrack,
  NumberKeyframeTrack,
  PropertyBinding,
  VectorKeyframeTrack,
} from 'three';
import { checkTrack, type Track } from '../recording/index.js';
import { foldLinks, influenceIn, isLink, readMorphs, readTraits } from '../three/index.js';
import { boneTracks } from './rig-bones.js';
import { channelKeys, trackKeys } from './track-keys.js';

/**
 * A recorded avatar as a clip for an `AnimationMixer` on the model that it wore, starting at its first pose. Like any
 * clip it finds nodes by name, so one with no name, or the name of an earlier one, is left out. Its root is in world
 * space, or relative to the anchor or avatar that it rode on.
 */
export function toAnimationClip(track: Track): AnimationClip {
  const { rig, startMs, endMs } = checkTrack(track);
  const { traits, units } = readTraits(rig);
  // A published object's nodes keep their names if a track can spell them. Other rigs play on what a loader has named.
  const names = rig.names.map((name) =>
    units && !/[[\]:/]/.test(name) ? name : PropertyBinding.sanitizeNodeName(name),
  );
  const pathOf = (bone: number): string | undefined => {
    // The first bone of a published object is the object itself, which a clip calls by the empty name.
    if (units && bone === 0) return '';
    if (isLink(rig.names[bone])) return undefined;
    return names[bone] && names.indexOf(names[bone]) === bone ? names[bone] : undefined;
  };
  const keys = trackKeys(track, startMs);
  for (const pose of new Set(keys.poses)) foldLinks(rig, pose);
  const tracks = names.flatMap((_, bone): KeyframeTrack[] => {
    const path = pathOf(bone);
    const parentUnit = units?.[rig.parents[bone]!] ?? 1;
    const scale = (units?.[bone] ?? 1) / parentUnit;
    return path === undefined ? [] : boneTracks(rig, keys, bone, path, 1 / parentUnit, scale);
  });
  // The root's place is in the world, so its scale must be too, whatever the object and its parents had between them.
  if (units && !rig.scales) tracks.push(new VectorKeyframeTrack('.scale', [0], Array(3).fill(units[0])));
  for (const morph of readMorphs(rig, traits)) {
    const path = morph.bone < 0 ? undefined : pathOf(morph.bone);
    if (path === undefined) continue;
    const poses = keys.poses.map((pose) => Float32Array.of(influenceIn(pose, morph)));
    tracks.push(
      new NumberKeyframeTrack(`${path}.morphTargetInfluences[${morph.name}]`, ...channelKeys({ ...keys, poses }, 0, 1)),
    );
  }
  traits.forEach(({ bone, kind, value }, weight) => {
    const path = bone < 0 ? undefined : pathOf(bone);
    if (path === undefined) return;
    const [times, values] = channelKeys(keys, rig.weightOffset + weight, 1, 1 / value);
    if (kind === 'visible' && values.some((shown) => shown < 0.5)) {
      tracks.push(
        new BooleanKeyframeTrack(
          `${path}.visible`,
          times,
          Array.from(values, (shown) => shown > 0.5),
        ),
      );
    }
  });
  return new AnimationClip(track.id, (endMs - startMs) / 1000, tracks);
}
