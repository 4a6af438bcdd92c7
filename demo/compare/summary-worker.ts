// Measures a whole clip away from the page's thread, so that the avatars keep moving.
import { measureClip } from 'posewire/motion';
import type { SummaryJob } from './summary.js';

addEventListener('message', ({ data: { clip, streams } }: MessageEvent<SummaryJob>) => {
  postMessage(streams.map(({ rate: _rate, ...options }) => measureClip(clip, options)));
});
