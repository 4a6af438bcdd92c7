import type { Object3D } from 'three';

/**
 * The parts of three-vrm's `VRM` that posewire uses. It is spelt out here because that package's own declarations
 * come out as `any` under Node's module resolution.
 */
export interface VrmModel {
  /** The model's root object. */
  readonly scene: Object3D;
  /** Says which version of VRM the model is. */
  readonly meta: { readonly metaVersion: string };
  /** Its standard bones, in their normalized and raw forms. */
  readonly humanoid: {
    readonly normalizedRestPose: { readonly hips?: { readonly position?: readonly number[] } };
    getNormalizedBoneNode(name: string): Object3D | null;
    getRawBoneNode(name: string): Object3D | null;
    update(): void;
  };
  /** Its expressions, whose weights travel with its poses. */
  readonly expressionManager?: { readonly expressions: readonly { readonly expressionName: string; weight: number }[] };
  /** The direction of its gaze. */
  readonly lookAt?: { yaw: number; pitch: number };
  /** Its spring bones, such as those of hair. */
  readonly springBoneManager?: { reset(): void };
}
