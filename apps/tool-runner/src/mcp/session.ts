import type { McpServerSettings } from '@belay/config';
import {
  Client,
  ProtocolErrorCode,
  type StreamableHTTPClientTransport,
  type Tool,
  type Transport,
} from '@modelcontextprotocol/client';
import pTimeout from 'p-timeout';
import { z } from 'zod';
import { isLasting } from './failures.ts';
import type { ListedTool } from './offers.ts';
import { type Credentials, transportTo } from './transports.ts';

export { clientCredentials } from './client-credentials.ts';

const IDENTITY = { name: 'belay', version: '1' };
const MAX_TOOLS = 2000;
const MAX_PAGES = 200;
const MAX_LISTED_CHARACTERS = 32_000_000;
/** More than is shown, so that the cut does not leave half a secret there. */
const STDERR_KEPT = 10_000;
/** How long a server has to say which versions it speaks. */
const PROBE_MS = 3000;

/** The SDK's own schemas would refuse a whole listing for one odd tool. */
const Listing = z.object({
  tools: z.array(z.looseObject({ name: z.string() })),
  nextCursor: z.string().nullish(),
});

const CallResult = z.object({
  content: z.array(z.looseObject({ type: z.string() })).default([]),
  structuredContent: z.unknown().optional(),
  isError: z.boolean().nullish(),
});
export type CallResult = z.infer<typeof CallResult>;

/** One connection to a server: a child process, or an HTTP session. */
export class Session {
  isOver = false;
  /** The end of what its process wrote there, which says why it died. */
  stderr = '';
  private client = new Client(IDENTITY);
  private transport: Transport | undefined;
  private isClosed = false;
  private readonly timeout: number;
  private openRequests = 0;

  constructor(
    private readonly settings: McpServerSettings & { folder: string },
    private readonly credentials: Credentials = {},
  ) {
    this.timeout = settings.timeoutSeconds * 1000;
  }

  async open(onToolsChanged?: () => void): Promise<void> {
    await this.negotiate();
    const { client, timeout } = this;
    client.onclose = () => (this.isOver = true);
    if (!onToolsChanged) return;
    client.setNotificationHandler('notifications/tools/list_changed', onToolsChanged);
    // Since 2026-07-28 changes are announced only on request. The next listing finds them anyway.
    if (client.getProtocolEra() === 'modern' && client.getServerCapabilities()?.tools?.listChanged)
      client.listen({ toolsListChanged: true }, { timeout }).catch(() => undefined);
  }

  async list(): Promise<ListedTool[]> {
    const tools: ListedTool[] = [];
    let cursor: string | undefined;
    let characters = 0;
    for (let page = 0; page < MAX_PAGES && tools.length <= MAX_TOOLS; page++) {
      const listing = await this.counted(() =>
        this.client.request({ method: 'tools/list', params: { cursor } }, Listing, {
          timeout: this.timeout,
        }),
      );
      if ((characters += JSON.stringify(listing.tools).length) > MAX_LISTED_CHARACTERS)
        throw new Error(`Its list of tools has over ${MAX_LISTED_CHARACTERS} characters.`);
      tools.push(...listing.tools.slice(0, MAX_TOOLS + 1));
      cursor = listing.nextCursor ?? undefined;
      if (!cursor && tools.length <= MAX_TOOLS) return tools;
    }
    throw new Error(`It lists over ${MAX_TOOLS} tools or ${MAX_PAGES} pages.`);
  }

  call(
    params: Parameters<Client['callTool']>[0],
    inputSchema: object,
    signal: AbortSignal,
  ): Promise<CallResult> {
    const { client, timeout } = this;
    return this.counted(async () => {
      if (client.getProtocolEra() !== 'modern')
        return client.request({ method: 'tools/call', params }, CallResult, { timeout, signal });
      // The schema says which arguments must also go out as headers.
      const toolDefinition = { name: params.name, inputSchema } as Tool;
      return CallResult.parse(await client.callTool(params, { timeout, signal, toolDefinition }));
    });
  }

  /** It takes no more requests. Closing it now would lose the results of those that are out. */
  retire(): void {
    this.isOver = true;
    if (this.openRequests === 0) void this.close();
  }

  /** For a session over HTTP that served one call, so that its server need not keep it. */
  async end(): Promise<void> {
    const ended = (this.transport as StreamableHTTPClientTransport | undefined)?.terminateSession();
    if (ended) await pTimeout(ended, { milliseconds: PROBE_MS }).catch(() => undefined);
    await this.close();
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await this.hangUp();
  }

  /** Some older servers crash, hang or answer 500 when asked for their versions, so they get a fresh start. */
  private async negotiate(): Promise<void> {
    try {
      return await this.connect('auto', Math.min(this.timeout, PROBE_MS));
    } catch (error) {
      if (isLasting(error)) throw error;
    }
    try {
      await this.connect('legacy', this.timeout);
    } catch (error) {
      // It has only the new protocol, and was slow to start.
      if ((error as { code?: unknown }).code !== ProtocolErrorCode.UnsupportedProtocolVersion)
        throw error;
      await this.connect('auto', this.timeout);
    }
  }

  private async connect(mode: 'auto' | 'legacy', timeout: number): Promise<void> {
    await this.hangUp();
    if (this.isClosed) throw new Error('The connection was closed.');
    this.stderr = '';
    this.client = new Client(IDENTITY, { versionNegotiation: { mode } });
    this.transport = transportTo(
      this.settings,
      this.credentials,
      (text) => (this.stderr = (this.stderr + text).slice(-STDERR_KEPT)),
    );
    await this.client.connect(this.transport, { timeout });
  }

  /** The client does not hold the transport until the version is settled. */
  private async hangUp(): Promise<void> {
    await this.client.close().catch(() => undefined);
    await this.transport?.close().catch(() => undefined);
  }

  private async counted<Result>(request: () => Promise<Result>): Promise<Result> {
    this.openRequests++;
    try {
      return await request();
    } finally {
      this.openRequests--;
      if (this.isOver) this.retire();
    }
  }
}
