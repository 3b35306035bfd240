import { type McpServerSettings, withSecrets } from '@belay/config';
import { StreamableHTTPClientTransport, type Transport } from '@modelcontextprotocol/client';
import { exactFetch, ExactStdioTransport } from './exact-integers.ts';

export function transportTo(
  settings: McpServerSettings & { folder: string },
  onStderr: (text: string) => void,
): Transport {
  const { command = '', args, env, folder: cwd, url, bearerTokenEnv } = settings;
  if (url) {
    const headers = withSecrets(settings.headers);
    if (bearerTokenEnv)
      headers.authorization = `Bearer ${withSecrets({ token: { env: bearerTokenEnv } }).token}`;
    return new StreamableHTTPClientTransport(new URL(url), {
      requestInit: { headers },
      redirectPolicy: 'same-origin',
      fetch: exactFetch,
    });
  }
  const stdio = new ExactStdioTransport({
    command,
    args,
    cwd,
    env: withSecrets(env),
    stderr: 'pipe',
  });
  stdio.stderr?.on('data', (bytes) => onStderr(String(bytes)));
  return stdio;
}
