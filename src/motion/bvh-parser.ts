// three's BVHLoader reads a cut-off file as NaN, keeps only the first word of a name and needs one layout of lines.
import { describe } from '../base/index.js';
import { RIG_LIMITS } from '../pose/index.js';

/** One column of a BVH file's motion. */
export interface BvhChannel {
  readonly kind: 'position' | 'rotation' | 'scale';
  /** 0, 1 or 2 for x, y or z. */
  readonly axis: number;
  readonly column: number;
}

/** A joint. End sites, which cannot move, are not joints. */
export interface BvhJoint {
  readonly name: string;
  /** An earlier index, or -1. */
  readonly parent: number;
  readonly offset: readonly number[];
  readonly channels: readonly BvhChannel[];
}

/** A BVH file's contents. */
export interface Bvh {
  readonly joints: readonly BvhJoint[];
  readonly frameSeconds: number;
  readonly frameCount: number;
  readonly columns: number;
  /** `columns` values for each frame. */
  readonly values: readonly number[];
  readonly notes: readonly string[];
}

const NUMBER = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;

/** The words of a file. Braces are words of their own, and comment lines and Ctrl-Z are blank. */
class Words {
  readonly #lines: string[];
  #line = 0;
  /** What is left of the current line, last word first. */
  #rest: string[] = [];

  constructor(text: string) {
    this.#lines = text.replaceAll('\u001a', ' ').split(/\r\n|\r|\n/);
  }

  /** The line of the word last peeked at or taken, from 1. */
  get line(): number {
    return this.#line;
  }

