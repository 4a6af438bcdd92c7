// Where the camera and the floor go, so that a model is wholly in view all through a clip.
import { Box3, MathUtils, type Mesh, type Quaternion, Vector3 } from 'three';
import type { Puppet } from './puppet.js';

/** The moments of a clip, and the vertices of a model, that are looked at. */
const MOMENTS = 120;
const VERTICES = 800;
/** Room for what lies between those. */
const MARGIN = 1.1;
/** The share of a pane's height, at its top, that its label covers. */
const LABEL_SHARE = 0.15;

const longestSide = (box: Box3): number => Math.max(...box.getSize(new Vector3()));

/** A joint's place, from a puppet whose world matrices are up to date. */
export const placeOf = (puppet: Puppet, node: number): Vector3 =>
  new Vector3().setFromMatrixPosition(puppet.nodes[node]!.matrixWorld);

/** The space that a model takes up in one clip. */
export class Framing {
  readonly sizeMetres: number;
  /** The height of the floor: zero, unless the model would be sunk in it or far above it. */
  readonly floorY: number;
  /** Whether its meshes cover too little of it to show how it moves. */
  readonly needsBones: boolean;
  /** Indices among a puppet's nodes. */
  readonly hips: number;
  readonly detail: number;
  readonly #usualHipsY: number;
  readonly #offset: Vector3;
  /** Points of the model at every moment, from the centre of the view. */
  readonly #cloud: Vector3[];

  /** Leaves `puppet` at the end of its clip, which is `duration` seconds long. */
  constructor(puppet: Puppet, duration: number) {
    const { nodes, object } = puppet;
    const named = (pattern: RegExp): number => nodes.findIndex(({ name }) => pattern.test(name));
    const firstFound = (...indices: number[]): number => indices.find((index) => index >= 0)!;
    this.hips = firstFound(
      named(/hip|pelvis/i),
      nodes.findIndex(({ children }) => children.length > 1),
      0,
    );
    this.detail = firstFound(named(/middle/i), named(/hand|palm/i), named(/head/i), nodes.length - 1);

    const meshes = object.getObjectsByProperty('isMesh', true) as Mesh[];
    const readSurface = pickVertices(meshes);
    const moments = Array.from({ length: MOMENTS + 1 }, (_, moment) => {
      puppet.poseAt((duration * moment) / MOMENTS);
      object.updateMatrixWorld(true);
      const surface = readSurface();
      // A root that marks the floor may be left far behind, and nothing is drawn there.
      const joints = nodes.flatMap((_, node) => (puppet.marksFloor(node) ? [] : [placeOf(puppet, node)]));
      return { hips: placeOf(puppet, this.hips), surface, joints };
    });
    const sizeOf = (points: Vector3[]): number => longestSide(new Box3().setFromPoints(points));
    const isRigid = !meshes.some((mesh) => 'isSkinnedMesh' in mesh);
    this.needsBones = moments[0]!.surface.length === 0 || (isRigid && meshes.length < nodes.length / 4);
    const drawn = moments.map((moment) => (this.needsBones ? [...moment.surface, ...moment.joints] : moment.surface));

    this.sizeMetres = Math.max(...drawn.map(sizeOf), 0.1);
    const lowest = new Box3().setFromPoints(drawn.flat()).min.y;
    this.floorY = lowest < -0.04 * this.sizeMetres || lowest > 0.3 * this.sizeMetres ? lowest : 0;
    this.#usualHipsY = moments.map(({ hips }) => hips.y).sort((a, b) => a - b)[MOMENTS / 2]!;
    this.#cloud = drawn.flatMap((points, moment) => {
      const anchor = this.#anchor(moments[moment]!.hips);
      return points.map((point) => point.sub(anchor));
    });
    const box = new Box3().setFromPoints(this.#cloud);
    this.#offset = box.getCenter(new Vector3());
    this.#offset.y += (LABEL_SHARE * (box.max.y - box.min.y)) / 2;
    for (const point of this.#cloud) point.sub(this.#offset);
  }

  /** What to look at, for a puppet as it now stands. */
  centreOf(puppet: Puppet): Vector3 {
    return this.#anchor(placeOf(puppet, this.hips)).add(this.#offset);
  }

  /** How far away a camera with this `turn` must be. The slopes are the tangents of half its angles of view. */
  distance(turn: Quaternion, slopeX: number, slopeY: number): number {
    const toCamera = turn.clone().invert();
    const seen = new Vector3();
    return this.#cloud.reduce((least, point) => {
      const { x, y, z } = seen.copy(point).applyQuaternion(toCamera);
      const needed = Math.max(Math.abs(x) / slopeX, -y / slopeY, y / slopeY / (1 - 2 * LABEL_SHARE));
      return Math.max(least, z + MARGIN * needed);
    }, this.sizeMetres);
  }

  /** Following only part of the hips' rise and fall lets a jump look like one. */
  #anchor(hips: Vector3): Vector3 {
    const most = 0.08 * this.sizeMetres;
    return hips.clone().setY(hips.y - MathUtils.clamp(0.3 * (hips.y - this.#usualHipsY), -most, most));
  }
}

/** Returns a function that gives the places of some vertices of each mesh, as it is skinned and morphed. */
function pickVertices(meshes: readonly Mesh[]): () => Vector3[] {
  const picked = meshes.flatMap((mesh) => {
    const count = mesh.geometry.getAttribute('position')?.count ?? 0;
    const length = Math.min(count, Math.max(Math.ceil(VERTICES / meshes.length), 16));
    return Array.from({ length }, (_, at) => ({ mesh, vertex: Math.floor((at * count) / length) }));
  });
  return () =>
    picked
      .map(({ mesh, vertex }) => mesh.getVertexPosition(vertex, new Vector3()).applyMatrix4(mesh.matrixWorld))
      .filter((place) => Number.isFinite(place.lengthSq()));
}
