/** What the command line gives a suite. */
export interface SuiteContext {
  /** The folder given with `--motion`. */
  readonly motionDir: string | undefined;
  /** The GLB files given with `--model`. */
  readonly modelFiles: readonly string[];
  /** For `relay`: the rows named with `--rows`, and how many runs each is the median of. */
  readonly rows: readonly string[] | undefined;
  readonly runs: number;
  /** Tells the person waiting what is happening, on stderr. */
  progress(text: string): void;
}

export interface Table {
  readonly title: string;
  /** Rows share their keys, which are the column headings. */
  readonly rows: readonly Readonly<Record<string, string | number>>[];
  readonly note?: string;
}

export interface Target {
  readonly name: string;
  readonly unit: string;
  /** Undefined when what it needs is not on this machine. It then shows as "not measured". */
  readonly measured: number | undefined;
  readonly rule: '<=' | '<' | '>=';
  readonly limit: number;
}

export interface Report {
  readonly tables: readonly Table[];
  readonly targets: readonly Target[];
}

/** Each file in `suites/` exports one of these as `suite`, and its file name is the name on the command line. */
export interface Suite {
  readonly about: string;
  run(context: SuiteContext): Promise<Report>;
}
