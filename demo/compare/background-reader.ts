// The page's end of file-worker.ts.
import { AnimationClip } from 'three';
import { clone } from 'three/addons/utils/SkeletonUtils.js';
import type { FileService } from './file-worker.js';
import { unpackScene } from './packed-scene.js';
import type { Choice } from './subject.js';

/** One drop of files, and the worker that holds them. */
export class BackgroundReader {
  readonly #worker = new Worker(new URL('./file-worker.ts', import.meta.url), { type: 'module' });
  readonly #stopped = new Promise<never>((_, reject) => {
    this.#worker.addEventListener('error', (event) => {
      event.preventDefault();
      reject(new Error(`The file reader stopped: ${event.message ?? 'its worker did not load'}`));
    });
  });

  /** The files' entries for the clip picker. Rejects in words that name the file. */
  async open(files: File[]): Promise<Choice[]> {
    const { name, notes, titles, scene } = await this.#ask('open', files);
    const model = unpackScene(scene);
    const subject = { name, notes, create: () => clone(model) };
    return titles.map((title, index) => ({
      title,
      subject,
      load: async () => ({
        animation: AnimationClip.parse(await this.#ask('animation', index)),
        sample: (rate) => this.#ask('sample', index, rate),
      }),
    }));
  }

  /** Stops the work wherever it is. What was asked and not yet answered never will be. */
  close(): void {
    this.#worker.terminate();
  }

  #ask<Method extends keyof FileService>(
    method: Method,
    ...values: Parameters<FileService[Method]>
  ): ReturnType<FileService[Method]> {
    const { port1, port2 } = new MessageChannel();
    this.#worker.postMessage([method, ...values], [port2]);
    const answer = new Promise((resolve, reject) => {
      port1.onmessage = ({ data }) => {
        port1.close();
        if ('problem' in data) reject(new Error(data.problem));
        else resolve(data.result);
      };
    });
    return Promise.race([answer, this.#stopped]) as ReturnType<FileService[Method]>;
  }
}
