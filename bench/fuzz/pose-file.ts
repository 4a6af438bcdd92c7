import { readRecording, type Recording, RecordingError } from 'posewire/recording';
import { createReplay } from 'posewire/replay';
import { createRandom } from '../../src/base/index.js';
import { ByteReader } from '../../src/bits/index.js';
import { checkPose } from '../../src/pose/index.js';
import { fileHeader, frameRecord, readFileHeader, readRecord } from '../../src/recording/file-format.js';
import { mutate } from './support/mutation.js';
import { writeSampleRoom } from '../recording/sample-room.js';

/** A file's records, to change and put together again. */
export function splitRecords(bytes: Uint8Array): { type: number; payload: Uint8Array }[] {
  const reader = new ByteReader(bytes);
  readFileHeader(reader);
  const records = [];
  for (let record; typeof (record = readRecord(reader, bytes)) !== 'string';) records.push(record);
  return records;
}

/** A file of these records, with good checksums. */
export function joinRecords(records: readonly { type: number; payload: Uint8Array }[]): Uint8Array {
  return Buffer.concat([fileHeader(), ...records.map(({ type, payload }) => frameRecord(type, payload))]);
}

/** Most damage to a file stops at a checksum, so most inputs change a record and then make its checksum good. */
function damage(file: Uint8Array, random: () => number): Uint8Array {
  if (random() < 0.2) return mutate(file, random);
  const records = splitRecords(file);
  const pick = (): number => Math.floor(random() * records.length);
  const record = records[pick()]!;
  const edit = random();
  if (edit < 0.7) record.payload = mutate(record.payload, random);
  else if (edit < 0.8) record.type = Math.floor(random() * 10);
  else if (edit < 0.9) records.splice(pick(), 1);
  else records.splice(pick(), 0, record);
  return joinRecords(records);
}

function checkUse(recording: Recording, random: () => number): void {
  if (!(recording.durationMs >= 0 && recording.durationMs < Infinity)) throw new Error('the duration is not finite');
  const replay = createReplay(recording, { loop: true, speed: 4 * random() });
  for (let nowMs = 0; nowMs < 600; nowMs += 150) {
    if (random() < 0.3) replay.seek(random() * recording.durationMs);
    replay.update(nowMs);
    for (const avatar of replay.avatars.values()) {
      const { from, to, amount } = avatar.sample(nowMs);
      checkPose(avatar.rig, from, 'from');
      checkPose(avatar.rig, to, 'to');
      if (!(amount >= 0 && amount <= 1)) throw new Error(`a blend of ${amount}`);
    }
  }
  for (const { rig, frameCount, openPoses } of recording.tracks) {
    const read = openPoses();
    for (let frame = 0; frame < frameCount; frame++) checkPose(rig, read(frame, rig.rest.slice()), 'pose');
  }
}

/** Reads and replays damaged `.pose` files. Throws on any fault, which is anything but a worded refusal. */
export function fuzz(seed: number, inputs: number): number {
  const random = createRandom(seed);
  const files = [writeSampleRoom('predictive'), writeSampleRoom('delta')];
  let input = 0;
  for (; input < inputs; input++) {
    try {
      checkUse(readRecording(damage(files[input % 2]!, random)), random);
    } catch (cause) {
      if (cause instanceof RecordingError) continue;
      throw new Error(`.pose fuzz failed at seed ${seed}, input ${input}`, { cause });
    }
  }
  if (files.some((file) => readRecording(file).ending !== 'complete')) throw new Error('a valid file was refused');
  return input;
}
