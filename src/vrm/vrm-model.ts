import type { Object3D } from 'three';

/**
 * The parts of three-vrm's `VRM` that posewire uses. It is spelt out here because that package's own declarations
 * come out as `any` under Node's module resolution.
 */
export interface VrmModel {
  readonly scene: Object3D;
  readonly meta: { readonly metaVersion: string };
  readonly humanoid: {
    readonly normalizedRestPose: { readonly hips?: { readonly position?: readonly number[] } };
    getNormalizedBoneNode(name: string): Object3D | null;
    getRawBoneNode(name: string): Object3D | null;
    update(): void;
  };
  readonly expressionManager?: { readonly expressions: readonly { readonly expressionName: string; weight: number }[] };
  readonly lookAt?: { yaw: number; pitch: number };
  readonly springBoneManager?: { reset(): void };
}
