import { paletteColour } from '../common/dom.js';
import { EXIT_SIZE, FIELD, type Sprite } from './bouncing-world.js';

/** The field is drawn with a margin of one radius, so that a ball at its edge just touches the frame. */
const RADIUS = 11;
const PIXELS_PER_UNIT = 2;

/** Sizes `canvas` for the field, and returns the function that draws it. */
export function createFieldCanvas(canvas: HTMLCanvasElement): (sprites: readonly Sprite[]) => void {
  canvas.width = PIXELS_PER_UNIT * (FIELD.width + 2 * RADIUS);
  canvas.height = PIXELS_PER_UNIT * (FIELD.height + 2 * RADIUS);
  const context = canvas.getContext('2d')!;
  const [raised, muted] = [paletteColour('raised'), paletteColour('muted')];
  context.scale(PIXELS_PER_UNIT, PIXELS_PER_UNIT);
  context.translate(RADIUS, RADIUS);
  context.textAlign = 'center';
  context.textBaseline = 'middle';
  // An outline keeps a dark ball visible.
  context.strokeStyle = muted;

  function drawCorner(label: string, x: number, y: number): void {
    const size = EXIT_SIZE + RADIUS;
    context.fillStyle = raised;
    context.fillRect(x, y, size, size);
    context.fillStyle = muted;
    context.font = '12px Inter, sans-serif';
    context.fillText(label, x + size / 2, y + size / 2);
  }

  return (sprites) => {
    context.clearRect(-RADIUS, -RADIUS, canvas.width, canvas.height);
    drawCorner('spawn', -RADIUS, -RADIUS);
    drawCorner('exit', FIELD.width - EXIT_SIZE, FIELD.height - EXIT_SIZE);
    for (const { x, y, red, green, blue } of sprites) {
      context.fillStyle = `rgb(${red} ${green} ${blue})`;
      context.beginPath();
      context.arc(x, y, RADIUS, 0, 2 * Math.PI);
      context.fill();
      context.stroke();
    }
  };
}
