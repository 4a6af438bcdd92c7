import { Loader, LoadingManager, type Mesh, type Object3D, Texture, TextureLoader } from 'three';
import { ByteReader, encodeText } from '../bits/index.js';
import { decodeFileText, startsWithText } from './file-text.js';
import type { ParsedFile } from './motion.js';

/** The first bytes of a binary FBX file. */
export const FBX_MAGIC = 'Kaydara FBX Binary';

/** three's loader stops reading this far from the end, where it takes the footer to begin. */
const FOOTER_BYTES = 176;

/** What the loader's warnings mean for the motion. The others concern materials, lights and cameras. */
const NOTES = [
  ['multiple layers', 'only the first layer of each animation was read'],
  ['Spherical XYZ', 'it uses spherical rotation order, which was read as XYZ'],
  ['Z-UP', 'it was turned from Z up to Y up'],
] as const;

/** An FBX file, through three's loader. */
export async function readFbx(bytes: Uint8Array): Promise<ParsedFile> {
  const checked = startsWithText(bytes, FBX_MAGIC) ? checkBinary(bytes) : tidyText(decodeFileText(bytes));
  const { FBXLoader } = await import('three/addons/loaders/FBXLoader.js');
  const textures = new EmbeddedTextureLoader();
  const loader = new FBXLoader(new LoadingManager().addHandler(/./, textures));
  const warnings: string[] = [];
  const root = withLoaderGlobals(warnings, () => loader.parse(checked.buffer, ''));
  textures.removePlaceholders(root);
  const centimetres = Number(root.userData.unitScaleFactor);
  return {
    root,
    animations: root.animations,
    stated: centimetres > 0 ? { metresPerUnit: centimetres / 100, reason: 'the file states it' } : undefined,
    notes: NOTES.filter(([sign]) => warnings.some((warning) => warning.includes(sign))).map(([, note]) => note),
  };
}

/** Walks the top-level nodes to their end mark, since the loader takes a file that stops between two for a whole one. */
function checkBinary(bytes: Uint8Array): Uint8Array<ArrayBuffer> {
  const reader = new ByteReader(bytes);
  reader.bytes(23);
  const version = reader.u32();
  if (!reader.failed && version < 7000) throw tooOld(version);
  for (let end = reader.u32(); end !== 0 && !reader.failed; end = reader.u32()) {
    if (end < reader.offset) throw new Error(`the FBX data is damaged at byte ${reader.offset}`);
    reader.bytes(end - reader.offset);
  }
  if (reader.failed) throw new Error(`the file is cut short: its data goes on past its ${bytes.length} bytes`);
  const padded = new Uint8Array(reader.offset + FOOTER_BYTES - 8);
  padded.set(bytes.subarray(0, reader.offset));
  return padded;
}

/** The loader finds the structure of a text file by its tabs, so they are rebuilt from its braces. */
function tidyText(text: string): Uint8Array<ArrayBuffer> {
  const version = Number(/FBXVersion:\s*(\d+)/.exec(text)?.[1]);
  if (!version) throw new Error('this is not an FBX file: it has no FBX header');
  if (version < 7000) throw tooOld(version);
  let depth = 0;
  const lines = text.split(/[\r\n]+/).map((untrimmed) => {
    const line = untrimmed.trim();
    if (line === '}') return `${'\t'.repeat((depth = Math.max(depth - 1, 0)))}}`;
    if (!/^\w+:/.test(line)) return line;
    if (depth > 64) throw new Error('the FBX data is damaged: its braces do not close');
    return '\t'.repeat(line.endsWith('{') ? depth++ : depth) + line.replace(/^(\w+):\s*/, '$1: ');
  });
  if (depth > 0 || !lines.some((line) => /^Connections:\s*\{/.test(line))) {
    throw new Error('the file is cut short: it ends before its last section does');
  }
  // The loader takes text for binary if certain letters fall at certain places in its first 256 characters.
  return encodeText([';'.repeat(256), ...lines].join('\n'));
}

function tooOld(version: number): Error {
  return new Error(`FBX version ${version} is too old to read; export it again as FBX 2011 or later`);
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
    throw new Error(`the FBX data is damaged (${(cause as Error).message})`, { cause });
  } finally {
    console.warn = warn;
    if (lendsWindow) delete globals.window;
  }
}

/** Decodes images that are inside the file, where there is a page to do it. It requests nothing. */
class EmbeddedTextureLoader extends Loader<Texture> {
  readonly #placeholder = new Texture();

  override load(url: string): Texture {
    const release = (): void => URL.revokeObjectURL(url);
    if (typeof document !== 'undefined' && /^(blob|data):/.test(url)) {
      return new TextureLoader().load(url, release, undefined, release);
    }
    if (url.startsWith('blob:')) release();
    return this.#placeholder;
  }

  /** A texture with no image would draw black. */
  removePlaceholders(root: Object3D): void {
    root.traverse((object) => {
      for (const material of [(object as Mesh).material ?? []].flat()) {
        for (const [slot, value] of Object.entries(material)) {
          if (value === this.#placeholder) Object.assign(material, { [slot]: null });
        }
      }
    });
  }
}
