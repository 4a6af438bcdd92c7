import { describe, expect, it } from 'vitest';
import { fuzz } from '../../bench/fuzz/schema.js';
import { deflate } from '../../src/bits/index.js';
import { defineMessage, defineRpc, field } from '../../src/schema/index.js';

const Hit = defineMessage(
  'hit',
  { damage: field.integer(0, 31), critical: field.boolean(), by: field.string(7) },
  { channel: 'unreliable', priority: 4 },
);

describe('a message', () => {
  it('keeps its bytes', () => {
    expect([...Hit.encode({ damage: 21, critical: true, by: 'Al' })]).toEqual([0xb5, 0x82, 0xd8, 0x00]);
  });

  it('refuses every truncation and a trailing byte', () => {
    const bytes = Hit.encode({ damage: 1, critical: false, by: 'abc' });
    for (let length = 0; length < bytes.length; length++) expect(Hit.decode(bytes.subarray(0, length)).ok).toBe(false);
    expect(Hit.decode(Uint8Array.of(...bytes, 0)).ok).toBe(false);
  });

  it('is reliable with priority 1 unless it says otherwise', () => {
    expect(defineMessage('m', {})).toMatchObject({ channel: 'reliable', priority: 1, compress: false, maxBytes: 0 });
  });

  it('extends another, with its options', () => {
    const Burn = Hit.extend('burn', { seconds: field.integer(1, 8) }, { priority: 2 });
    const value = { damage: 3, critical: false, by: 'x', seconds: 8 };
    expect(Burn).toMatchObject({ name: 'burn', channel: 'unreliable', priority: 2 });
    expect(Burn.decode(Burn.encode(value))).toEqual({ ok: true, value });
    expect(() => Hit.extend('again', { by: field.boolean() })).toThrow('fields.by is already a field of "hit"');
  });

  it('nests in another', () => {
    const Volley = defineMessage('volley', { hits: field.array(Hit, 3) });
    const value = { hits: [{ damage: 3, critical: true, by: 'x' }] };
    expect(Volley.decode(Volley.encode(value))).toEqual({ ok: true, value });
  });

  it('shares no bytes with its input', () => {
    const File = defineMessage('file', { data: field.bytes(255) });
    const bytes = Buffer.from(File.encode({ data: Uint8Array.of(1, 2) }));
    const result = File.decode(bytes);
    bytes.fill(9);
    expect(result).toEqual({ ok: true, value: { data: Uint8Array.of(1, 2) } });
  });

  it('lays itself out in whole bytes when it is to be compressed, which deflates better', () => {
    const fields = { lines: field.array(field.struct({ team: field.boolean(), text: field.string(60) }), 200) };
    const lines = Array.from({ length: 40 }, (_, i) => ({
      team: i % 3 === 0,
      text: `player ${i} joined the blue team`,
    }));
    const Packed = defineMessage('log', fields, { channel: 'large' });
    const Padded = defineMessage('log', fields, { channel: 'large', compress: true });
    expect(Padded.decode(Padded.encode({ lines }))).toEqual({ ok: true, value: { lines } });
    expect(deflate(Padded.encode({ lines })).length).toBeLessThan(deflate(Packed.encode({ lines })).length / 2);
  });

  it.each([
    [() => defineMessage('', {}), 'name'],
    [() => defineMessage('n'.repeat(65), {}), 'name'],
    [() => defineMessage('m', {}, { channel: 'fast' as never }), 'channel must be one of'],
    [() => defineMessage('m', {}, { priority: 0 }), 'priority'],
    [() => defineMessage('m', {}, { compress: true }), 'compress needs channel "large"'],
    [() => Hit.decode('text' as never), 'bytes must be a Uint8Array'],
  ])('names a wrong argument: $1', (misuse, words) => expect(misuse).toThrow(words));
});

it('a call has a serialiser each way', () => {
  const Buy = defineRpc('buy', { request: { item: field.enum(['hat', 'cape']) } });
  expect(Buy.request.decode(Buy.request.encode({ item: 'cape' }))).toEqual({ ok: true, value: { item: 'cape' } });
  expect(Buy.result.encode({})).toHaveLength(0);
  expect(() => Buy.request.encode({ item: 'boat' as never })).toThrow('buy.request.item');
});

it('survives a quick fuzz', () => expect(() => fuzz(1, 5000)).not.toThrow());

it('takes an optional of one possible value, as one bit', () => {
  const Hat = defineMessage('hat', { kind: field.optional(field.enum(['top'])) });
  for (const kind of ['top', undefined] as const) {
    expect(Hat.decode(Hat.encode({ kind }))).toEqual({ ok: true, value: { kind } });
  }
  expect(() => field.optional(field.struct({}))).toThrow('item must have at least one field');
});
