import { apiOf, hasStructuredOutput, type RemoteModel, VENDORS } from '@belay/config';
import type { ModelApi } from '@belay/messages';
import { digest } from '@belay/store';
import { LRUCache } from 'lru-cache';
import { withFewerOldFiles } from '../chain/attachments.ts';
import { clientOf, fittedToApi, upToStop } from './client-prompt.ts';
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
  [
    'replay',
    /signature|thinking.{0,12}block|encrypted.content|reasoning_(content|details)|required following item/i,
  ],
  ['usage', /stream_options/],
  ['caching', /cache_control/],
];

/** One model behind any wire format. It fits a neutral prompt to what that model takes. */
export class RemoteProvider implements Provider {
  private readonly issuer: string;
  private readonly api: ModelApi;
  /** By output schema, since a model may take one and not another. */
  private readonly refusedExtras = new LRUCache<string, Extra[]>({ max: 1000, ttl: 3_600_000 });
  private connection: { access: Access; wire: Wire } | undefined;

  constructor(
    private readonly model: RemoteModel,
    private readonly credentials: Credentials,
    private readonly makeWire: WireMaker,
  ) {
    const { provider, api, baseUrl } = model;
    this.api = apiOf(model);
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
        ? wire.embed(request, listener)
        : wire.send(request, {
            ...listener,
            onThought:
              (request.client?.api ?? this.api) === this.api ? listener.onThought : undefined,
            // What follows a stop must not have been shown.
            onText: heard(this.ownStopsOf(request) ? onWork : onText),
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

  private ownStopsOf({ client }: Request): string[] | undefined {
    return this.api === 'responses' ? client?.stop : undefined;
  }

  private requestOf(prompt: Prompt, wire: Wire, without: Set<Extra>): Request {
    const { model, api } = this;
    const { cachesOnRequestFor: prefix } = VENDORS[model.provider];
    const takesCacheMarks = api === 'messages' || Boolean(prefix && model.model.startsWith(prefix));
    const entries = fittedToApi(prompt.entries, { api, takesCacheMarks });
    const client = clientOf(entries);
    const {
      text = '',
      tools: own = [],
      outputSchema,
      parts,
    } = entries.find((entry) => entry.role === 'system') ?? {};
    const tools = [
      ...own,
      ...entries.flatMap((entry) => (entry.role === 'tool' && entry.offers) || []),
    ];
    const verbatim = client?.verbatim?.format;
    const format =
      outputSchema && !without.has('format')
        ? verbatim
          ? { schema: outputSchema, isStrict: false, tellsAll: true, verbatim }
          : (hasStructuredOutput(model) && wire.formatOf(outputSchema, tools.length > 0)) ||
            undefined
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
      if (without.has('replay')) return [{ ...entry, native: undefined, thoughts: undefined }];
      return [entry.native?.issuer === this.issuer ? entry : { ...entry, native: undefined }];
    });
    const added = !format?.tellsAll && contract;
    return {
      system: [text, added].filter(Boolean).join('\n\n'),
      systemParts: parts && added ? [...parts, { text: added }] : parts,
      turns,
      tools,
      forbidsCalls:
        Boolean(prompt.withoutTools ?? client?.toolChoice === 'none') && tools.length > 0,
      format,
      maxOutputTokens: prompt.maxOutputTokens,
      without,
      client,
      embed: client?.embeds ? turns.map((turn) => turn.text) : prompt.embed,
    };
  }

  private completionOf(
    { text, calls, finish, native, usage, tier }: Reply,
    request: Request,
  ): Completion {
    const { tools } = request;
    const stops = this.ownStopsOf(request);
    const { issuer, api } = this;
    // Reasoning that was cut off has no signature, and would be refused.
    const isReplayable = native !== undefined && (finish === 'complete' || finish === 'paused');
    return {
      answer: {
        text: stops ? upToStop(text, stops) : text,
        calls: calls.map((call) => {
          const tool = toolNamed(call.tool, tools);
          return { tool: tool?.name ?? call.tool, arguments: withOwnKeys(call.arguments, tool) };
        }),
        finish,
        native: isReplayable ? { issuer, api, json: JSON.stringify(native) } : undefined,
      },
      usage,
      tier,
    };
  }
}

function blamedExtra(complaint: string, { format, turns, without }: Request): Extra | undefined {
  const wasSent = (extra: Extra): boolean => {
    if (extra === 'replay')
      return turns.some((turn) => turn.role === 'assistant' && (turn.native ?? turn.thoughts));
    return extra === 'format' ? format !== undefined : !without.has(extra);
  };
  return COMPLAINTS.find(([extra, pattern]) => pattern.test(complaint) && wasSent(extra))?.[0];
}
