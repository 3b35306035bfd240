import { asText, closedObject, JsonObject, parseWith, type TranscriptEntry } from '@belay/messages';
import { z } from 'zod';

const Call = closedObject({ tool: z.string(), arguments: JsonObject.default({}) });

const FullReply = closedObject({
  text: z.string().optional(),
  /** Said as JSON. */
  json: z.unknown().optional(),
  calls: z.array(Call).default([]),
  /** A provider's HTTP status. 408, 429 and 5xx move on to the next model, and others fail the run. */
  error: z.int().min(400).max(599).optional(),
  /** By the runtime's clock, which runs by itself and can be moved. */
  delaySeconds: z.number().nonnegative().default(0),
  usage: closedObject({ inputTokens: z.int(), outputTokens: z.int() }).optional(),
});

/** A string is the model's text. */
export type Reply = string | z.input<typeof FullReply>;

export interface ModelRequest {
  /** As the agent names it. */
  model: string;
  system: string;
  messages: { role: 'user' | 'assistant' | 'tool'; text: string }[];
  tools: string[];
}

type Replier = (request: ModelRequest) => Reply | Promise<Reply>;

/** The replies in their order, or a function that gives each. */
export type Script = (Reply | Replier)[] | Replier;

export interface Said {
  text: string;
  calls: { tool: string; arguments: string }[];
  error?: number;
  delaySeconds: number;
  usage?: { inputTokens: number; outputTokens: number };
}

/** Plays every model that an agent names. */
export class ScriptedModel {
  /** All that it was asked, in order. */
  readonly requests: ModelRequest[] = [];
  private next: Replier = () => '';
  /** A reply that a crash kept from its run. */
  private unheard = new Map<string, Said>();

  constructor(script: Script) {
    this.script(script);
  }

  /** Replaces what is left of the script. */
  script(script: Script): void {
    const replies = typeof script === 'function' ? [] : [...script];
    this.unheard = new Map();
    this.next =
      typeof script === 'function'
        ? script
        : (request) => {
            const reply = replies.shift();
            if (reply === undefined)
              throw new Error(
                `The script has no reply left for request ${this.requests.length}. Add one.`,
              );
            return typeof reply === 'function' ? reply(request) : reply;
          };
  }

  /** @internal */
  async answer(model: string, entries: TranscriptEntry[], crash: AbortSignal): Promise<Said> {
    const [first] = entries;
    const request: ModelRequest = {
      model,
      system: first?.text ?? '',
      messages: entries.flatMap(({ role, text }) => (role === 'system' ? [] : { role, text })),
      tools: first?.role === 'system' ? Array.from(first.tools, ({ name }) => name) : [],
    };
    // A copy, since Jest tells its own arrays from the runtime's.
    this.requests.push(JSON.parse(JSON.stringify(request)) as ModelRequest);
    const key = JSON.stringify([request.system, request.messages]);
    const said = this.unheard.get(key) ?? saidOf(await this.next(request));
    this.unheard.delete(key);
    const keep = (): unknown => said.error ?? this.unheard.set(key, said);
    if (crash.aborted) keep();
    else crash.addEventListener('abort', keep);
    return said;
  }
}

function saidOf(reply: Reply): Said {
  const { text, json, calls, ...rest } = parseWith(
    FullReply,
    typeof reply === 'string' ? { text: reply } : reply,
  );
  return {
    ...rest,
    text: text ?? (json === undefined ? '' : JSON.stringify(json)),
    calls: calls.map((call) => ({ tool: call.tool, arguments: asText(call.arguments) })),
  };
}
