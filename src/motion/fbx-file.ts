import { Loader, LoadingManager, type Mesh, type Object3D, Texture } from 'three';
import { prepareFbx } from './fbx-outline.js';
import type { ParsedFile } from './motion.js';

/** What the loader's warnings mean for the motion. The others concern materials, lights and cameras. */
const NOTES = [
  ['multiple layers', 'only the first layer of each animation was read'],
  ['Spherical XYZ', 'it uses spherical rotation order, which was read as XYZ'],
  ['Z-UP', 'it was turned from Z up to Y up'],
] as const;

/** An FBX file, through three's loader. */
export async function readFbx(bytes: Uint8Array): Promise<ParsedFile> {
  const prepared = prepareFbx(bytes);
  const { FBXLoader } = await import('three/addons/loaders/FBXLoader.js');
  const textures = new EmbeddedTextureLoader();
  const loader = new FBXLoader(new LoadingManager().addHandler(/./, textures));
  const warnings: string[] = [];
  const root = withLoaderGlobals(warnings, () => loader.parse(prepared.bytes.buffer, ''));
  await textures.finish(root);
  const centimetres = Number(root.userData.unitScaleFactor);
  return {
    root,
    animations: root.animations,
    stated: centimetres > 0 ? { metresPerUnit: centimetres / 100, reason: 'the file states it' } : undefined,
    notes: [
      ...prepared.notes,
      ...NOTES.filter(([sign]) => warnings.some((warning) => warning.includes(sign))).map(([, note]) => note),
    ],
  };
}

/** The loader reads `window` for cameras, and reports through `console.warn`. It is synchronous, so both can be lent. */
function withLoaderGlobals<T>(warnings: string[], parse: () => T): T {
  const globals = globalThis as { window?: unknown };
  const lendsWindow = !('window' in globals);
  const { warn } = console;
  if (lendsWindow) globals.window = { innerWidth: 1, innerHeight: 1, URL };
  console.warn = (message: unknown) => warnings.push(String(message));
  try {
    return parse();
  } catch (cause) {
    const what =
      cause instanceof TypeError || cause instanceof RangeError
        ? ': an object that it refers to is missing or incomplete'
        : ` (${(cause as Error).message})`;
    throw new Error(`the FBX data is damaged${what}`, { cause });
  } finally {
    console.warn = warn;
    if (lendsWindow) delete globals.window;
  }
}

/** Decodes images that are inside the file, in a page or a worker. It requests nothing. */
class EmbeddedTextureLoader extends Loader<Texture> {
  readonly #decoding: Promise<unknown>[] = [];

  override load(url: string): Texture {
    const texture = new Texture();
    const decode = async (): Promise<void> => {
      if (typeof createImageBitmap === 'undefined' || !/^(blob|data):/.test(url)) return;
      // A bitmap is turned over as it is decoded, and not as it is uploaded.
      texture.image = await createImageBitmap(await (await fetch(url)).blob(), {
        imageOrientation: 'flipY',
        premultiplyAlpha: 'none',
      });
      Object.assign(texture, { flipY: false, needsUpdate: true });
    };
    this.#decoding.push(
      decode()
        .catch(() => {})
        .finally(() => URL.revokeObjectURL(url)),
    );
    return texture;
  }

  /** Waits for the images, and takes out each texture that has none, which would draw black. */
  async finish(root: Object3D): Promise<void> {
    await Promise.all(this.#decoding);
    root.traverse((object) => {
      for (const material of [(object as Mesh).material ?? []].flat()) {
        for (const [slot, value] of Object.entries(material)) {
          if (value instanceof Texture && !value.image) Object.assign(material, { [slot]: null });
        }
      }
    });
  }
}
