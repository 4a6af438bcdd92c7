// Draws a comparison as panes side by side. They share one orbit, and each centres it on its own avatar.
import {
  Color,
  type Material,
  MathUtils,
  type Mesh,
  MeshBasicMaterial,
  MeshLambertMaterial,
  type Object3D,
  Vector3,
} from 'three';
import { paletteColour, query } from '../common/dom.js';
import { createStage, paneZoom } from '../common/stage.js';
import { formatMillimetres } from './formats.js';
import { Framing, placeOf } from './framing.js';
import type { Puppet } from './puppet.js';
import type { Remote } from './remote.js';
import { PANE_COLOURS, type Comparison } from './comparison.js';
import type { Settings } from './settings.js';
import { ERROR_RAMP, errorColour, StickFigure } from './stick-figure.js';

/** The error that is drawn in full red when colouring by interpolated error, in metres. */
const SHOWN_ERROR_SCALE = 0.02;

/** From the avatar to the camera: in front, and a little to one side. */
const FIRST_VIEW = new Vector3(1.6, 0.7, 3.6);

/** Swaps the materials of `object` for one, and returns what swaps them back. */
function dress(object: Object3D, material: Material): () => void {
  const meshes = object.getObjectsByProperty('isMesh', true) as Mesh[];
  const own = meshes.map(({ material, castShadow }) => ({ material, castShadow }));
  for (const mesh of meshes) Object.assign(mesh, { material, castShadow: false });
  return () => meshes.forEach((mesh, index) => Object.assign(mesh, own[index]));
}

