import { isSaneScale } from '../three/index.js';
import type { Humanoid } from './humanoid.js';
import type { Places } from './stance.js';
import { armOf, legOf, SIDES } from './standard-bones.js';

/** A limb within this share of its bound length has not been given another. Clips stretch limbs by a few percent. */
const SAME_LENGTH = 0.05;

/**
 * The text by which a receiver recognises a copy of its own model. It has three parts: the reference pose's hash, the metres
 * per unit, and how the game has changed the limbs' lengths, if it has.
 */
export function signatureOf({ body, reference }: Humanoid): string {
  const lengths = (places: Places): number[] =>
    SIDES.flatMap((side) => [armOf(side), legOf(side)]).flatMap(([upper, lower, end]) =>
      [upper, end].map((bone) => places.get(bone)!.distanceTo(places.get(lower)!)),
    );
  const bound = lengths(reference.places);
  const changes = lengths(reference.shapedPlaces).map((length, at) =>
    Math.trunc((length / bound[at]! - 1) / SAME_LENGTH),
  );
  return [reference.hash, body.build.metresPerUnit, changes.some(Boolean) ? changes.join() : ''].join(' ');
}

/**
 * The sender's metres per unit, if the two signatures are of the same model. A receiver's copy whose limbs the game has
 * given lengths of its own counts as another model, so that it keeps them.
 */
export function unitOfSameModel(own: string, sender: string): number | undefined {
  const [[hash, , changes], [senderHash, unit, senderChanges]] = [own.split(' '), sender.split(' ')];
  const isSame = hash === senderHash && (!changes || changes === senderChanges) && isSaneScale(Number(unit));
  return isSame ? Number(unit) : undefined;
}
