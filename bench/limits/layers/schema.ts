import assert from 'node:assert/strict';
import { defineMessage, type Field, field } from 'posewire/schema';
import { type Limit, MIB } from '../limit.js';
import { noise, text } from '../samples.js';

function roundTrip<T>(kind: Field<T>, value: T, name = 'sample'): void {
  const message = defineMessage(name, { value: kind });
  const bytes = message.encode({ value } as never);
  assert(bytes.length <= message.maxBytes);
  assert.deepEqual(message.decode(bytes), { ok: true, value: { value } });
}

const length = (what: string, attempt: (size: number) => void): Limit => ({
  what,
  most: 8 * MIB,
  refusal: /max(Bytes|Length) .* 8388608/,
  open: () => attempt,
});

export const limits: Limit[] = [
  length('bytes of a bytes field', (size) => roundTrip(field.bytes(size), noise(size))),
  length('bytes of a string', (size) => roundTrip(field.string(size), text(size))),
  length('items of an array', (size) => roundTrip(field.array(field.integer(0, 255), size), Array.from(noise(size)))),
  {
    what: "an integer's range",
    most: 2 ** 53 - 1,
    refusal: /max .* 9007199254740990/,
    open: () => (range) => roundTrip(field.integer(-1, range - 1), range - 1),
  },
  {
    what: "characters of a declaration's name",
    most: 64,
    refusal: /name .* 64/,
    open: () => (size) => roundTrip(field.boolean(), true, 'n'.repeat(size)),
  },
];