  peek(): string | undefined {
    while (this.#rest.length === 0 && this.#line < this.#lines.length) {
      const line = this.#lines[this.#line++]!;
      if (!/^\s*(#|\/\/)/.test(line)) this.#rest = (line.match(/[{}]|[^\s{}]+/g) ?? []).reverse();
    }
    return this.#rest.at(-1);
  }

  next(wanted: string): string {
    if (this.peek() === undefined) throw new Error(`the file is cut short: it ends where ${wanted} should be`);
    return this.#rest.pop()!;
  }

  /** Takes the next word if it is `keyword`, in any case. */
  take(keyword: string): boolean {
    return this.peek()?.toUpperCase() === keyword.toUpperCase() && this.#rest.pop() !== undefined;
  }

  expect(keyword: string): void {
    if (!this.take(keyword)) this.refuse(`"${keyword}"`, this.next(`"${keyword}"`));
  }

  /** Takes a keyword and its colon, however they are spaced. */
  expectLabel(label: string): void {
    const [head, ...tail] = this.next(`"${label}:"`).split(':');
    if (head!.toUpperCase() !== label.toUpperCase()) this.refuse(`"${label}:"`, head!);
    const value = (tail.length > 0 ? tail.join(':') : this.next('a number')).replace(/^:/, '');
    if (value) this.#rest.push(value);
  }

  /** The rest of the line, up to a brace. */
  name(): string {
    const words: string[] = [];
    while (this.#rest.length > 0 && this.#rest.at(-1) !== '{') words.push(this.#rest.pop()!);
    return words.join(' ');
  }

  /** Whether the file stops right after the word last taken, with not even a line end. */
  get endsOnWord(): boolean {
    return this.#rest.length === 0 && this.#line === this.#lines.length && /\S$/.test(this.#lines.at(-1)!);
  }

  number(): number {
    const word = this.next('a number');
    if (NUMBER.test(word) && Number.isFinite(Math.fround(Number(word)))) return Number(word);
    if (this.endsOnWord && NUMBER.test(`${word}0`)) throw cutInsideNumber(word);
    return this.refuse(/^[+-]?\d*,\d+$/.test(word) ? 'a number with a decimal point, not a comma' : 'a number', word);
  }

  count(what: string): number {
    const count = this.number();
    return Number.isInteger(count) && count >= 0 ? count : this.refuse(`a whole number of ${what}`, String(count));
  }

  refuse(wanted: string, found: string): never {
    throw new Error(`line ${this.#line}: expected ${wanted}, found ${describe(found)}`);
  }
}

function cutInsideNumber(word: string): Error {
  return new Error(`the file is cut short inside its last number, ${describe(word)}`);
}

/** Parses BVH text, or throws an error that gives the line and the cause. */
export function parseBvh(text: string): Bvh {
  const words = new Words(text);
  words.expect('HIERARCHY');
  const joints: BvhJoint[] = [];
  let columns = 0;
  const open: number[] = [];
  while (joints.length === 0 || open.length > 0 || (words.peek() !== undefined && !words.take('MOTION'))) {
    if (open.length > 0 && words.take('}')) open.pop();
    else if (open.length > 0 && words.take('End')) skipEndSite(words);
    else {
      if (!words.take('JOINT') && !words.take('ROOT')) {
        const wanted = open.length > 0 ? '"JOINT", "End Site" or "}"' : '"ROOT" or "MOTION"';
        words.refuse(wanted, words.next(wanted));
      }
      if (joints.length === RIG_LIMITS.bones) throw new Error(`it has more than ${RIG_LIMITS.bones} joints`);
      const joint = readJoint(words, open.at(-1) ?? -1, columns);
      columns += joint.channels.length;
      open.push(joints.push(joint) - 1);
    }
  }
  if (words.peek() === undefined) return { joints, columns, frameSeconds: 0, frameCount: 0, values: [], notes: [] };
  return { joints, columns, ...readMotion(words, columns) };
}

function readOffset(words: Words): number[] {
  words.expect('{');
  words.expect('OFFSET');
  return [words.number(), words.number(), words.number()];
}

function skipEndSite(words: Words): void {
  words.name();
  readOffset(words);
  words.expect('}');
}

function readJoint(words: Words, parent: number, firstColumn: number): BvhJoint {
  const name = words.name();
  const offset = readOffset(words);
  const channels: BvhChannel[] = [];
  for (let left = words.take('CHANNELS') ? words.count('channels') : 0; left > 0; left--) {
    const word = words.next('a channel');
    const match = /^([xyz])(position|rotation|scale)$/.exec(word.toLowerCase());
    if (!match) return words.refuse('a channel such as "Xposition" or "Zrotation"', word);
    const kind = match[2] as BvhChannel['kind'];
    channels.push({ kind, axis: 'xyz'.indexOf(match[1]!), column: firstColumn + channels.length });
  }
  return { name, parent, offset, channels };
}

function readMotion(words: Words, columns: number): Omit<Bvh, 'joints' | 'columns'> {
  words.expectLabel('Frames');
  const declared = words.count('frames');
  words.expect('Frame');
  words.expectLabel('Time');
  const frameSeconds = words.number();
  if (frameSeconds <= 0 && declared > 1) words.refuse('a frame time above 0', String(frameSeconds));
  const values: number[] = [];
  const valuesByLine = new Map<number, number>();
  const lastColumn: string[] = [];
  const lastRow: string[] = [];
  for (let word; (word = words.peek()) !== undefined;) {
    lastRow[values.length % columns] = word;
    if (values.length % columns === columns - 1) lastColumn.push(word);
    values.push(words.number());
    valuesByLine.set(words.line, (valuesByLine.get(words.line) ?? 0) + 1);
  }
  const frameCount = values.length === 0 ? 0 : values.length / columns;
  if (columns > 0 && frameCount < declared) {
    throw new Error(`the file is cut short: it declares ${declared} frames and holds ${Math.floor(frameCount)}`);
  }
  // Some exporters write the last frame's number for the count. Any more, and the columns may be out of step.
  if (frameCount > declared && frameCount !== declared + 1) {
    throw new Error(
      `it holds ${values.length} values, but ${declared} frames of ${columns} channels take ${declared * columns}`,
    );
  }
  // A frame may be wrapped over lines. Where each has one, a short and a long one put all between them out of step.
  for (const [line, count] of valuesByLine.size === frameCount ? valuesByLine : []) {
    if (count !== columns) throw new Error(`line ${line}: expected ${columns} values for a frame, found ${count}`);
  }
  const notes = frameCount > declared ? [`it declares ${declared} frames and holds ${frameCount}; all were read`] : [];
  if (words.endsOnWord && frameCount > 0) notes.push(...checkLastNumber(lastColumn, lastRow));
  return { frameSeconds, frameCount, values, notes };
}

/**
 * A file with no line end after its last number may have been cut inside it. It was, if the numbers above and beside it
 * all have one form and it has not. Where their forms vary nothing can tell, and a note says so.
 */
function checkLastNumber(column: readonly string[], row: readonly string[]): string[] {
  const formOf = (word: string): string => word.replace(/^[+-]?\d*/, '').replace(/[\d+-]/g, '0');
  const last = column.at(-1)!;
  const above = column.slice(-100, -1);
  const [form = '', ...otherForms] = new Set([...above, ...row.slice(-3, -1)].map(formOf));
  if (form !== '' && otherForms.length === 0) {
    if (formOf(last).length < form.length) throw cutInsideNumber(last);
    return [];
  }
  if (above.length > 0 && above.every((word) => word === last)) return [];
  return [`it has no line end after its last number, ${describe(last)}, which may have been cut short`];
}
