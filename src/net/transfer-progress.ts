import type { Transfer, TransferOutcome } from './connection.js';

/** The `Transfer` that users hold, at either end. */
export class TransferProgress implements Transfer {
  readonly [Symbol.toStringTag] = 'Transfer';
  readonly name: string;
  readonly label: string;
  readonly totalBytes: number;
  readonly finished: Promise<TransferOutcome>;
  transferredBytes = 0;
  state: Transfer['state'] = 'active';
  failure: string | undefined;
  readonly #onChange: (transfer: Transfer) => void;
  readonly #onCancel: () => void;
  #resolve!: (outcome: TransferOutcome) => void;

  constructor(
    { name, label, totalBytes }: Pick<Transfer, 'name' | 'label' | 'totalBytes'>,
    onChange: (transfer: Transfer) => void,
    onCancel: () => void,
  ) {
    this.name = name;
    this.label = label;
    this.totalBytes = totalBytes;
    this.#onChange = onChange;
    this.#onCancel = onCancel;
    this.finished = new Promise((resolve) => (this.#resolve = resolve));
  }

  readonly cancel = (): void => {
    if (this.state !== 'active') return;
    this.#onCancel();
    this.finish('cancelled');
  };

  advanceTo(transferredBytes: number): void {
    if (this.state !== 'active') return;
    this.transferredBytes = transferredBytes;
    this.#onChange(this);
  }

  /** Only the first outcome counts. */
  finish(outcome: TransferOutcome, failure?: string): void {
    if (this.state !== 'active') return;
    this.state = outcome;
    this.failure = failure;
    if (outcome === 'done') this.transferredBytes = this.totalBytes;
    this.#resolve(outcome);
    this.#onChange(this);
  }
}
