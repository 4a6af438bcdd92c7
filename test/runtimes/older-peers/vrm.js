// One VRM shows another. Prints the arm and the expression that it ended up with.
import { VRM, VRMExpression, VRMExpressionManager, VRMHumanBoneParentMap, VRMHumanoid } from '@pixiv/three-vrm';
import { createPoseSync } from 'posewire';
import { adaptVrm } from 'posewire/vrm';
import { Bone, Group, Scene } from 'three';

function createVrm() {
  const scene = new Group();
  const bones = Object.fromEntries(Object.keys(VRMHumanBoneParentMap).map((name) => [name, { node: new Bone() }]));
  for (const [name, parent] of Object.entries(VRMHumanBoneParentMap)) {
    (bones[parent]?.node ?? scene).add(bones[name].node.translateY(parent ? 0.1 : 1));
  }
  const humanoid = new VRMHumanoid(bones);
  const expressionManager = new VRMExpressionManager();
  expressionManager.registerExpression(new VRMExpression('happy'));
  new Scene().add(scene.add(humanoid.normalizedHumanBonesRoot));
  return new VRM({ scene, humanoid, expressionManager, meta: { metaVersion: '1' } });
}

let nowMs = 0;
const vrms = [createVrm(), createVrm()];
const syncs = vrms.map((vrm, index) =>
  createPoseSync({ send: (bytes) => syncs[1 - index].receive(bytes), spawn: () => adaptVrm(vrm), clock: () => nowMs }),
);
syncs[0].publish(adaptVrm(vrms[0]));
vrms[0].humanoid.getNormalizedBoneNode('leftUpperArm').rotation.z = 0.5;
vrms[0].expressionManager.setValue('happy', 0.75);
for (; nowMs < 1000; nowMs += 16) {
  for (const sync of syncs) sync.update();
  for (const vrm of vrms) vrm.update(0.016);
}
const arm = vrms[1].humanoid.getRawBoneNode('leftUpperArm').rotation.z;
console.log(JSON.stringify({ arm, happy: vrms[1].expressionManager.getValue('happy') }));
