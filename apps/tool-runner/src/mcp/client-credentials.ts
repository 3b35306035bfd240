import { fetchOutside, type McpServerSettings, withSecrets } from '@belay/config';
import { messageOf } from '@belay/messages';
import {
  auth,
  type AuthProvider,
  ClientCredentialsProvider,
  extractWWWAuthenticateParams,
} from '@modelcontextprotocol/client';

const TIMEOUT_MS = 10_000;

/** Without the server's headers and signature, which are not for its authorization server. */
const fetchFn: typeof fetch = (url, init) =>
  fetchOutside(url, { ...init, signal: AbortSignal.timeout(TIMEOUT_MS) });

/** It gets a token whenever the server refuses the last. `onToken` hears of each, so that it can be hidden. */
export function clientCredentials(
  { issuer, clientId, clientSecretEnv, scope }: NonNullable<McpServerSettings['oauth']>,
  onToken: (token: string) => void,
): AuthProvider {
  const { clientSecret = '' } = withSecrets({ clientSecret: { env: clientSecretEnv } });
  const provider = new ClientCredentialsProvider({
    clientId,
    clientSecret,
    scope,
    expectedIssuer: issuer,
  });
  let renewal: Promise<unknown> | undefined;
  return {
    token: async () => provider.tokens()?.access_token,
    async onUnauthorized({ response, serverUrl }) {
      const challenge = extractWWWAuthenticateParams(response);
      renewal ??= auth(provider, {
        serverUrl,
        resourceMetadataUrl: challenge.resourceMetadataUrl,
        scope: scope ?? challenge.scope,
        fetchFn,
      }).finally(() => (renewal = undefined));
      try {
        await renewal;
      } catch (error) {
        // With the server's own status, since the call was refused and did not run.
        throw Object.assign(new Error(`OAuth gave no token. ${messageOf(error)}`), { status: 401 });
      }
      onToken(provider.tokens()?.access_token ?? '');
    },
  };
}
