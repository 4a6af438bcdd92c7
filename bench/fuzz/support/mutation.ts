/** A damaged copy of `bytes`: flipped, overwritten, cut, stretched, or now and then plain noise. */
export function mutate(bytes: Uint8Array, random: () => number): Uint8Array {
  const below = (limit: number): number => Math.floor(random() * limit);
  if (random() < 0.05) return Uint8Array.from({ length: below(64) }, () => below(256));
  const copy = [...bytes];
  for (let edits = 1 + below(3); edits > 0; edits--) {
    const at = below(copy.length);
    const edit = below(8);
    if (edit < 3) copy[at] = (copy[at] ?? 0) ^ (1 << below(8));
    else if (edit === 3) copy[at] = below(256);
    else if (edit === 4) copy.fill(random() < 0.5 ? 0 : 255, at, at + 1 + below(6));
    else if (edit === 5) copy.length = at;
    else if (edit === 6) copy.splice(at, 1 + below(4));
    else copy.splice(below(copy.length + 1), 0, below(256));
  }
  return Uint8Array.from(copy);
}
