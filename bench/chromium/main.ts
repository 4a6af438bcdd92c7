// The page that the `chromium` suite drives.
import { readPoseClip } from 'posewire/recording';
import mannequinUrl from '../../fixtures/mannequin.glb?url';
import { parseMannequin } from '../../fixtures/mannequin.js';
import { timedWork } from '../codec/stream-runs.js';
import { timeCrowds } from '../plugin/crowds.js';
import { mean } from '../statistics.js';
import { fastestMicroseconds } from '../timing.js';

/** A page's clock ticks in steps of 0.1 ms, so a round has to be many times longer than in Node. */
const REPEATS = 10;

const download = async (url: string): Promise<ArrayBuffer> => (await fetch(url)).arrayBuffer();
const clipUrls = import.meta.glob<string>('../../fixtures/*.pose', { query: '?url', import: 'default', eager: true });

async function measure(): Promise<Record<string, number>> {
  const clips = (await Promise.all(Object.values(clipUrls).map(download))).map((bytes) => readPoseClip(bytes));
  const repeat = (work: () => void) => (): void => {
    for (let left = REPEATS; left > 0; left--) work();
  };
  const times = clips.map((clip) => {
    const { count, encode, decode } = timedWork(clip, {});
    const fastest = fastestMicroseconds({ encode: repeat(encode), decode: repeat(decode) }, 12);
    return { encode: fastest.encode / REPEATS / count, decode: fastest.decode / REPEATS / count };
  });
  const glb = await download(mannequinUrl);
  return {
    'encode µs': mean(times.map(({ encode }) => encode)),
    'decode µs': mean(times.map(({ decode }) => decode)),
    ...(await timeCrowds(() => parseMannequin(glb), clips, { count: 100, rounds: 40, frames: 10 })),
  };
}

Object.assign(globalThis, { measure });
