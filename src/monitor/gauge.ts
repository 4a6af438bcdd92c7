import { element, write } from './elements.js';
import { UNKNOWN } from './formats.js';

/** Readings across one plot. */
const POINTS = 60;
const HEIGHT = 100;
const SVG = 'http://www.w3.org/2000/svg';

/** One figure, with a small plot of its last readings that rises from zero. */
export class Gauge {
  readonly element: HTMLElement;
  readonly #format: (value: number) => string;
  readonly #leastTop: number;
  readonly #readings: (number | undefined)[] = [];
  readonly #value = element('dd', 'value');
  readonly #plot = element('dd', 'plot');
  readonly #area = document.createElementNS(SVG, 'polygon');
  readonly #line = document.createElementNS(SVG, 'polyline');

  /** The plot's top is never below `leastTop`, so that a trifle does not look like a storm. */
  constructor(title: string, className: string, format: (value: number) => string, leastTop: number) {
    this.#format = format;
    this.#leastTop = leastTop;
    const svg = document.createElementNS(SVG, 'svg');
    svg.setAttribute('viewBox', `0 0 ${POINTS - 1} ${HEIGHT}`);
    svg.setAttribute('preserveAspectRatio', 'none');
    svg.setAttribute('aria-hidden', 'true');
    svg.append(this.#area, this.#line);
    this.#plot.append(svg);
    this.element = element('div', `gauge ${className}`, element('dt', '', title), this.#value, this.#plot);
  }

  /** Undefined is a reading that could not be taken. */
  add(value: number | undefined): void {
    if (this.#readings.push(value) > POINTS) this.#readings.shift();
  }

  draw(): void {
    const newest = this.#readings.at(-1);
    write(this.#value, newest === undefined ? UNKNOWN : this.#format(newest));

    const firstX = POINTS - this.#readings.length;
    const taken = this.#readings.flatMap((value, at) => (value === undefined ? [] : [{ x: firstX + at, value }]));
    const peak = Math.max(0, ...taken.map(({ value }) => value));
    const top = Math.max(1.1 * peak, this.#leastTop);
    const points = taken.map(({ x, value }) => `${x},${(HEIGHT * (1 - value / top)).toFixed(1)}`).join(' ');
    this.#line.setAttribute('points', points);
    this.#area.setAttribute('points', points && `${taken[0]!.x},${HEIGHT} ${points} ${taken.at(-1)!.x},${HEIGHT}`);
    this.#plot.title = points && `Peak: ${this.#format(peak)}`;
  }
}
