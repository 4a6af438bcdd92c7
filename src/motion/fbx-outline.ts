// Checks an FBX file before three's loader sees it, and strikes out what would keep the loader busy for minutes.
import { ByteReader, encodeText } from '../bits/index.js';
import { decodeFileText, startsWithText } from './file-text.js';

/** The first bytes of a binary FBX file. */
export const FBX_MAGIC = 'Kaydara FBX Binary';

/** three's loader stops reading this far from the end, where it takes the footer to begin. */
const FOOTER_BYTES = 176;

/** The loader builds a whole mesh again for each blend shape, at about a million corners of faces a second. */
const MAX_MORPHED_CORNERS = 2 ** 24;

/** Something that the loader can be made to pass over. */
interface Strikable {
  strike(): void;
}

/** The parts of a file that decide how much work it is. */
interface Outline {
  readonly connections: (Strikable & { readonly child: string; readonly parent: string; readonly slot: string })[];
  /** Meshes and blend shapes, by id. Only meshes have faces. */
  readonly geometries: Map<string, (Strikable & { readonly corners: number }) | undefined>;
  /** The file, less what has been struck. */
  finish(): Uint8Array<ArrayBuffer>;
}

/** A file's bytes as the loader should get them, and notes on what was left out. Throws if it is cut short or too old. */
export function prepareFbx(bytes: Uint8Array): { bytes: Uint8Array<ArrayBuffer>; notes: string[] } {
  const outline = startsWithText(bytes, FBX_MAGIC) ? outlineBinary(bytes) : outlineText(decodeFileText(bytes));
  // Some exporters connect a deformer again for each of its shapes, and the loader builds every shape each time.
  const seen = new Set<string>();
  const children = new Map<string, string[]>();
  for (const { child, parent, slot, strike } of outline.connections) {
    const key = `${child} ${parent} ${slot}`;
    if (seen.has(key)) strike();
    else if (!children.get(parent)?.push(child)) children.set(parent, [child]);
    seen.add(key);
  }

  const below = (ids: string[]): string[] => [...new Set(ids.flatMap((id) => children.get(id) ?? []))];
  const meshes = [...outline.geometries].flatMap(([id, faces]) => {
    // A mesh has deformers, which have channels, which have shapes.
    const shapes = below(below(below([id]))).filter((shape) => outline.geometries.has(shape));
    return faces ? [{ faces, cost: faces.corners * shapes.length }] : [];
  });
  let total = 0;
  const heavy = meshes.sort((a, b) => a.cost - b.cost).filter(({ cost }) => (total += cost) > MAX_MORPHED_CORNERS);
  for (const { faces } of heavy) faces.strike();
  const note = `${heavy.length} of its meshes cannot be drawn, since their blend shapes would take too long to build; their weights are read all the same`;
  return { bytes: outline.finish(), notes: heavy.length > 0 ? [note] : [] };
}

/** A record of a binary file. Its name, properties and children follow one another, from these offsets on. */
interface Node {
  readonly name: string;
  readonly nameAt: number;
  readonly propertiesAt: number;
  readonly childrenAt: number;
  readonly end: number;
}

