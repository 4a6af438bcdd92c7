// docs/formats/predictive.md, "The range decoder"
import { demand } from './refusal.js';

/** `a div b`. */
export const div = (a: number, b: number): number => Math.floor(a / b);

/** Reads flags, tokens and raw bits from one body. */
export class RangeDecoder {
  private readonly body: Uint8Array;
  private code = 0;
  private range = 2 ** 32 - 1;
  private taken = 0;
  private window = 0;

  constructor(body: Uint8Array) {
    this.body = body;
    while (this.taken < 4) this.takeByte();
  }

  private takeByte(): void {
    const byte = this.body[this.taken++] ?? 0;
    this.code = (this.code * 256 + byte) % 2 ** 32;
    this.window = (this.window * 256 + byte) % 2 ** 32;
  }

  private narrow(offset: number, size: number): void {
    this.code -= offset;
    for (this.range = size; this.range < 2 ** 24; this.range *= 256) this.takeByte();
  }

  flag(chance: number): number {
    const split = div(this.range, 4096) * chance;
    const bit = this.code < split ? 0 : 1;
    if (bit === 0) this.narrow(0, split);
    else this.narrow(split, this.range - split);
    return bit;
  }

  token(start: number[]): number {
    const unit = div(this.range, 32_768);
    const place = div(this.code, unit);
    demand(place < 32_768);
    const token = start.findIndex((edge) => edge > place) - 1;
    this.narrow(unit * start[token], unit * (start[token + 1] - start[token]));
    return token;
  }

  raw(width: number): number {
    let value = 0;
    for (let left = width; left > 0; left -= 12) {
      const places = 2 ** Math.min(left, 12);
      const unit = div(this.range, places);
      const place = div(this.code, unit);
      demand(place < places);
      this.narrow(unit * place, unit);
      value = value * places + place;
    }
    return value;
  }

  /** Refuses a body that does not end as a writer ends it. */
  end(): void {
    const low = (this.window - this.code + 2 ** 32) % 2 ** 24;
    const count = ((2 ** 24 - low) % 2 ** 24) + 2 ** 24 <= this.range ? 1 : 2;
    demand(this.body.length === this.taken - 4 + count && this.code < 2 ** (32 - 8 * count));
  }
}
