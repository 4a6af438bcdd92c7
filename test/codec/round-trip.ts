import { createDecoder, createEncoder, type EncoderOptions, type Rig } from 'posewire/codec';

/** Encodes and decodes poses in order, acknowledging each at once. */
export function roundTrip(rig: Rig, poses: readonly Float32Array[], options: EncoderOptions = {}) {
  const encoder = createEncoder(rig, options);
  const decoder = createDecoder(rig);
  return poses.map((pose, index) => {
    const packet = encoder.encode(pose);
    const shown = new Float32Array(rig.poseLength);
    const result = decoder.decode(packet, shown);
    if (!result.ok) throw new Error(`packet ${index} gave ${result.code}`);
    if (packet.length > encoder.maxPacketBytes) throw new Error(`packet ${index} is over maxPacketBytes`);
    encoder.acknowledge(result.sequence);
    return { pose, packet, shown };
  });
}

export const meanBytes = (trips: readonly { packet: Uint8Array }[]) =>
  trips.reduce((sum, { packet }) => sum + packet.length, 0) / trips.length;

export const sameValues = (a: ArrayLike<number>, b: ArrayLike<number>) =>
  a.length === b.length && Array.prototype.every.call(a, (value, i) => value === b[i]);
