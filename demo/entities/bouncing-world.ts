export const FIELD = { width: 800, height: 480 } as const;
/** The side of the square at the bottom right in which balls despawn. */
export const EXIT_SIZE = 48;
export const MAX_BALLS = 16;
export const MAX_SPEED = 7;
export const TICK_RATE = 60;

/** What it takes to draw a ball. */
export interface Sprite {
  x: number;
  y: number;
  red: number;
  green: number;
  blue: number;
}

export interface Ball extends Sprite {
  /** From 0 to 255, and not shared by two balls at once. */
  readonly id: number;
  vx: number;
  vy: number;
}

/** Balls that bounce around a field. One spawns each second at the top left, while there is room. */
export interface BouncingWorld {
  /** Oldest first. */
  readonly balls: readonly Ball[];
  step(): void;
}

function move(ball: Ball): void {
  const hitsSide = ball.x + ball.vx < 0 || ball.x + ball.vx > FIELD.width;
  const hitsEnd = ball.y + ball.vy < 0 || ball.y + ball.vy > FIELD.height;
  if (hitsSide) ball.vx = -ball.vx;
  if (hitsEnd) ball.vy = -ball.vy;
  if (hitsSide || hitsEnd) Object.assign(ball, { red: 255 - ball.red, green: 255 - ball.green, blue: 255 - ball.blue });
  ball.x += ball.vx;
  ball.y += ball.vy;
}

const isInExit = ({ x, y }: Ball): boolean => x >= FIELD.width - EXIT_SIZE && y >= FIELD.height - EXIT_SIZE;

export function createBouncingWorld(random: () => number): BouncingWorld {
  const below = (limit: number): number => Math.floor(random() * limit);
  let balls: Ball[] = [];
  let tick = 0;
  let id = -1;

  function spawn(): void {
    do id = (id + 1) % 256;
    while (balls.some((ball) => ball.id === id));
    const colour = { red: below(256), green: below(256), blue: below(256) };
    balls.push({ id, x: 0, y: 0, vx: 1 + below(MAX_SPEED), vy: 1 + below(MAX_SPEED), ...colour });
  }

  return {
    get balls() {
      return balls;
    },
    step() {
      balls.forEach(move);
      balls = balls.filter((ball) => !isInExit(ball));
      if (tick++ % TICK_RATE === 0 && balls.length < MAX_BALLS) spawn();
    },
  };
}
