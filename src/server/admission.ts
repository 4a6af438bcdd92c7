import { checkFunction } from '../base/index.js';
import type { Admission, JoinRequest } from '../relay/index.js';
import type { BanTarget } from './bans.js';
import { createTokenCheck } from './join-tokens.js';
import type { ClientInfo, RelayServerOptions } from './options.js';

/** The host's `admit`: the token first, then the embedder's own check, then the bans on whoever they say it is. */
export function createAdmission(
  { tokens, admit }: RelayServerOptions,
  banOn: (target: BanTarget) => string | undefined,
): (request: JoinRequest, client: ClientInfo) => Promise<Admission> {
  const checkToken = tokens === undefined ? undefined : createTokenCheck(tokens);
  if (admit !== undefined) checkFunction('admit', admit);
  return async (request, client) => {
    const verdict = await checkToken?.(request.token, request.room);
    if (verdict && !verdict.ok) return { refuse: verdict.reason };
    // A client of a local room may come with no context.
    if (verdict && client) Object.assign(client, { claims: verdict.claims });
    const own = admit ? await admit(request, client) : true;
    // Anything that is not a yes is the host's to read as a no.
    if (own !== true && (typeof own !== 'object' || own === null || 'refuse' in own)) return own;
    const said = own === true ? {} : own;
    const user = said.user ?? verdict?.user;
    const name = said.name ?? verdict?.name;
    const ban = banOn({ user, address: client?.address });
    return ban === undefined ? { user, name } : { refuse: ban };
  };
}
