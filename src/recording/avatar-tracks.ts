import { lastAtOrBefore, type Recording, type Track } from './recording.js';

/** Each avatar's tracks, in the order in which they start. */
export function tracksById({ tracks }: Recording): Map<string, Track[]> {
  const byId = new Map<string, Track[]>();
  for (const track of tracks.toSorted((a, b) => a.startMs - b.startMs)) {
    if (!byId.get(track.id)?.push(track)) byId.set(track.id, [track]);
  }
  return byId;
}

/** Which of one avatar's tracks is there at a moment. One that lasts to the recording's end is still there at the end. */
export function trackAt(tracks: readonly Track[], timeMs: number, durationMs: number): Track | undefined {
  const track = tracks[lastAtOrBefore(tracks.length, (index) => tracks[index]!.startMs, timeMs)];
  if (!track || timeMs < track.startMs) return undefined;
  return timeMs < track.endMs || track.endMs >= durationMs ? track : undefined;
}
