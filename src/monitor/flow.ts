import type { HoldReason, PoseFlow } from '../room/index.js';

const CAUSES: Record<HoldReason, string> = {
  link: 'the link is too slow for them',
  stall: 'nothing is getting through',
  socket: 'canSend says that the socket is closed or full',
  limit: 'the relay allows no more',
  strain: 'the relay is too busy',
};

/** What is wrong with the flow of poses, in a word and in a sentence. Empty while all is well. */
export function describeFlow({ up, down, lossy }: Partial<PoseFlow> = {}): { brief: string; sentence: string }[] {
  const notes = [
    up && { brief: 'held', sentence: `Your poses are being held back: ${CAUSES[up]}.` },
    down && { brief: 'thinned', sentence: `Others' poses are being held back: ${CAUSES[down]}.` },
    lossy === 'loss' && {
      brief: 'lossy',
      sentence: 'Your poses are sent as lossy, which is larger: a player has missed some.',
    },
  ];
  return notes.filter((note) => typeof note === 'object');
}
