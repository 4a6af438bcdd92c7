/** One method's line. A bound that it cannot reach has no point. */
export interface Line {
  readonly label: string;
  readonly points: readonly { readonly errorMm: number; readonly bytes: number }[];
  readonly style: 'bold' | 'plain' | 'dashed';
}

const WIDTH = 800;
const HEIGHT = 470;
const PLOT = { left: 64, right: 600, top: 72, bottom: 414 };
const LABEL_GAP = 17;
/** Each has a contrast of 4.5 or more on the chart's own white card, which makes it read the same on any page. */
const COLOURS = ['#0a7a55', '#6b7280', '#1f66c9', '#8a46c7', '#c2366f', '#b45309', '#0e7490'];
const INK = '#1f2328';
const FAINT_INK = '#59636e';

const escapeText = (words: string): string => words.replaceAll('&', '&amp;').replaceAll('<', '&lt;');
const text = (x: number, y: number, words: string, attributes: string): string =>
  `<text x="${x.toFixed(1)}" y="${y.toFixed(1)}" ${attributes}>${escapeText(words)}</text>`;

/** A logarithmic axis whose ends are the 1-2-5 ticks just outside the values. */
function logAxis(
  values: readonly number[],
  from: number,
  to: number,
): { ticks: number[]; place(value: number): number } {
  const all = [0.01, 0.1, 1, 10, 100, 1000, 10_000].flatMap((decade) => [decade, 2 * decade, 5 * decade]);
  const least = Math.max(...all.filter((tick) => tick <= Math.min(...values)));
  const most = Math.min(...all.filter((tick) => tick >= Math.max(...values)));
  return {
    ticks: all.filter((tick) => tick >= least && tick <= most),
    place: (value) => from + ((to - from) * Math.log(value / least)) / Math.log(most / least),
  };
}

/** The bytes-against-error chart, as SVG. The same lines always give the same text. */
export function drawChart(given: readonly Line[], subtitle: string): string {
  const lines = given
    .map((line, index) => ({ ...line, colour: COLOURS[index % COLOURS.length]! }))
    .filter(({ points }) => points.length > 0)
    .sort((a, b) => b.points.at(-1)!.bytes - a.points.at(-1)!.bytes);
  const everyPoint = lines.flatMap((line) => line.points);
  const errors = everyPoint.map(({ errorMm }) => errorMm);
  const sizes = everyPoint.map(({ bytes }) => bytes);
  const x = logAxis(errors, PLOT.left, PLOT.right);
  const y = logAxis(sizes, PLOT.bottom, PLOT.top);
  const grid = [
    ...x.ticks.map((tick) => `M${x.place(tick).toFixed(1)} ${PLOT.top}V${PLOT.bottom}`),
    ...y.ticks.map((tick) => `M${PLOT.left} ${y.place(tick).toFixed(1)}H${PLOT.right}`),
  ];
  let labelY = -Infinity;
  const drawn = lines.flatMap(({ label, points, style, colour }) => {
    const places = points.map(({ errorMm, bytes }) => [x.place(errorMm).toFixed(1), y.place(bytes).toFixed(1)]);
    const stroke = `stroke-width="${style === 'bold' ? 3.5 : 1.75}"${style === 'dashed' ? ' stroke-dasharray="6 4"' : ''}`;
    labelY = Math.max(labelY + LABEL_GAP, y.place(points.at(-1)!.bytes));
    return [
      `<polyline points="${places.join(' ')}" fill="none" stroke="${colour}" ${stroke}/>`,
      ...places.map(
        ([cx, cy]) => `<circle cx="${cx}" cy="${cy}" r="${style === 'bold' ? 4 : 2.75}" fill="${colour}"/>`,
      ),
      `<path d="M${places.at(-1)!.join(' ')}L${PLOT.right + 18} ${labelY.toFixed(1)}" stroke="${colour}" opacity="0.45"/>`,
      text(PLOT.right + 22, labelY + 4.5, label, `fill="${colour}" font-weight="${style === 'bold' ? 700 : 500}"`),
    ];
  });
  const title = 'Bytes an update against maximum error';
  const centred = `text-anchor="middle" fill="${FAINT_INK}"`;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${HEIGHT}" viewBox="0 0 ${WIDTH} ${HEIGHT}" role="img" font-family="system-ui, sans-serif" font-size="13">`,
    `<title>${title}</title>`,
    `<rect x="0.5" y="0.5" width="${WIDTH - 1}" height="${HEIGHT - 1}" rx="8" fill="#fff" stroke="#d1d9e0"/>`,
    text(20, 30, title, `fill="${INK}" font-size="17" font-weight="700"`),
    text(20, 51, subtitle, `fill="${FAINT_INK}"`),
    `<path d="${grid.join('')}" stroke="#e6e9ed"/>`,
    ...x.ticks.map((tick) => text(x.place(tick), PLOT.bottom + 19, `${tick}`, centred)),
    ...y.ticks.map((tick) =>
      text(PLOT.left - 8, y.place(tick) + 4.5, `${tick} B`, `text-anchor="end" fill="${FAINT_INK}"`),
    ),
    text((PLOT.left + PLOT.right) / 2, PLOT.bottom + 41, 'Maximum error, mm', centred),
    ...drawn,
    '</svg>\n',
  ].join('\n');
}
