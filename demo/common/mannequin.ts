import type { AnimationClip, ColorRepresentation, Mesh, MeshStandardMaterial, Object3D } from 'three';
import { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js';
import { clone } from 'three/addons/utils/SkeletonUtils.js';
import mannequinUrl from '../../fixtures/mannequin.glb?url';

/** The 72-bone model that every page shows. */
export interface Mannequin {
  /** In place: idle, walk, run, jump-up, jump-loop, jump-down and roll. */
  readonly animations: AnimationClip[];
  /** A copy that casts a shadow. It has a shirt material of its own, and shares everything else. */
  create(shirtColour?: ColorRepresentation): Object3D;
}

/** Fetches the model from the site's own files. */
export async function loadMannequin(): Promise<Mannequin> {
  const { scene, animations } = await new GLTFLoader().loadAsync(mannequinUrl);
  // A skinned mesh's bounds are those of its first pose, and recorded motion travels far from them.
  scene.traverse((object) => Object.assign(object, { castShadow: true, frustumCulled: false }));
  return {
    animations,
    create(shirtColour) {
      const avatar = clone(scene);
      const shirt = shirtOf(avatar);
      shirt.material = shirt.material.clone();
      if (shirtColour !== undefined) shirt.material.color.set(shirtColour);
      return avatar;
    },
  };
}

/** A mannequin's shirt. A square texture with `flipY = false` shows on its chest and on its back. */
export function shirtOf(avatar: Object3D): Mesh<Mesh['geometry'], MeshStandardMaterial> {
  return avatar.getObjectByName('Shirt') as Mesh<Mesh['geometry'], MeshStandardMaterial>;
}
