import type { BoneShape } from './bone-shape.js';

export const T = {
  inherit: 1,
  leaf: 0.5,
  inner: 0.4,
  big: 0.6,
  swing: 0.8,
  twist: 0.8,
  ratio: 4,
  rootMove: 0.6,
  move: 0.7,
  keepMove: 0.8,
  rootKeep: 0.5,
  lean: 1,
  leanPad: 0.05,
  holdTip: 0.7,
  sticky: 0.1,
  rootSwing: 1,
  maxLever: 2,
  still: 0.5,
  leanRadius: 1,
};

export function stepsFor(
  { isRoot, radius, length, width, reach }: BoneShape,
  maxErrorMetres: number,
): { move: number; swing: number; twist: number; scale: number } {
  const E = maxErrorMetres;
  const share = length === 0 ? T.leaf : radius > 0.06 ? T.big : T.inner;
  const shell = Math.min(0.25, (share * E) / (0.866 * radius));
  const swing = Math.min(shell, ((isRoot ? T.rootSwing : 1) * T.swing * E) / Math.min(length, T.maxLever));
  const twist = Math.min(shell, (T.twist * E) / Math.min(width, T.maxLever), T.ratio * swing);
  const cover = Math.sqrt(2 * swing * swing + twist * twist) / 2;
  const move = Math.min((isRoot ? T.rootMove : T.move) * E, (0.97 * E - radius * cover) / 0.866);
  let scale = 1 / 256;
  while (scale * reach > 0.5 * E && scale > 2 ** -20) scale /= 2;
  return { move, swing, twist, scale };
}
