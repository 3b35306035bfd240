interface Grant {
  url: string;
  token: string;
  expiresAt: string;
}

export interface Session {
  user: string;
  /** `fetch` for a path of Belay's, with this user's token. */
  fetch: typeof fetch;
}

const RENEW_BEFORE_MS = 300_000;

export function sessionOf(user: string): Session {
  let grant: Grant | undefined;
  async function granted(): Promise<Grant> {
    if (grant && Date.parse(grant.expiresAt) - Date.now() > RENEW_BEFORE_MS) return grant;
    const answer = await fetch('/sign-in', { method: 'POST', body: user });
    if (!answer.ok) throw new Error('You could not be signed in.');
    return (grant = (await answer.json()) as Grant);
  }
  return {
    user,
    async fetch(path, init) {
      const { url, token } = await granted();
      const headers = new Headers(init?.headers);
      headers.set('authorization', `Bearer ${token}`);
      const answer = await fetch(`${url}${path}`, { ...init, headers });
      if (answer.status === 401) grant = undefined;
      return answer;
    },
  };
}
