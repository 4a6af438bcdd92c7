import { decodeStream, GOLDEN_STREAMS } from '../../codec/golden/streams.js';

Object.assign(window, { decodeGolden: (index: number) => decodeStream(GOLDEN_STREAMS[index]) });
