import { expect, it } from 'vitest';
import { PACKET_SHAPES, packetShape } from '../support/pose-traffic.js';
import { expectGolden } from './golden/expectations.js';
import { decodeStream, GOLDEN_STREAMS, GOLDEN_TABLES_SHA256 } from './golden/streams.js';
import { tablesChecksum } from './golden/tables-checksum.js';
import { createSpecDecoder, readClip, readRig } from './spec-decoder/index.js';

function decodeBySpec({ description, clips, packets }) {
  const rig = readRig(description);
  const list = clips?.map(readClip);
  const decoder = createSpecDecoder(rig, { clips: list });
  return {
    hash: rig.hash,
    clipHashes: list?.map(({ hash }) => hash),
    results: packets.map((packet) => decoder.decode(packet)),
  };
}

it('keeps the trained tables of version 1', () => {
  expect(tablesChecksum()).toBe(GOLDEN_TABLES_SHA256);
});

it.each(GOLDEN_STREAMS)('the library decodes $name', (stream) => {
  expectGolden(stream, decodeStream(stream), stream.codec !== 'delta');
});

it.each(GOLDEN_STREAMS)('the spec decoder decodes $name', (stream) => {
  const { results, ...hashes } = decodeBySpec(stream);
  expectGolden(stream, { ...hashes, poses: results.map((result) => result.pose ?? result.code) }, false);
});

it.each(['predictive', 'delta'])('has %s packets of every kind and shape, and past a wrap', (codec) => {
  const streams = GOLDEN_STREAMS.filter((stream) => stream.codec === codec);
  expect(new Set(streams.flatMap((stream) => stream.packets.map(packetShape)))).toEqual(PACKET_SHAPES);
  const results = streams.flatMap((stream) => decodeBySpec(stream).results);
  expect(results.some((result) => result.sequence > 16_384)).toBe(true);
  expect(results.some((result) => result.refinement > 1)).toBe(codec === 'predictive');
});
