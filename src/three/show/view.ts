import { type ArrayCamera, type Camera, Frustum, Matrix4, Vector3 } from 'three';
import { describe } from '../../base/index.js';
import type { RoomSpace } from '../space/room-space.js';
import { removeScale, worldMatrix } from '../space/transforms.js';

/** A view is widened by about 9° each way, for a headset or a camera that turns between our update and the render. */
const TURN_MARGIN = 0.16;
/** A frustum has its four sides first, and then the far plane. */
const SIDES = 4;

const matrix = /* @__PURE__ */ new Matrix4();

type Position = [number, number, number];

/** What one camera sees, in the room's space. */
interface Eye {
  readonly frustum: Frustum;
  readonly position: Vector3;
  margin: number;
  /** Whether its far plane can be trusted: three's versions differ on whether a camera's scale moves it. */
  hasFar: boolean;
}

/** The part of the room that this screen's cameras see. */
export class View {
  readonly space: RoomSpace;
  readonly #onViewpoint: (position: Position | undefined) => void;
  readonly #viewpoint: Position = [0, 0, 0];
  readonly #eyes: Eye[] = [];
  #cameras: readonly Camera[] = [];

  constructor(space: RoomSpace, onViewpoint: (position: Position | undefined) => void) {
    this.space = space;
    this.#onViewpoint = onViewpoint;
  }

  /** False with no camera, or with WebXR's outside a session. */
  get isKnown(): boolean {
    return this.#eyes.length > 0;
  }

  setCamera(camera: Camera | readonly Camera[] | null | undefined): void {
    const cameras = [camera ?? []].flat();
    if (!cameras.every((each) => each?.isCamera)) {
      throw new TypeError(`camera must be a Camera or an array of them, got ${describe(camera)}`);
    }
    this.#cameras = cameras;
    if (cameras.length === 0) this.update();
  }

  update(): void {
    const wasKnown = this.isKnown;
    let count = 0;
    for (const camera of this.#cameras) {
      // WebXR writes the world matrices of its eyes, which hang on nothing.
      const { cameras } = camera as Partial<ArrayCamera>;
      if (cameras) for (const eye of cameras) this.#look(count++, eye, matrix.copy(eye.matrixWorld));
      else this.#look(count++, camera, worldMatrix(camera, matrix));
    }
    this.#eyes.length = count;
    const position = this.#eyes[0]?.position;
    if (position && Number.isFinite(position.lengthSq())) this.#onViewpoint(position.toArray(this.#viewpoint));
    else if (wasKnown && !position) this.#onViewpoint(undefined);
  }

  /** Whether any part of a ball may be seen. A ball with NaN in it counts as seen. */
  sees(centre: Vector3, radius: number): boolean {
    for (const { frustum, position, margin, hasFar } of this.#eyes) {
      const reach = radius + margin * centre.distanceTo(position);
      let isOutside = hasFar && frustum.planes[SIDES]!.distanceToPoint(centre) < -reach;
      for (let side = 0; side < SIDES; side++) isOutside ||= frustum.planes[side]!.distanceToPoint(centre) < -reach;
      if (!isOutside) return true;
    }
    return false;
  }

  /** Works out what one camera sees. This overwrites `toWorld`. */
  #look(index: number, camera: Camera, toWorld: Matrix4): void {
    const eye = (this.#eyes[index] ??= { frustum: new Frustum(), position: new Vector3(), margin: 0, hasFar: true });
    const { projectionMatrix, coordinateSystem, reversedDepth } = camera;
    eye.position.setFromMatrixPosition(toWorld).applyMatrix4(this.space.fromWorld);
    eye.margin = projectionMatrix.elements[15] === 0 ? TURN_MARGIN : 0;
    eye.hasFar = toWorld.getMaxScaleOnAxis() < 1.001;
    removeScale(toWorld).invert().premultiply(projectionMatrix).multiply(this.space.toWorld);
    eye.frustum.setFromProjectionMatrix(toWorld, coordinateSystem, reversedDepth);
  }
}
