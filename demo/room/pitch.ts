import {
  type BufferGeometry,
  CircleGeometry,
  Color,
  CylinderGeometry,
  Float32BufferAttribute,
  Group,
  IcosahedronGeometry,
  Mesh,
  MeshBasicMaterial,
  MeshLambertMaterial,
  MeshStandardMaterial,
  RingGeometry,
  TorusGeometry,
  Vector3,
} from 'three';
import { paletteColour } from '../common/dom.js';
import type { Vector } from './ball-physics.js';
import { PITCH } from './rules.js';

const { radius, goalHalfWidth, ballRadius } = PITCH;
const POST_METRES = 1.3;
const LINE_COLOUR = '#8fa3c4';

/** The markings, the rim that the ball bounces off, and the goals, which have no crossbar to block the camera. */
export function createPitch(): Group {
  const mouth = Math.asin(goalHalfWidth / radius);
  const pitch = new Group().add(
    marking(new CircleGeometry(radius, 96), paletteColour('accent'), 0.07),
    marking(new RingGeometry(1.76, 1.82, 64), LINE_COLOUR, 0.5),
  );
  for (const [colour, turn] of [
    [paletteColour('amber'), 0],
    [paletteColour('blue'), Math.PI],
  ] as const) {
    const rim = new TorusGeometry(radius, 0.07, 6, 48, Math.PI - 2 * mouth).rotateZ(mouth - Math.PI / 2);
    const goalZ = radius * Math.cos(mouth);
    const post = (x: number): BufferGeometry =>
      new CylinderGeometry(0.1, 0.1, POST_METRES, 12).translate(x, POST_METRES / 2, goalZ);
    const half = new Group().add(
      solid(rim.rotateX(Math.PI / 2).translate(0, 0.07, 0), LINE_COLOUR),
      solid(post(-goalHalfWidth), colour),
      solid(post(goalHalfWidth), colour),
      marking(new RingGeometry(radius - 0.5, radius + 0.07, 16, 1, -Math.PI / 2 - mouth, 2 * mouth), colour, 0.5),
    );
    pitch.add(half.rotateY(turn));
  }
  return pitch;
}

/** The ball on this screen. The server sends only its place, and its spin follows from that. */
export class BallModel {
  readonly object = new Mesh(panelledSphere(), new MeshStandardMaterial({ vertexColors: true, roughness: 0.5 }));

  constructor() {
    Object.assign(this.object, { castShadow: true, visible: false });
  }

  /** Undefined hides it. */
  show(position: Readonly<Vector> | undefined): void {
    const { object } = this;
    object.visible = position !== undefined;
    if (!position) return;
    const axis = new Vector3(position.z - object.position.z, 0, object.position.x - position.x);
    const metres = axis.length();
    if (metres > 0) object.rotateOnWorldAxis(axis.normalize(), metres / ballRadius).quaternion.normalize();
    object.position.copy(position);
  }
}

function solid(geometry: BufferGeometry, color: string): Mesh {
  return Object.assign(new Mesh(geometry, new MeshLambertMaterial({ color })), { castShadow: true });
}

function marking(geometry: BufferGeometry, color: string, opacity: number): Mesh {
  const material = new MeshBasicMaterial({ color, opacity, transparent: true, depthWrite: false });
  return new Mesh(geometry.rotateX(-Math.PI / 2).translate(0, 0.01, 0), material);
}

/** White, with a dark pentagon at each of an icosahedron's twelve corners. */
function panelledSphere(): BufferGeometry {
  const pointsOf = (geometry: BufferGeometry): Vector3[] => {
    const points = geometry.getAttribute('position');
    return Array.from({ length: points.count }, (_, at) => new Vector3().fromBufferAttribute(points, at));
  };
  const sphere = new IcosahedronGeometry(ballRadius, 5);
  const corners = pointsOf(new IcosahedronGeometry(1));
  const colours = pointsOf(sphere).flatMap((_, at, points) => {
    const [a, b, c] = points.slice(at - (at % 3)) as [Vector3, Vector3, Vector3];
    const middle = a.clone().add(b).add(c);
    return new Color(corners.some((corner) => corner.angleTo(middle) < 0.29) ? '#1b2230' : '#f4f6fa').toArray();
  });
  return sphere.setAttribute('color', new Float32BufferAttribute(colours, 3));
}
