import {
  CanvasTexture,
  Color,
  DirectionalLight,
  Fog,
  HemisphereLight,
  Mesh,
  MeshLambertMaterial,
  PerspectiveCamera,
  PlaneGeometry,
  RepeatWrapping,
  Scene,
  SRGBColorSpace,
  Vector3,
  WebGLRenderer,
} from 'three';
import { OrbitControls } from 'three/addons/controls/OrbitControls.js';

/** A lit scene on an endless floor, with an orbit camera. */
export interface Stage {
  readonly renderer: WebGLRenderer;
  readonly scene: Scene;
  readonly camera: PerspectiveCamera;
  readonly controls: OrbitControls;
  /** Moves the orbit's centre, and with it the camera, the light and the floor, which is at height 0 by default. */
  follow(centre: Vector3, floorY?: number): void;
  /** Draws the scene on the whole canvas, or on one of several panes side by side. */
  render(pane?: number, paneCount?: number): void;
}

/** What `createStage` takes. */
export interface StageOptions {
  /** What the canvas shows, for a screen reader. */
  readonly label: string;
  /** Whether the arrow keys orbit, and + and - zoom, while the canvas has the focus. True by default. */
  readonly orbitKeys?: boolean;
  /** How far from the orbit's centre shadows are cast. 2.5 m by default. */
  readonly shadowMetres?: number;
}

const BACKGROUND = '#151b26';
const FLOOR_METRES = 200;
const TO_SUN = new Vector3(8, 20, 12);

/** Fills a `.stage` element with a canvas. Throws, in words for the page, when the browser has no WebGL. */
export function createStage(container: HTMLElement, options: StageOptions): Stage {
  const { label, orbitKeys = true, shadowMetres = 2.5 } = options;
  const renderer = createRenderer();
  const canvas = Object.assign(renderer.domElement, { tabIndex: 0, role: 'img', ariaLabel: label });
  container.prepend(canvas);

  const sun = new DirectionalLight('#fff6ea', 2.2);
  sun.castShadow = true;
  sun.shadow.mapSize.setScalar(shadowMetres > 4 ? 2048 : 512);
  Object.assign(sun.shadow.camera, {
    left: -shadowMetres,
    right: shadowMetres,
    top: shadowMetres,
    bottom: -shadowMetres,
  });
  const floor = createFloor();
  const scene = new Scene().add(sun, sun.target, floor, new HemisphereLight('#cfe0ff', '#3a4152', 1.3));
  scene.background = new Color(BACKGROUND);
  const fog = (scene.fog = new Fog(BACKGROUND));

  const camera = new PerspectiveCamera(35, 1, 0.02, 300);
  camera.position.set(1.6, 1.6, 3.6);
  const controls = createControls(camera, canvas, orbitKeys);

  let width = 0;
  let height = 0;
  const stage: Stage = {
    renderer,
    scene,
    camera,
    controls,
    follow(centre, floorY = 0) {
      camera.position.sub(controls.target).add(centre);
      controls.target.copy(centre);
      sun.target.position.copy(centre);
      sun.position.copy(centre).add(TO_SUN);
      // Whole metres, so that the grid stays where it is.
      floor.position.set(Math.round(centre.x), floorY, Math.round(centre.z));
    },
    render(pane = 0, paneCount = 1) {
      if (width !== container.clientWidth || height !== container.clientHeight) {
        ({ clientWidth: width, clientHeight: height } = container);
        renderer.setSize(width, height, false);
      }
      const left = Math.round((pane * width) / paneCount);
      const paneWidth = Math.round(((pane + 1) * width) / paneCount) - left;
      renderer.setViewport(left, 0, paneWidth, height);
      renderer.setScissor(left, 0, paneWidth, height);
      renderer.setScissorTest(paneCount > 1);

      if (pane === 0) controls.update();
      camera.aspect = paneWidth / height;
      camera.zoom = paneZoom(camera.aspect);
      camera.updateProjectionMatrix();
      fog.near = 1.2 * controls.getDistance() + 1;
      fog.far = 4 * fog.near;
      renderer.render(scene, camera);
    },
  };
  stage.follow(controls.target.clone());
  return stage;
}

/** The camera's zoom in a pane of this width over height. One much taller than wide would crop the arms. */
export function paneZoom(aspect: number): number {
  return Math.min(1, aspect / 0.55);
}

function createRenderer(): WebGLRenderer {
  try {
    const renderer = new WebGLRenderer({ antialias: true });
    renderer.setPixelRatio(Math.min(devicePixelRatio, 2));
    renderer.shadowMap.enabled = true;
    return renderer;
  } catch (cause) {
    throw new Error('This page needs WebGL 2, which this browser lacks or has switched off.', { cause });
  }
}

function createControls(camera: PerspectiveCamera, canvas: HTMLCanvasElement, orbitKeys: boolean): OrbitControls {
  const controls = new OrbitControls(camera, canvas);
  controls.target.set(0, 0.9, 0);
  Object.assign(controls, { enablePan: false, minDistance: 0.15, maxDistance: 40, maxPolarAngle: 0.53 * Math.PI });

  // The page still scrolls past the canvas: the wheel zooms only after a click, and a vertical swipe never orbits.
  controls.enableZoom = false;
  canvas.style.touchAction = 'pan-y';
  canvas.addEventListener('pointerdown', () => canvas.focus({ preventScroll: true }));
  canvas.addEventListener('focus', () => (controls.enableZoom = true));
  canvas.addEventListener('blur', () => (controls.enableZoom = false));

  const keys: Record<string, () => void> = {
    ArrowLeft: () => controls.rotateLeft(0.15),
    ArrowRight: () => controls.rotateLeft(-0.15),
    ArrowUp: () => controls.rotateUp(0.1),
    ArrowDown: () => controls.rotateUp(-0.1),
    '+': () => controls.dollyIn(0.85),
    '=': () => controls.dollyIn(0.85),
    '-': () => controls.dollyOut(0.85),
  };
  canvas.addEventListener('keydown', (event) => {
    if (!orbitKeys || event.ctrlKey || event.metaKey || event.altKey || !keys[event.key]) return;
    event.preventDefault();
    keys[event.key]!();
  });
  return controls;
}

/** A grid of one-metre squares. */
function createFloor(): Mesh {
  const tile = Object.assign(document.createElement('canvas'), { width: 256, height: 256 });
  const paint = tile.getContext('2d')!;
  paint.fillStyle = '#3b4760';
  paint.fillRect(0, 0, 256, 256);
  paint.fillStyle = '#252e40';
  paint.fillRect(2, 2, 252, 252);
  const map = new CanvasTexture(tile);
  Object.assign(map, { wrapS: RepeatWrapping, wrapT: RepeatWrapping, colorSpace: SRGBColorSpace, anisotropy: 4 });
  map.repeat.setScalar(FLOOR_METRES);
  const plane = new PlaneGeometry(FLOOR_METRES, FLOOR_METRES, 20, 20).rotateX(-Math.PI / 2);
  const floor = new Mesh(plane, new MeshLambertMaterial({ map }));
  floor.receiveShadow = true;
  return floor;
}
