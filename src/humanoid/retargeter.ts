import { Matrix4, Quaternion, Vector3 } from 'three';
import type { AdaptedSender, Follower } from '../three/index.js';
import { align, measurePointings, type Pointings, T_POSE } from './alignment.js';
import type { Body } from './body.js';
import { createFooting } from './footing.js';
import { type Frame, inWritingOrder, type Link } from './link.js';
import { Palm } from './palm.js';
import { boneAbove, type BoneMap, type HumanoidBone, PARENTS, SIDES } from './standard-bones.js';

/** The writing of one node. */
export interface Step {
  readonly link: Link;
  write(): void;
}

const rotation = new Quaternion();
const position = new Vector3();

/** Shows one sender's poses, which arrive in a body's stand-in, on that body's model. */
export class Retargeter {
  readonly #body: Body;
  readonly #sender: AdaptedSender;
  readonly #isSameModel: boolean;
  /** For each bone, the turn that makes it point as the sender's does. */
  readonly #turns: BoneMap<Quaternion>;
  /** The model's size over the sender's. */
  readonly #ratio: number;
  readonly #senderOffsets = new Map<HumanoidBone, Vector3>();
  readonly #palms = new Map<HumanoidBone, Palm>();

  /**
   * `senderUnit` is given only when the model is a copy of the sender's, and is the sender's metres per unit. Such a copy
   * takes the sender's bone lengths and scales as well as its rotations.
   */
  constructor(body: Body, sender: AdaptedSender, senderUnit?: number) {
    const { build, standIns } = body;
    const isSameModel = senderUnit !== undefined;
    this.#body = body;
    this.#sender = sender;
    this.#isSameModel = isSameModel;
    this.#ratio = isSameModel ? build.metresPerUnit / senderUnit : build.size / sender.size;
    for (const [bone, standIn] of standIns) {
      if (!sender.driven.has(standIn)) standIn.quaternion.identity();
      const offset = sender.offsetOf(standIn);
      // A bone that the sender's model lacks is sent with no offset from its parent.
      if (offset && offset.lengthSq() > 0) this.#senderOffsets.set(bone, offset);
    }
    // Only a VRM has no signature, and it rests as its author left it.
    const isSenderStraight = sender.signature !== '';
    const own = pointingsOf(build.offsets, build.isStraight);
    this.#turns = align(own, isSameModel ? own : pointingsOf(this.#senderOffsets, isSenderStraight));

    for (const side of isSenderStraight && !isSameModel ? SIDES : []) {
      const knuckles = [`${side}IndexProximal`, `${side}MiddleProximal`, `${side}LittleProximal`] as const;
      if (!knuckles.every((bone) => this.#senderOffsets.has(bone) && this.#isDriven(bone))) continue;
      const [index, middle, little] = knuckles.map((bone) => standIns.get(bone)!.position);
      if (this.#isDriven(`${side}Hand`)) this.#palms.set(`${side}Hand`, new Palm(side, [index!, middle!, little!]));
    }
    // Whatever is attached to a bone hangs from its frame, and so must point as it does on the sender's bone.
    for (const bone of build.bones.keys()) body.frames.get(standIns.get(bone)!)!.matrix.copy(this.frameOf(bone).axes);
  }

  /** The frame of a bone or of the root, with the axes and the scale that the sender's has. */
  readonly frameOf = (bone: HumanoidBone | undefined): Frame => {
    const { node, axes } = this.#body.frameOf(bone);
    const turn = this.#turns.get(bone!)?.clone().invert() ?? new Quaternion();
    const fit = new Matrix4().compose(new Vector3(), turn, new Vector3().setScalar(this.#ratio));
    return { node, axes: fit.premultiply(axes) };
  };

  /** `others` write further nodes, each in its turn. */
  createFollower(others: readonly Step[] = []): Follower {
    const body = this.#body;
    const bones = [...body.build.bones.keys()].filter((bone) => this.#isDriven(bone));
    const steps = inWritingOrder([...bones.map((bone) => this.#stepOf(bone)), ...others]);
    const growth = this.#isSameModel ? 1 / this.#ratio : 1;
    const drivesRoot = this.#sender.driven.has(body.standIn);
    return {
      writeRoot: () => (drivesRoot ? body.writeRoot(growth) : body.readRoot()),
      writeRest() {
        for (const step of steps) step.write();
      },
    };
  }

  #isDriven(bone: HumanoidBone): boolean {
    return this.#sender.driven.has(this.#body.standIns.get(bone)!);
  }

  #stepOf(bone: HumanoidBone): Step {
    const { standIns, build, frames } = this.#body;
    const standIn = standIns.get(bone)!;
    const link = this.#body.linkOf(bone, this.frameOf);
    const step = (write: () => void): Step => ({ link, write });
    if (this.#isSameModel) {
      let wasVisible: boolean | undefined;
      return step(() => {
        link.write(standIn.quaternion, standIn.position, standIn.scale);
        if (standIn.visible !== wasVisible) link.node.visible = wasVisible = standIn.visible;
      });
    }
    if (bone === 'hips') {
      const lift = this.#createFooting();
      return step(() => link.write(standIn.quaternion, position.set(0, lift(), 0).add(standIn.position)));
    }

    const [palm, palmAbove] = [this.#palms.get(bone), this.#palms.get(boneAbove(bone, build.bones)!)];
    const bones = this.#bonesTurning(bone).map((each) => standIns.get(each)!.quaternion);
    const turns = [palmAbove?.inverse, ...bones, palm?.turn].filter((turn) => turn !== undefined);
    // A bone that does not hang from its standard parent, such as a foot under an IK root, has to be carried along.
    const isLoose = link.aboveBase.length > 0 || [...build.bones.values()].some((node) => link.between.includes(node));
    const place = isLoose ? this.#shownOffset(bone) : undefined;
    const { axes } = this.frameOf(bone);
    return step(() => {
      if (palm) {
        palm.update();
        frames.get(standIn)!.matrix.makeRotationFromQuaternion(palm.inverse).premultiply(axes);
      }
      rotation.identity();
      for (const turn of turns) rotation.multiply(turn);
      link.write(rotation, place);
    });
  }

  /**
   * The standard bones whose rotations a bone takes, parents first: those above it that the model lacks, and its own. The
   * top of a short spine takes those that are missing below it, so that the shoulders face as the sender's do.
   */
  #bonesTurning(bone: HumanoidBone): HumanoidBone[] {
    const { bones } = this.#body.build;
    const top = boneAbove('neck', bones);
    const folded: HumanoidBone[] = top === 'spine' ? ['chest', 'upperChest'] : top === 'chest' ? ['upperChest'] : [];
    const run = [bone];
    for (let above = PARENTS.get(bone)!; !bones.has(above); above = PARENTS.get(above)!) {
      if (!folded.includes(above)) run.unshift(above);
    }
    return bone === top ? [...run, ...folded] : run;
  }

  /** Where a bone lies in the frame of the one above it, as `frameOf` gives that. */
  #shownOffset(bone: HumanoidBone): Vector3 {
    const { offsets } = this.#body.build;
    const turn = this.#turns.get(boneAbove(bone, offsets) ?? bone)!;
    return offsets.get(bone)!.clone().applyQuaternion(turn).divideScalar(this.#ratio);
  }

  #createFooting(): () => number {
    const { standIns, build } = this.#body;
    const { size } = this.#sender;
    const bones = [...build.bones.keys()].filter((bone) => this.#isDriven(bone));
    const each = <T>(value: (bone: HumanoidBone) => T): BoneMap<T> => new Map(bones.map((bone) => [bone, value(bone)]));
    return createFooting(
      { offsets: this.#senderOffsets, size },
      { offsets: each((bone) => build.offsets.get(bone)!.clone().divideScalar(this.#ratio)), size },
      each((bone) => this.#shownOffset(bone)),
      each((bone) => standIns.get(bone)!.quaternion),
    );
  }
}

/**
 * How a skeleton's bones lie, going by their offsets. A straightened skeleton's hands are known to lie as in the T, and are
 * not measured from the knuckles, which the bones of a palm may have moved.
 */
function pointingsOf(offsets: BoneMap<Vector3>, isStraight: boolean): Pointings {
  const measured = measurePointings((from, to) => (boneAbove(to, offsets) === from ? offsets.get(to) : undefined));
  const palms = isStraight ? SIDES.map((side) => [`${side}Hand`, T_POSE.get(`${side}Hand`)!] as const) : [];
  return new Map([...measured, ...palms]);
}
