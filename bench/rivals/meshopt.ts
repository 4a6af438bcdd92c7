import { MeshoptDecoder, MeshoptEncoder } from 'meshoptimizer';
import { type Channel, type Coding, usedGroups } from './coding.js';
import type { Frame } from './lattice.js';

await Promise.all([MeshoptEncoder.ready, MeshoptDecoder.ready]);

const LARGEST_STRIDE_BYTES = 256;
const BEST_LEVEL = 3;
const NEWEST_VERSION = 1;

/** Channels that go into one vertex buffer, in which each frame is a vertex. */
interface Track {
  readonly channels: readonly Channel[];
  readonly Integers: Int8ArrayConstructor | Int16ArrayConstructor | Int32ArrayConstructor;
  /** Integers in a vertex, padded to a multiple of four bytes. */
  readonly columns: number;
}

function tracksOf(channels: readonly Channel[]): Track[] {
  const bytesFor = ({ min, max }: Channel): number => [1, 2, 4].find((bytes) => max - min < 2 ** (8 * bytes - 1))!;
  return [Int8Array, Int16Array, Int32Array].flatMap((Integers) => {
    const bytes = Integers.BYTES_PER_ELEMENT;
    const left = channels.filter((channel) => bytesFor(channel) === bytes);
    const tracks: Track[] = [];
    while (left.length > 0) {
      const taken = left.splice(0, LARGEST_STRIDE_BYTES / bytes);
      tracks.push({ channels: taken, Integers, columns: (4 * Math.ceil((taken.length * bytes) / 4)) / bytes });
    }
    return tracks;
  });
}

/** The codec takes differences between vertices itself, so giving it differences makes it predict by velocity. */
function vertexCoding(frames: readonly Frame[], tracks: readonly Track[], differences: boolean): Coding {
  const count = frames.length;
  const baseOf = (sent: readonly Frame[], tick: number, { at, min }: Channel): number =>
    differences && tick > 0 ? sent[tick - 1]![at]! : min;
  return {
    encode: () =>
      tracks.map(({ channels, Integers, columns }) => {
        const vertices = new Integers(count * columns);
        frames.forEach((frame, tick) => {
          channels.forEach((channel, column) => {
            vertices[tick * columns + column] = frame[channel.at]! - baseOf(frames, tick, channel);
          });
        });
        const bytes = new Uint8Array(vertices.buffer);
        return MeshoptEncoder.encodeVertexBufferLevel(bytes, count, bytes.length / count, BEST_LEVEL, NEWEST_VERSION);
      }),
    decode(buffers) {
      const received = frames.map(({ length }) => new Int32Array(length));
      tracks.forEach(({ channels, Integers, columns }, index) => {
        const vertices = new Integers(count * columns);
        const bytes = new Uint8Array(vertices.buffer);
        MeshoptDecoder.decodeVertexBuffer(bytes, count, bytes.length / count, buffers[index]!);
        received.forEach((frame, tick) => {
          channels.forEach((channel, column) => {
            frame[channel.at] = vertices[tick * columns + column]! + baseOf(received, tick, channel);
          });
        });
      });
      return received;
    },
  };
}

/** meshoptimizer's vertex codec over the whole clip at once, which no live stream can wait for. */
export function meshoptCodings(frames: readonly Frame[]): Coding[] {
  const tracks = tracksOf(usedGroups(frames).flatMap((group) => group.channels));
  return [true, false].map((differences) => vertexCoding(frames, tracks, differences));
}
