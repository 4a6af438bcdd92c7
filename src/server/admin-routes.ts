import { createHash, timingSafeEqual } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { checkOptionNames, describe } from '../base/index.js';
import { checkText } from '../bits/index.js';
import type { Ban } from './bans.js';
import { describePlayer, type Moderation } from './moderation.js';

/** An HTTP status, and a body to send as JSON. */
export type Reply = readonly [status: number, body: object];

type Command = Ban & { readonly player?: string };

const MIN_SECRET_LENGTH = 32;
const MAX_BODY_BYTES = 8192;

const digest = (text: string): Buffer => createHash('sha256').update(text).digest();

async function readCommand(request: IncomingMessage): Promise<Command> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of request.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
    bytes += chunk.length;
    if (bytes > MAX_BODY_BYTES) throw new RangeError(`the body may be at most ${MAX_BODY_BYTES} bytes`);
    chunks.push(chunk);
  }
  const command: unknown = JSON.parse(Buffer.concat(chunks).toString());
  if (typeof command === 'object' && command !== null) return command;
  throw new TypeError(`the body must be a JSON object, got ${describe(command)}`);
}

/** Kick and ban for whoever runs a relay that has no code of theirs in it. */
export function createAdminRoutes(
  secret: string,
  moderation: Moderation,
): (action: string, request: IncomingMessage) => Promise<Reply> {
  if (typeof secret !== 'string' || secret.length < MIN_SECRET_LENGTH) {
    throw new RangeError(`adminSecret must be a string of at least ${MIN_SECRET_LENGTH} characters`);
  }
  if (!/^[!-~][ -~]*[!-~]$/.test(secret)) {
    throw new RangeError('adminSecret travels in a header, so it must be ASCII with no white space at its ends');
  }
  const expected = digest(`Bearer ${secret}`);

  function obey(action: string, command: Command): Reply {
    const { player: id, ...terms } = command;
    const { reason, durationMs } = terms;
    if (action === 'unban') moderation.unban(command);
    else if (action === 'ban' && id === undefined) moderation.ban(command);
    else {
      checkOptionNames<object>(
        `${action} of a player`,
        terms,
        action === 'ban' ? { reason: true, durationMs: true } : { reason: true },
      );
      checkText('player', id!);
      const player = moderation.players.find((candidate) => candidate.id === id);
      if (!player) return [404, { error: `there is no player ${describe(id)} on this node` }];
      if (action === 'ban') player.ban(reason, durationMs);
      else player.kick(reason);
    }
    return [200, { done: true }];
  }

  return async (action, request) => {
    if (!timingSafeEqual(digest(request.headers.authorization ?? ''), expected)) {
      return [401, { error: 'send the admin secret as a bearer token' }];
    }
    const method = action === 'players' ? 'GET' : ['kick', 'ban', 'unban'].includes(action) ? 'POST' : undefined;
    if (!method) return [404, { error: 'the routes are players, kick, ban and unban' }];
    if (request.method !== method) return [405, { error: `use ${method}` }];
    if (action === 'players') return [200, moderation.players.map(describePlayer)];
    try {
      return obey(action, await readCommand(request));
    } catch (error) {
      return [400, { error: (error as Error).message }];
    }
  };
}
