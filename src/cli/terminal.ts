/** Work that ends sooner than this shows no progress, and a log gets a line no more often. */
const PROGRESS_MS = 2000;
const REDRAW_MS = 100;

/** The two streams that a command writes to. */
export interface Streams {
  readonly stdout: { write(text: string): unknown };
  readonly stderr: { write(text: string): unknown; readonly isTTY?: boolean; readonly columns?: number };
}

/** Text from a file, with the characters that would steer a terminal spelled out. */
export function printable(text: string): string {
  return text.replace(
    /[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/** Results go to stdout; progress, notes and errors go to stderr. */
export class Terminal {
  readonly #streams: Streams;
  #shownMs = performance.now();
  #hasProgressLine = false;

  constructor(streams: Streams) {
    this.#streams = streams;
  }

  /** The caller makes a file's text `printable`. */
  print(text: string): void {
    this.#clearProgress();
    this.#streams.stdout.write(`${text}\n`);
  }

  /** Prints a command's help, and returns its exit code. */
  help(text: string): number {
    this.print(text);
    return 0;
  }

  printJson(value: unknown): void {
    this.print(JSON.stringify(value, undefined, 2).split('\n').map(printable).join('\n'));
  }

  complain(text: string): void {
    this.#clearProgress();
    this.#streams.stderr.write(`posewire: ${printable(text)}\n`);
  }

  /** Says what is being done, now and then: in place on a terminal, and line by line in a log. */
  progress(text: string): void {
    const { stderr } = this.#streams;
    const nowMs = performance.now();
    if (nowMs - this.#shownMs < (stderr.isTTY ? REDRAW_MS : PROGRESS_MS)) return;
    this.#shownMs = nowMs;
    if (!stderr.isTTY) return this.complain(text);
    stderr.write(`\r\u001b[K${printable(text).slice(0, (stderr.columns || 80) - 1)}`);
    this.#hasProgressLine = true;
  }

  /** A listener for work that reports the share of it that is done. */
  progressOf(label: string): (share: number) => void {
    return (share) => this.progress(`${label}: ${Math.floor(100 * share)}%`);
  }

  #clearProgress(): void {
    if (this.#hasProgressLine) this.#streams.stderr.write('\r\u001b[K');
    this.#hasProgressLine = false;
  }
}
