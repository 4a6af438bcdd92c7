import { AnimationClip, BooleanKeyframeTrack, type KeyframeTrack, NumberKeyframeTrack, PropertyBinding } from 'three';
import { describe } from '../base/index.js';
import type { Track } from '../recording/index.js';
import { readTraits } from '../three/index.js';
import { boneTracks } from './rig-bones.js';
import { channelKeys, trackKeys } from './track-keys.js';

/**
 * A recorded avatar as a clip for an `AnimationMixer` on the model that it wore, starting at its first pose. Like any
 * clip it finds nodes by name, so one whose name is empty or repeated is left out. While the avatar rode on an anchor or
 * on another avatar, its root is relative to that.
 */
export function toAnimationClip(track: Track): AnimationClip {
  if (typeof track?.openPoses !== 'function') {
    throw new TypeError(`track must be one of a recording's tracks, got ${describe(track)}`);
  }
  const { rig, timesMs } = track;
  const { traits, units } = readTraits(rig);
  // The first bone of a published object is the object itself, which a clip calls by the empty name.
  const names = rig.names.map((name, bone) =>
    units && bone === 0 ? undefined : PropertyBinding.sanitizeNodeName(name),
  );
  const pathOf = (bone: number): string | undefined => {
    const name = names[bone];
    if (name === undefined) return '';
    return name !== '' && names.indexOf(name) === bone ? name : undefined;
  };
  const keys = trackKeys(track, timesMs[0]!);
  const tracks = names.flatMap((_, bone): KeyframeTrack[] => {
    const path = pathOf(bone);
    const parentUnit = units?.[rig.parents[bone]!] ?? 1;
    const scale = (units?.[bone] ?? 1) / parentUnit;
    return path === undefined ? [] : boneTracks(rig, keys, bone, path, 1 / parentUnit, scale);
  });
  traits.forEach(({ bone, kind, value, name }, weight) => {
    const path = bone < 0 ? undefined : pathOf(bone);
    if (path === undefined) return;
    const [times, values] = channelKeys(keys, rig.weightOffset + weight, 1, 1 / value);
    if (kind === 'morph') tracks.push(new NumberKeyframeTrack(`${path}.morphTargetInfluences[${name}]`, times, values));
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
  return new AnimationClip(track.id, (track.endMs - timesMs[0]!) / 1000, tracks);
}
