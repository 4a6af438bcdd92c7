import { describe, expect, it } from 'vitest';
import { createCatalogue, type Declaration, defineMessage, defineRpc, field } from '../../src/schema/index.js';

const text = field.string(200);
const team = field.boolean();
const Chat = defineMessage('chat', { text, team });
const Move = defineMessage('move', { to: field.vector2(field.float16()) });
const Buy = defineRpc('buy', { request: { team }, result: { text } });
const many = (count: number) =>
  Array.from({ length: count }, (_, i) => Chat.extend(`m${i}`, { n: field.integer(0, i) }));

const explain = (ours: Declaration[], theirs: Declaration[], maxBytes = 1000) =>
  createCatalogue(ours).explain(createCatalogue(theirs).describe(maxBytes));

describe('a catalogue', () => {
  it('does not depend on the order of the list, or on what only the sender needs', () => {
    const Urgent = defineMessage('chat', { text, team }, { priority: 9 });
    expect(createCatalogue([Chat, Buy, Chat]).declarations).toEqual([Buy, Chat]);
    expect(createCatalogue([Chat, Buy]).hash).toBe(createCatalogue([Buy, Urgent]).hash);
    expect(explain([Chat, Buy], [Buy, Urgent])).toBeUndefined();
  });

  it.each([
    [[Chat], [], 'message "chat" is declared here but not by the peer'],
    [[Chat], [Chat, Buy], 'rpc "buy" is declared by the peer but not here'],
    [[Chat], [defineRpc('chat')], 'message "chat" is declared by the peer as rpc "chat"'],
    [
      [Chat],
      [defineMessage('chat', { text: field.string(100), team })],
      'message "chat": field text is string(200) here and string(100) at the peer',
    ],
    [[Chat], [defineMessage('chat', { text })], 'message "chat": field team is declared here but not by the peer'],
    [[Chat], [Chat.extend('chat', { loud: team })], 'message "chat": field loud is declared by the peer but not here'],
    [
      [Chat],
      [defineMessage('chat', { team, text })],
      `message "chat": field text is in another place in the peer's order of fields`,
    ],
    [
      [Chat],
      [Chat.extend('chat', {}, { channel: 'latest' })],
      'message "chat": channel is reliable here and latest at the peer',
    ],
    [
      [Move],
      [defineMessage('move', { to: field.vector2(field.float32()) })],
      'message "move": field to.x is float16 here and float32 at the peer',
    ],
    [
      [Buy],
      [defineRpc('buy', { request: { team } })],
      'rpc "buy": result field text is declared here but not by the peer',
    ],
  ])('says $2', (ours, theirs, words) => expect(explain(ours, theirs)).toBe(words));

  it('shows the place where two long fields differ', () => {
    const names = Array.from({ length: 60 }, (_, i) => `weapon${i}`);
    const pick = (last: string) => [defineMessage('pick', { item: field.enum([...names, last]) })];
    expect(explain(pick('sword'), pick('spoon'))).toMatch(/"sword".* here and .*"spoon"/);
  });

  it('still names the declaration when the fields do not fit', () => {
    const ours = many(200);
    expect(explain(ours, ours.with(150, Chat.extend('m150', {})), 900)).toBe(
      'message "m150" is declared differently by the peer',
    );
    expect(explain(ours, ours.slice(1), 900)).toBe('message "m0" is declared here but not by the peer');
    expect(explain(ours.slice(1), ours, 900)).toBe('the peer has 200 declarations, and there are 199 here');
    expect(explain(ours, ours.with(99, Chat.extend('m99', {})), 16)).toBe("the peer's declarations differ from ours");
    for (const maxBytes of [16, 100, 900])
      expect(createCatalogue(ours).describe(maxBytes).length).toBeLessThanOrEqual(maxBytes);
  });

  it("keeps a peer's names to one line", () => {
    expect(explain([], [defineMessage('a\nb\u001b', {})])).toBe('message "a?b?" is declared by the peer but not here');
  });

  it('holds 1,024 declarations with different names, and no more', () => {
    expect(createCatalogue(many(1024)).declarations).toHaveLength(1024);
    expect(() => createCatalogue(many(1025))).toThrow('at most 1024');
    expect(() => createCatalogue([Chat, defineRpc('chat')])).toThrow('two declarations named "chat"');
    expect(() => createCatalogue([text as never], 'messages')).toThrow('messages[0] must be a declaration');
  });
});
