// Writes room.pose with the released code: npx tsx test/release/write-recording.ts
import { writeFileSync } from 'node:fs';
import { importVersions } from './release.js';
import { Stage, STAGE_ENTRIES, watch } from './stage.js';
import { playStory } from './story.js';

const { released: version } = await importVersions(...STAGE_ENTRIES, 'posewire/replay');
const stage = new Stage();
const cast = [
  { version, room: stage.broadcastRoom(version), name: 'here', codec: 'predictive' },
  { version, room: stage.broadcastRoom(version), name: 'there', codec: 'delta' },
];
for (const { room } of cast) watch(stage, version, room);
const chunks: Uint8Array[] = [];
const recorder = version.createRecorder(cast[0].room, { write: (chunk) => chunks.push(chunk) });
playStory(stage, cast);
recorder.stop();
writeFileSync(new URL('room.pose', import.meta.url), Buffer.concat(chunks));
