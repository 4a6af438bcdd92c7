import { defineRig, type Rig } from 'posewire/codec';

/** A small rig, which may have scales and weights. */
export function sampleRig(random: () => number): Rig {
  const names = Array.from({ length: 1 + Math.floor(random() * 8) }, (_, bone) => `böne ${bone}`);
  return defineRig({
    names,
    parents: names.map((_, bone) => Math.floor(random() * (bone + 1)) - 1),
    rest: names.flatMap(() => [random(), random(), random(), random(), random(), random(), 1]),
    scales: random() < 0.3,
    weights: random() < 0.3 ? ['smile', 'blink'] : [],
  });
}
