import { Color, type ColorRepresentation, type Object3D, SRGBColorSpace, Texture } from 'three';
import { shirtOf } from '../common/mannequin.js';

const PIXELS = 1024;
const MAX_FILE_MB = 32;

/** A visitor's picture as a square JPEG, which bounds its size and leaves its metadata behind. Throws in words. */
export async function tailorPicture(file: File, background: string): Promise<Uint8Array<ArrayBuffer>> {
  if (file.size > MAX_FILE_MB * 1e6)
    throw new Error(`${file.name} is over ${MAX_FILE_MB} MB. Choose a smaller picture.`);
  const picture = await createImageBitmap(file).catch((cause: unknown) => {
    throw new Error(`${file.name} is not a picture that can be read. Choose a PNG, JPEG, WebP or GIF.`, { cause });
  });
  const canvas = new OffscreenCanvas(PIXELS, PIXELS);
  const paint = canvas.getContext('2d')!;
  paint.fillStyle = background;
  paint.fillRect(0, 0, PIXELS, PIXELS);
  const side = Math.min(picture.width, picture.height);
  paint.drawImage(picture, (picture.width - side) / 2, (picture.height - side) / 2, side, side, 0, 0, PIXELS, PIXELS);
  picture.close();
  const jpeg = await canvas.convertToBlob({ type: 'image/jpeg', quality: 0.92 });
  return new Uint8Array(await jpeg.arrayBuffer());
}

/** One mannequin's shirt, plain or printed. It owns the material and the texture. */
export class Shirt {
  readonly #material: ReturnType<typeof shirtOf>['material'];
  readonly #colour: Color;
  #picture: ImageBitmap | undefined;
  /** Counts changes, so that a picture which is decoded too late is known. */
  #changes = 0;

  constructor(avatar: Object3D, colour: ColorRepresentation) {
    this.#material = shirtOf(avatar).material;
    this.#colour = new Color(colour);
    this.#wear(undefined);
  }

  /** Rejects if `bytes` are not a picture. */
  async print(bytes: Uint8Array<ArrayBuffer>): Promise<void> {
    const change = ++this.#changes;
    // Another player's client may have sent a picture of any size.
    const picture = await createImageBitmap(new Blob([bytes]), { resizeWidth: PIXELS, resizeHeight: PIXELS });
    if (change === this.#changes) this.#wear(picture);
    else picture.close();
  }

  dispose(): void {
    this.#changes++;
    this.#wear(undefined);
    this.#material.dispose();
  }

  #wear(picture: ImageBitmap | undefined): void {
    const material = this.#material;
    material.map?.dispose();
    this.#picture?.close();
    this.#picture = picture;
    const settings = { flipY: false, colorSpace: SRGBColorSpace, anisotropy: 4, needsUpdate: true };
    material.map = picture ? Object.assign(new Texture(picture), settings) : null;
    material.color.set(picture ? 'white' : this.#colour);
    material.needsUpdate = true;
  }
}
