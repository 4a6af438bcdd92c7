// A second decoder for pose packets, written from docs/formats alone to show that those pages are enough for a port.
// It shares only the trained tables with the library, and is meant to be read, not to be fast.
export { createSpecDecoder } from './stream.js';
export { readClip } from './clip.js';
export { readRig } from './rig.js';