/** The stage, and how avatars are drawn on it. */
export class Viewer {
  readonly #stage = createStage(query('#stage'), {
    label: 'The source avatar and the remote ones. Drag or use the arrow keys to orbit; + and - zoom.',
  });
  readonly #ghostMaterial = new MeshBasicMaterial({
    color: paletteColour('blue'),
    wireframe: true,
    transparent: true,
    opacity: 0.3,
  });
  readonly #glassMaterial = new MeshLambertMaterial({
    color: '#9fb0cc',
    transparent: true,
    opacity: 0.12,
    depthWrite: false,
  });
  readonly #bones = new StickFigure(new MeshLambertMaterial());
  readonly #ghostBones = new StickFigure(this.#ghostMaterial);
  #framing: Framing | undefined;
  #closeUp = false;
  /** The shape of pane that the camera's distance was last fitted to. */
  #fittedAspect = 0;

  constructor() {
    query('#colour-key i').style.background = `linear-gradient(to right, ${ERROR_RAMP.join()})`;
  }

  /** Frames a new comparison's model. */
  prepare({ source, playhead, clip }: Comparison): void {
    this.#framing = new Framing(source, clip.animation.duration);
    source.poseAt(playhead.seconds);
    this.#turnTo(source);
  }

  draw(comparison: Comparison, settings: Settings): void {
    if (settings.closeUp !== this.#closeUp) {
      this.#closeUp = settings.closeUp;
      this.#turnTo(comparison.source);
    }
    const paneCount = 1 + settings.shown.length;
    this.#fit(paneCount);
    const { camera, controls } = this.#stage;
    // Close up, whatever comes between the camera and the hand is cut away.
    camera.near = Math.max(0.02, this.#closeUp ? controls.getDistance() - 0.1 * this.#framing!.sizeMetres : 0);
    this.#aim(comparison.source);
    this.#drawPane(0, paneCount, this.#plain(comparison.source, PANE_COLOURS.source));

    const errorScale = settings.colours === 'codec' ? settings.streams.predictive.maxError! : SHOWN_ERROR_SCALE;
    query('#colour-key').hidden = settings.colours === 'off';
    query('#colour-key span').textContent = formatMillimetres(errorScale);
    settings.shown.forEach((codec, index) => {
      const remote = comparison.remotes[codec];
      const { puppet } = remote;
      const undo: (() => void)[] = [];
      this.#aimAtRemote(remote, settings);
      let objects = this.#plain(puppet, PANE_COLOURS[codec]);
      if (settings.colours !== 'off') {
        const errors = settings.colours === 'codec' ? remote.codecErrors : remote.shownErrors;
        const colour = new Color();
        this.#trace(this.#bones, puppet, (node) => errorColour(errors[node]! / errorScale, colour));
        undo.push(dress(puppet.object, this.#glassMaterial));
        objects = [puppet.object, this.#bones];
      }
      if (settings.overlay !== 'off') {
        const ghost = settings.overlay === 'live' ? comparison.source : remote.truth;
        const { needsBones } = this.#framing!;
        if (needsBones) this.#trace(this.#ghostBones, ghost, () => new Color());
        undo.push(dress(ghost.object, this.#ghostMaterial));
        objects.push(ghost.object, ...(needsBones ? [this.#ghostBones] : []));
      }
      this.#drawPane(1 + index, paneCount, objects);
      for (const restore of undo) restore();
    });
  }

  /** The model itself, with its bones when it has little or no mesh. */
  #plain(puppet: Puppet, colourName: string): Object3D[] {
    if (!this.#framing!.needsBones) return [puppet.object];
    const colour = new Color(paletteColour(colourName));
    this.#trace(this.#bones, puppet, () => colour);
    return [puppet.object, this.#bones];
  }

  #trace(figure: StickFigure, puppet: Puppet, colourOf: (node: number) => Color): void {
    puppet.object.updateMatrixWorld(true);
    figure.trace(puppet, 0.015 * this.#framing!.sizeMetres, colourOf);
  }

  #drawPane(pane: number, paneCount: number, objects: Object3D[]): void {
    this.#stage.scene.add(...objects);
    this.#stage.render(pane, paneCount);
    this.#stage.scene.remove(...objects);
  }

  /** A close-up that followed the remote's own hand would hide that hand's errors, so it follows the true one. */
  #aimAtRemote({ puppet, truth }: Remote, { closeUp }: Settings): void {
    const { detail, sizeMetres } = this.#framing!;
    for (const { object } of [puppet, truth]) object.updateMatrixWorld(true);
    const inView = placeOf(truth, detail).distanceTo(placeOf(puppet, detail)) < 0.04 * sizeMetres;
    this.#aim(closeUp && inView ? truth : puppet);
  }

  #aim(puppet: Puppet): void {
    const framing = this.#framing!;
    puppet.object.updateMatrixWorld(true);
    this.#stage.follow(this.#closeUp ? placeOf(puppet, framing.detail) : framing.centreOf(puppet), framing.floorY);
  }

  /** A close-up starts from outside the body, looking in. */
  #turnTo(source: Puppet): void {
    const { camera, controls } = this.#stage;
    const { sizeMetres, hips, detail } = this.#framing!;
    source.object.updateMatrixWorld(true);
    const outwards = placeOf(source, detail).sub(placeOf(source, hips)).setY(0).normalize().setY(0.2);
    const direction = this.#closeUp && detail !== hips ? outwards : FIRST_VIEW.clone();
    camera.position.copy(direction.setLength(0.3 * sizeMetres)).add(controls.target);
    camera.lookAt(controls.target);
    this.#fittedAspect = 0;
  }

  /** Steps back until the whole clip fits a pane, whenever the clip or the panes' shape has changed. */
  #fit(paneCount: number): void {
    const { camera, controls, renderer } = this.#stage;
    const aspect = renderer.domElement.clientWidth / paneCount / renderer.domElement.clientHeight;
    if (aspect === this.#fittedAspect || !(aspect > 0)) return;
    this.#fittedAspect = aspect;
    const slope = Math.tan(MathUtils.degToRad(camera.fov / 2)) / paneZoom(aspect);
    const distance = this.#framing!.distance(camera.quaternion, slope * aspect, slope);
    controls.maxDistance = 5 * distance;
    camera.far = Math.max(300, 10 * distance);
    if (!this.#closeUp) camera.position.sub(controls.target).setLength(distance).add(controls.target);
  }
}