/** It also finds the file's end mark, since the loader takes a file that stops between two records for a whole one. */
function outlineBinary(bytes: Uint8Array): Outline {
  const readerAt = (offset: number): ByteReader => new ByteReader(bytes.subarray(offset));
  const version = readerAt(23).u32();
  if (bytes.length >= 27 && version < 7000) throw tooOld(version);

  const readNodes = (start: number, end: number): Node[] => {
    const nodes: Node[] = [];
    for (let at = start; at < end; at = nodes.at(-1)!.end) {
      const reader = readerAt(at);
      const size = (): number => reader.u32() + (version >= 7500 ? reader.u32() * 2 ** 32 : 0);
      const last = size();
      if (last === 0 && !reader.failed) break;
      const [, propertyBytes, name] = [size(), size(), String.fromCharCode(...reader.bytes(reader.u8()))];
      if (reader.failed || last > bytes.length) {
        throw new Error(`the file is cut short: its data goes on past its ${bytes.length} bytes`);
      }
      const propertiesAt = at + reader.offset;
      const childrenAt = propertiesAt + propertyBytes;
      if (last < childrenAt || last > end) throw new Error(`the FBX data is damaged at byte ${at}`);
      nodes.push({ name, nameAt: propertiesAt - name.length, propertiesAt, childrenAt, end: last });
    }
    return nodes;
  };
  const top = readNodes(27, Infinity);
  const length = top.at(-1)?.end ?? 27;
  const copy = new Uint8Array(length + FOOTER_BYTES - 4);
  copy.set(bytes.subarray(0, length));

  const named = (nodes: Node[], name: string): Node[] => nodes.filter((node) => node.name === name);
  const within = (nodes: Node[]): Node[] => nodes.flatMap(({ childrenAt, end }) => readNodes(childrenAt, end));
  // The loader keeps a record whose name it does not know, and never looks at it.
  const striker = (node: Node) => (): void => void (copy[node.nameAt] = 0x5f);
  /** The ids and strings that a record's properties start with. */
  const labels = ({ propertiesAt, childrenAt }: Node): string[] => {
    const reader = new ByteReader(bytes.subarray(propertiesAt, childrenAt));
    const found: string[] = [];
    for (let type; found.length < 4 && 'LS'.includes((type = String.fromCharCode(reader.u8())));) {
      found.push(reader.bytes(type === 'L' ? 8 : reader.u32()).join());
    }
    return found;
  };
  const connections = named(within(named(top, 'Connections')), 'C').map((node) => {
    const [, child = '', parent = '', slot = ''] = labels(node);
    return { child, parent, slot, strike: striker(node) };
  });
  const geometries: Outline['geometries'] = new Map();
  for (const geometry of named(within(named(top, 'Objects')), 'Geometry')) {
    const [faces] = named(within([geometry]), 'PolygonVertexIndex');
    const corners = faces ? readerAt(faces.propertiesAt + 1).u32() : 0;
    geometries.set(labels(geometry)[0] ?? '', faces && { corners, strike: striker(faces) });
  }
  return { connections, geometries, finish: () => copy };
}

function outlineText(text: string): Outline {
  const lines = tidyLines(text);
  // The loader takes text for binary if certain letters fall at certain places in its first 256 characters.
  const finish = (): Uint8Array<ArrayBuffer> => encodeText([';'.repeat(256), ...lines].join('\n'));
  const outline: Outline = { connections: [], geometries: new Map(), finish };
  let geometry = '';
  lines.forEach((line, at) => {
    const [, child, parent, slot = ''] = /^\tC: "\w+",\s*(-?\d+),\s*(-?\d+)(.*)/.exec(line) ?? [];
    if (child && parent) outline.connections.push({ child, parent, slot, strike: () => (lines[at] = ';') });
    const id = /^\tGeometry: (-?\d+)/.exec(line)?.[1];
    if (id) outline.geometries.set((geometry = id), undefined);
    const corners = Number(/^\t\tPolygonVertexIndex: \*(\d+)/.exec(line)?.[1]);
    if (corners) outline.geometries.set(geometry, { corners, strike: () => (lines[at] = line.replace('P', '_')) });
  });
  return outline;
}

/** The loader finds the structure of a text file by its tabs, so they are rebuilt from its braces. */
function tidyLines(text: string): string[] {
  const version = Number(/FBXVersion:\s*(\d+)/.exec(text)?.[1]);
  if (!version) throw new Error('this is not an FBX file: it has no FBX header');
  if (version < 7000) throw tooOld(version);
  let depth = 0;
  const lines = text.split(/[\r\n]+/).map((untrimmed) => {
    const line = untrimmed.trim();
    if (line === '}') return `${'\t'.repeat((depth = Math.max(depth - 1, 0)))}}`;
    if (!/^\w+:/.test(line)) return line;
    if (depth > 64) throw new Error('the FBX data is damaged: its braces do not close');
    return '\t'.repeat(line.endsWith('{') ? depth++ : depth) + line.replace(/^(\w+):\s*/, '$1: ');
  });
  if (depth > 0 || !lines.some((line) => /^Connections:\s*\{/.test(line))) {
    throw new Error('the file is cut short: it ends before its last section does');
  }
  return lines;
}

function tooOld(version: number): Error {
  return new Error(`FBX version ${version} is too old to read; export it again as FBX 2011 or later`);
}
