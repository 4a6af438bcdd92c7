import type { Ball, Sprite } from './bouncing-world.js';

/** The two ends of a stream of ticks. They share nothing but the bytes. */
export interface HandSerialiser {
  write(balls: readonly Ball[]): Uint8Array;
  read(bytes: Uint8Array): Sprite[];
}

export function createJson(): HandSerialiser {
  return {
    write: (balls) => new TextEncoder().encode(JSON.stringify(balls)),
    read: (bytes) => JSON.parse(new TextDecoder().decode(bytes)) as Ball[],
  };
}

/** The same number of bytes for every ball. */
function createFixed(
  size: number,
  write: (view: DataView, ball: Ball) => void,
  read: (view: DataView) => Sprite,
): HandSerialiser {
  const viewOf = (bytes: Uint8Array, i: number): DataView =>
    new DataView(bytes.buffer, bytes.byteOffset + i * size, size);
  return {
    write(balls) {
      const bytes = new Uint8Array(balls.length * size);
      balls.forEach((ball, i) => write(viewOf(bytes, i), ball));
      return bytes;
    },
    read: (bytes) => Array.from({ length: bytes.length / size }, (_, i) => read(viewOf(bytes, i))),
  };
}

function writeColour(view: DataView, { red, green, blue }: Sprite): void {
  [red, green, blue].forEach((channel, i) => view.setUint8(i, channel));
}

function readSprite(view: DataView, x: number, y: number): Sprite {
  return { x, y, red: view.getUint8(0), green: view.getUint8(1), blue: view.getUint8(2) };
}

/** 21 bytes a ball: the colour, a 16-bit id, and position and velocity as 32-bit numbers. */
export function createPlainBinary(): HandSerialiser {
  return createFixed(
    21,
    (view, ball) => {
      writeColour(view, ball);
      view.setUint16(3, ball.id);
      [ball.x, ball.y, ball.vx, ball.vy].forEach((value, i) => view.setInt32(5 + 4 * i, value));
    },
    (view) => readSprite(view, view.getInt32(5), view.getInt32(9)),
  );
}

/** 8 bytes a ball: the colour, an 8-bit id, and a position of 16-bit numbers. */
export function createTrimmedBinary(): HandSerialiser {
  return createFixed(
    8,
    (view, ball) => {
      writeColour(view, ball);
      view.setUint8(3, ball.id);
      view.setUint16(4, ball.x);
      view.setUint16(6, ball.y);
    },
    (view) => readSprite(view, view.getUint16(4), view.getUint16(6)),
  );
}

const CHANGED = { position: 1, colour: 2 } as const;
const UNBORN: Sprite = { x: 0, y: 0, red: 0, green: 0, blue: 0 };

/**
 * Two counts, the ids that went, and for each ball its id, a mask, a signed byte of movement on each axis, and a colour
 * when that changed. It relies on every tick arriving, and on balls spawning at the origin.
 */
export function createHandDelta(): HandSerialiser {
  let sent = new Map<number, Sprite>();
  const received = new Map<number, Sprite>();
  return {
    write(balls) {
      const current = new Map(balls.map((ball) => [ball.id, { ...ball }]));
      const gone = [...sent.keys()].filter((id) => !current.has(id));
      const bytes = [gone.length, balls.length, ...gone];
      for (const { id, x, y, red, green, blue } of balls) {
        const before = sent.get(id) ?? UNBORN;
        const moved = x !== before.x || y !== before.y;
        const recoloured = red !== before.red || green !== before.green || blue !== before.blue;
        bytes.push(id, (moved ? CHANGED.position : 0) | (recoloured ? CHANGED.colour : 0));
        if (moved) bytes.push(x - before.x, y - before.y);
        if (recoloured) bytes.push(red, green, blue);
      }
      sent = current;
      return Uint8Array.from(bytes);
    },
    read(bytes) {
      let at = 2;
      const next = (): number => bytes[at++]!;
      const nextSigned = (): number => (next() << 24) >> 24;
      for (let i = 0; i < bytes[0]!; i++) received.delete(next());
      for (let i = 0; i < bytes[1]!; i++) {
        const [id, mask] = [next(), next()];
        const sprite = { ...(received.get(id) ?? UNBORN) };
        if (mask & CHANGED.position) Object.assign(sprite, { x: sprite.x + nextSigned(), y: sprite.y + nextSigned() });
        if (mask & CHANGED.colour) Object.assign(sprite, { red: next(), green: next(), blue: next() });
        received.set(id, sprite);
      }
      return [...received.values()];
    },
  };
}
