import { destinationOf, type McpServerSettings } from '@belay/config';
import {
  type AuthProvider,
  StreamableHTTPClientTransport,
  type Transport,
} from '@modelcontextprotocol/client';
import type { Sign } from '../outbound/signer.ts';
import { exactFetch, ExactStdioTransport } from './exact-integers.ts';

/** How requests over HTTP show whose they are, besides the entry's `headers`. */
export interface Credentials {
  sign?: Sign;
  oauth?: AuthProvider;
  /** In place of the operator's own token. */
  userToken?: string;
}

function signedFetch(sign?: Sign): typeof exactFetch {
  return (url, init = {}) => {
    const headers = new Headers(init.headers);
    const { method = 'GET', body } = init as { method?: string; body?: string };
    sign?.({ method, url: new URL(url), headers, body });
    return exactFetch(url, { ...init, headers });
  };
}

export function transportTo(
  settings: McpServerSettings & { folder: string },
  { sign, oauth, userToken }: Credentials,
  onStderr: (text: string) => void,
): Transport {
  const destination = destinationOf(settings);
  if ('url' in destination) {
    const headers = new Headers(destination.headers);
    if (userToken) headers.set('authorization', `Bearer ${userToken}`);
    return new StreamableHTTPClientTransport(destination.url, {
      requestInit: { headers },
      redirectPolicy: 'same-origin',
      authProvider: oauth,
      fetch: signedFetch(sign),
    });
  }
  const stdio = new ExactStdioTransport({ ...destination, cwd: settings.folder, stderr: 'pipe' });
  stdio.stderr?.on('data', (bytes) => onStderr(String(bytes)));
  return stdio;
}
