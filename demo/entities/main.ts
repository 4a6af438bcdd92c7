import { query } from '../common/dom.js';
import { createBouncingWorld, MAX_BALLS, TICK_RATE } from './bouncing-world.js';
// oxlint-disable-next-line import/default -- Vite gives the file's text, so the page shows what really runs.
import declarationSource from './declared-ball.ts?raw';
import { createFieldCanvas } from './field-canvas.js';
import { RUNGS } from './ladder.js';
import { RungRow } from './rung-row.js';

const TICK_MS = 1000 / TICK_RATE;
/** Time beyond this between two frames, as in a hidden tab, is not made up. */
const MAX_FRAME_MS = 250;
const MAX_SKIPPED_TICKS = 300 * TICK_RATE;

const world = createBouncingWorld(Math.random);
const rows = RUNGS.map((rung) => new RungRow(rung));
const drawField = createFieldCanvas(query<HTMLCanvasElement>('#field'));
let playing = true;
let steppedToMs = performance.now();

function step(): void {
  world.step();
  for (const row of rows) row.carry(world.balls);
}

function draw(): void {
  const chosen = rows.find((row) => row.input.checked)!;
  drawField(chosen.sprites);
  query('#count').textContent = String(chosen.sprites.length);
  query('#source').textContent = chosen.name;
  const mostBytes = Math.max(...rows.map((row) => row.meanBytes));
  for (const row of rows) row.show(mostBytes);
}

/** Runs on until the field has been full for a second, so that the figures are all for 16 balls. */
function skipToFull(): void {
  for (let tick = 0, fullTicks = 0; fullTicks < TICK_RATE && tick < MAX_SKIPPED_TICKS; tick++) {
    step();
    fullTicks = world.balls.length === MAX_BALLS ? fullTicks + 1 : 0;
  }
  draw();
}

function setPlaying(value: boolean): void {
  playing = value;
  query('#play').textContent = playing ? 'Pause' : 'Play';
}

function frame(nowMs: number): void {
  requestAnimationFrame(frame);
  steppedToMs = playing ? Math.max(steppedToMs, nowMs - MAX_FRAME_MS) : nowMs;
  if (!playing) return;
  for (; steppedToMs + TICK_MS <= nowMs; steppedToMs += TICK_MS) step();
  draw();
}

rows.at(-1)!.input.checked = true;
query('#rungs').append(...rows.map((row) => row.label));
query('#rungs').addEventListener('change', draw);
query('#play').addEventListener('click', () => setPlaying(!playing));
query('#fill').addEventListener('click', skipToFull);
query('#declaration').textContent = declarationSource.slice(declarationSource.indexOf('const ')).trim();
if (matchMedia('(prefers-reduced-motion: reduce)').matches) {
  setPlaying(false);
  skipToFull();
}
requestAnimationFrame(frame);
