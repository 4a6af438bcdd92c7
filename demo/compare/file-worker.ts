// Reads a visitor's files away from the page's thread, which stays alive however long that takes.
import type { PoseClip } from 'posewire/recording';
import { openFiles } from './own-files.js';
import { packClip, type PackedClip, type PackedScene, packScene } from './packed-scene.js';
import { RECORDINGS } from './recordings.js';
import type { Clip } from './subject.js';

let loaders: (() => Promise<Clip>)[] = [];
const loaded: Promise<Clip>[] = [];

function clipAt(index: number): Promise<Clip> {
  return (loaded[index] ??= loaders[index]!().catch((error: unknown) => {
    delete loaded[index];
    throw error;
  }));
}

const service = {
  async open(files: File[]): Promise<{ name: string; notes: string[]; titles: string[]; scene: PackedScene }> {
    const { name, notes, choices, model } = await openFiles(files, RECORDINGS);
    loaders = choices.map(({ load }) => load);
    return { name, notes, titles: choices.map(({ title }) => title), scene: packScene(model) };
  },
  animation: async (index: number): Promise<PackedClip> => packClip((await clipAt(index)).animation),
  sample: async (index: number, rate: number): Promise<PoseClip> => (await clipAt(index)).sample(rate),
};

/** What the page can ask of the worker. Each request brings a port for its answer. */
export type FileService = typeof service;

addEventListener('message', async ({ data: [method, ...values], ports: [port] }: MessageEvent) => {
  try {
    port!.postMessage({ result: await Reflect.apply(service[method as keyof FileService], service, values) });
  } catch (error) {
    port!.postMessage({ problem: (error as Error).message });
  }
});
