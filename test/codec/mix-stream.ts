import { evaluatePose, LayeredPose } from '../../src/clip/index.js';
import { createMixEncoder, FrameStore } from '../../src/codec/index.js';

/** An encoder joined to a store, with the list of clips that both go by. */
export function mixStream(rig, options = {}) {
  const encoder = createMixEncoder(rig, options);
  const store = new FrameStore(rig, { keepAll: true });
  const clips = [];
  const withheld = new Set();
  const indexOf = (clip) =>
    withheld.has(clip) ? -1 : clips.includes(clip) ? clips.indexOf(clip) : clips.push(clip) - 1;
  const take = (packet) => {
    const code = store.accept(packet);
    if (code) throw new Error(`refused as ${code}`);
    encoder.acknowledge(store.accepted);
    const layers = new LayeredPose(rig);
    store.restoreLayered(store.accepted, layers);
    return { packet, layers };
  };
  return {
    encoder,
    store,
    clips,
    withheld,
    take,
    /** Says what plays at `time` seconds, on the mixer's clock too unless that is given. */
    play: (entries, time: number, mixerTime = time) =>
      encoder.setMix({ time: mixerTime, entries }, 1000 * time, indexOf),
    send: (pose) => take(encoder.encode(pose)),
    show(from, to = from, amount = 0, runOnMs = 0) {
      const out = new Float32Array(rig.poseLength);
      evaluatePose(rig, clips, from.layers, to.layers, amount, runOnMs, out);
      return out;
    },
  };
}
