/** Tells the console, once, why a room has never got in. Otherwise a wrong URL would look like an empty room. */
export class JoinWarning {
  readonly #targets: readonly string[];
  readonly #advice: string;
  readonly #failures: string[] = [];
  #wanted = true;

  constructor(targets: readonly string[], advice = '') {
    this.#targets = targets;
    this.#advice = advice;
  }

  /** Call it when no warning is needed: the room has connected, or the game listens for the reasons itself. */
  cancel(): void {
    this.#wanted = false;
  }

  /** Notes a failed attempt. It warns when every target has had one, or no other will follow. */
  onFailure(target: number, reason: string, isLast: boolean): void {
    if (!this.#wanted) return;
    // The reason may come from a server, so control characters are kept out of the console.
    this.#failures.push(`  ${this.#targets[target]}: ${reason.replace(/\p{Cc}/gu, ' ')}`);
    if (!isLast && this.#failures.length < this.#targets.length) return;
    this.#wanted = false;
    const outlook = isLast ? 'has given up' : 'keeps trying';
    console.warn([`posewire: the room cannot connect, and ${outlook}.`, ...this.#failures, this.#advice].join('\n'));
  }
}
