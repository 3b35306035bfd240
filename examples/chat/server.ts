// The whole backend. It signs a user in, and the page then talks to Belay itself.
import type { RequestListener } from 'node:http';
import { text } from 'node:stream/consumers';
import type { Belay } from 'belay';

export function signIn(belay: Belay): RequestListener {
  return async (request, response) => {
    try {
      // This believes any name. Take the user from your own session instead.
      const user = await text(request);
      const { token, expiresAt } = await belay.createUserToken({ user, agents: ['support'] });
      response.setHeader('content-type', 'application/json');
      response.end(JSON.stringify({ url: await belay.url(), token, expiresAt }));
    } catch {
      response.writeHead(503).end();
    }
  };
}
