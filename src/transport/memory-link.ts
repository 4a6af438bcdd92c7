import { Emitter } from '../base/index.js';
import type { LiveLink, LiveLinkEvents } from './live-link.js';

/** Two ends of an ordered link within one program. A packet arrives as soon as the code that sent it has returned. */
export function createMemoryLinks(): [LiveLink, LiveLink] {
  const ends = [new Emitter<LiveLinkEvents>(), new Emitter<LiveLinkEvents>()] as const;
  let closed = false;

  function createEnd(near: Emitter<LiveLinkEvents>, far: Emitter<LiveLinkEvents>): LiveLink {
    return {
      ordered: true,
      on: near.on,
      bufferedBytes: () => 0,
      send(packet) {
        if (!closed) queueMicrotask(() => far.emit('packet', packet));
      },
      close() {
        near.clear();
        if (!closed) queueMicrotask(() => far.emit('close', { reason: 'the other end closed', refused: false }));
        closed = true;
      },
    };
  }
  return [createEnd(ends[0], ends[1]), createEnd(ends[1], ends[0])];
}
