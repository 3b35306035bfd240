import { destinationOf, type McpServerSettings } from '@belay/config';
import { StreamableHTTPClientTransport, type Transport } from '@modelcontextprotocol/client';
import { exactFetch, ExactStdioTransport } from './exact-integers.ts';

export function transportTo(
  settings: McpServerSettings & { folder: string },
  onStderr: (text: string) => void,
): Transport {
  const destination = destinationOf(settings);
  if ('url' in destination) {
    return new StreamableHTTPClientTransport(destination.url, {
      requestInit: { headers: destination.headers },
      redirectPolicy: 'same-origin',
      fetch: exactFetch,
    });
  }
  const stdio = new ExactStdioTransport({ ...destination, cwd: settings.folder, stderr: 'pipe' });
  stdio.stderr?.on('data', (bytes) => onStderr(String(bytes)));
  return stdio;
}
