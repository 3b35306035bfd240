import { type RemoteModel, VENDORS } from '@belay/config';
import { digest } from '@belay/store';
import { LRUCache } from 'lru-cache';
import { withFewerOldFiles } from '../chain/attachments.ts';
import { cloudOf } from './clouds.ts';
import type { Credentials } from './credentials.ts';
import { classify } from './failures.ts';
import {
  type Completion,
  type Listener,
  type Prompt,
  type Provider,
  ProviderFailure,
  type Retirement,
} from './provider.ts';
import { toolNamed } from './tool-names.ts';
import { withOwnKeys } from './tool-schemas.ts';
import type { Access, Extra, Reply, Request, Turn, Wire, WireMaker } from './wire.ts';

/** How a server names each extra when it refuses one. */
const COMPLAINTS: [Extra, RegExp][] = [
  [
    'format',
    /response_format|json_schema|text\.format|output_config\.format|output format|structured.output/i,
  ],
  ['encryptedReasoning', /encrypted content is not supported|reasoning\.encrypted_content/i],
  ['replay', /signature|thinking.{0,12}block|encrypted.content|reasoning_(content|details)/i],
  ['usage', /stream_options/],
  ['caching', /cache_control/],
];

/** One model behind any wire format. It fits a neutral prompt to what that model takes. */
export class RemoteProvider implements Provider {
  private readonly issuer: string;
  /** By output schema, since a model may take one and not another. */
  private readonly refusedExtras = new LRUCache<string, Extra[]>({ max: 1000, ttl: 3_600_000 });
  private connection: { access: Access; wire: Wire } | undefined;

  constructor(
    private readonly model: RemoteModel,
    private readonly credentials: Credentials,
    private readonly makeWire: WireMaker,
  ) {
    const { provider, api, baseUrl } = model;
    this.issuer = digest(JSON.stringify([provider, api, baseUrl, model.model])).slice(0, 12);
  }

  /** It asks again only after a refusal that cost nothing and that it can mend. */
  async complete(prompt: Prompt, listener: Listener): Promise<Completion> {
    const [first] = prompt.entries;
    const schema = first?.role === 'system' ? first.outputSchema : undefined;
    const memory = schema ? digest(JSON.stringify(schema)) : '';
    const without = new Set(this.refusedExtras.get(memory));
    const known = without.size;

    for (let access = this.credentials.current(); ;) {
      const wire = this.wireFor(access);
      const request = this.requestOf(prompt, wire, without);
      const reply = await this.send(wire, access, request, listener);
      if (!(reply instanceof ProviderFailure)) {
        // A refused signature belongs to one run, and says nothing of the model.
        without.delete('replay');
        if (without.size > known) this.refusedExtras.set(memory, [...without]);
        return this.completionOf(reply, request);
      }

      const { status, hasNoCredentials, isTooLarge } = reply.signs;
      // Vertex's client remembers such a failure for good.
      if (hasNoCredentials) this.connection = undefined;
      const rotated = status === 401 && this.credentials.current({ isUrgent: true });
      const extra = (status === 400 || status === 422) && blamedExtra(reply.message, request);
      const lighter = isTooLarge && withFewerOldFiles(prompt);
      if (rotated && rotated !== access) access = rotated;
      else if (lighter) prompt = lighter;
      else if (extra) without.add(extra);
      else throw reply;
    }
  }

  bodyOf(prompt: Prompt): Record<string, unknown> {
    const wire = this.wireFor(this.credentials.current());
    return { ...wire.bodyOf(this.requestOf(prompt, wire, new Set())) };
  }

  retirement(signal: AbortSignal): Promise<Retirement | undefined> {
    return this.wireFor(this.credentials.current()).retirement(signal);
  }

  private wireFor(access: Access): Wire {
    if (this.connection?.access !== access)
      this.connection = { access, wire: this.makeWire(this.model, access) };
    return this.connection.wire;
  }

  private async send(
    wire: Wire,
    access: Access,
    request: Request,
    listener: Listener,
  ): Promise<Reply | ProviderFailure> {
    let hasOutput = false;
    const heard = (tell: (text: string) => void) => (text: string) => {
      if (!text) return;
      hasOutput = true;
      tell(text);
    };
    const { onText, onWork } = listener;
    const onThinking = (): void => {
      hasOutput = true;
      listener.onThinking();
    };
    const reply =
      request.embed && wire.embed
        ? wire.embed(request.embed, listener)
        : wire.send(request, {
            ...listener,
            onText: heard(onText),
            onWork: heard(onWork),
            onThinking,
          });
    return reply.catch((error) =>
      classify(error, {
        secrets: this.credentials.secretsOf(access),
        hasOutput,
        overflowPhrases: this.model.overflowPhrases,
        cloud: cloudOf(this.model),
      }),
    );
  }

  private requestOf(
    { entries, maxOutputTokens, withoutTools = false, embed }: Prompt,
    wire: Wire,
    without: Set<Extra>,
  ): Request {
    const {
      text = '',
      tools: own = [],
      outputSchema,
    } = entries.find((entry) => entry.role === 'system') ?? {};
    const tools = [
      ...own,
      ...entries.flatMap((entry) => (entry.role === 'tool' && entry.offers) || []),
    ];
    const isNative = this.model.structuredOutput ?? VENDORS[this.model.provider].structuredOutput;
    const format =
      outputSchema && isNative && !without.has('format')
        ? wire.formatOf(outputSchema, tools.length > 0)
        : undefined;
    const contract =
      outputSchema &&
      `Give your final answer as JSON alone, meeting this JSON Schema: ${JSON.stringify(outputSchema)}`;

    // A server may take the format and ignore it, as llama.cpp does outside Chat Completions. The
    // system prompt cannot change by then, since a signature binds it.
    const firstRepair = format?.tellsAll && entries.find((one) => 'isRepair' in one);

    const turns = entries.flatMap((entry): Turn[] => {
      if (entry.role === 'user' && entry === firstRepair)
        return [{ ...entry, text: `${entry.text}\n${contract}` }];
      if (entry.role !== 'assistant') return entry.role === 'system' ? [] : [entry];
      const isOwn = entry.native?.issuer === this.issuer && !without.has('replay');
      return [isOwn ? entry : { ...entry, native: undefined }];
    });
    const system = [text, !format?.tellsAll && contract].filter(Boolean).join('\n\n');
    const forbidsCalls = withoutTools && tools.length > 0;
    return { system, turns, tools, forbidsCalls, format, maxOutputTokens, without, embed };
  }

  private completionOf(
    { text, calls, finish, native, usage, tier }: Reply,
    { tools }: Request,
  ): Completion {
    // Reasoning that was cut off has no signature, and would be refused.
    const isReplayable = native !== undefined && (finish === 'complete' || finish === 'paused');
    return {
      answer: {
        text,
        calls: calls.map((call) => {
          const tool = toolNamed(call.tool, tools);
          return { tool: tool?.name ?? call.tool, arguments: withOwnKeys(call.arguments, tool) };
        }),
        finish,
        native: isReplayable ? { issuer: this.issuer, json: JSON.stringify(native) } : undefined,
      },
      usage,
      tier,
    };
  }
}

function blamedExtra(complaint: string, { format, turns, without }: Request): Extra | undefined {
  const wasSent = (extra: Extra): boolean => {
    if (extra === 'replay') return turns.some((turn) => turn.role === 'assistant' && turn.native);
    return extra === 'format' ? format !== undefined : !without.has(extra);
  };
  return COMPLAINTS.find(([extra, pattern]) => pattern.test(complaint) && wasSent(extra))?.[0];
}
