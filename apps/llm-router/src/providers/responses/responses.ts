import type { RemoteModel } from '@belay/config';
import type OpenAI from 'openai';
import { embed } from '../embeddings.ts';
import {
  effortOf,
  functionOf,
  openAiClient,
  samplingOf,
  shutdownOf,
  tierFor,
} from '../openai-client.ts';
import { openAiFormat } from '../output-format.ts';
import { isStream, readWhole } from '../event-stream.ts';
import { wireName } from '../tool-names.ts';
import { responseTo } from '../transport.ts';
import {
  type Access,
  type AssistantTurn,
  dataUrlOf,
  detailFor,
  isPdf,
  PDF_NAME,
  nativeOf,
  needsParts,
  orEmpty,
  partsOf,
  type Request,
  type Turn,
  wellFormedArguments,
  type Wire,
  withExtraBody,
} from '../wire.ts';
import { replyFromStream, replyFromWhole } from './responses-reply.ts';

type Item = OpenAI.Responses.ResponseInputItem;

function neutralItems({ text, calls }: AssistantTurn): Item[] {
  const called = calls.map((call): Item => ({
    type: 'function_call',
    call_id: call.ref,
    name: wireName(call.tool),
    arguments: JSON.stringify(wellFormedArguments(call.arguments)),
  }));
  if (!text && calls.length > 0) return called;
  return [{ type: 'message', role: 'assistant', content: orEmpty(text) }, ...called];
}

function contentOf(turn: Turn & { role: 'user' | 'tool' }, model: RemoteModel) {
  if (!needsParts(turn)) return turn.text;
  return partsOf(turn).map((part) => {
    if ('text' in part) return { ...part.mark, type: 'input_text', text: part.text } as const;
    const url = dataUrlOf(part.file);
    return isPdf(part.file)
      ? ({ type: 'input_file', filename: PDF_NAME, file_data: url } as const)
      : ({ type: 'input_image', image_url: url, detail: detailFor(model, part.mark) } as const);
  });
}

function toolChoiceOf({ client }: Request): OpenAI.Responses.ResponseCreateParams['tool_choice'] {
  const choice = client?.toolChoice;
  return typeof choice === 'object' ? { type: 'function', name: wireName(choice.tool) } : choice;
}

/** A turn with reasoning goes back as it came, so its results carry the provider's own call ids. */
function toInput(turns: Turn[], model: RemoteModel): Item[] {
  const ownIds = new Map<string | undefined, string>();
  // A model reads only the reasoning since its user last spoke.
  const spoke = turns.findLastIndex(({ role }) => role === 'user');
  return turns.flatMap((turn, place): Item[] => {
    if (turn.role === 'user')
      return [{ role: turn.isSystem ? 'system' : 'user', content: contentOf(turn, model) }];
    if (turn.role === 'tool') {
      return [
        {
          type: 'function_call_output',
          call_id: ownIds.get(turn.ref) ?? turn.ref,
          output: contentOf(turn, model),
        },
      ];
    }
    const items = nativeOf<Item[]>(turn);
    items
      ?.filter((item) => item.type === 'function_call')
      .forEach(({ call_id: id }, i) => ownIds.set(turn.calls[i]?.ref, id));
    const thoughts = ((place > spoke && turn.thoughts) || []) as unknown as Item[];
    return items ?? [...thoughts, ...neutralItems(turn)];
  });
}

export function responses(model: RemoteModel, access: Access): Wire {
  const client = openAiClient(model, access);

  function bodyOf(request: Request): OpenAI.Responses.ResponseCreateParams {
    const { system, turns, forbidsCalls, format, maxOutputTokens, without } = request;
    const tools = [
      // Strict is this API's default, and it would make every optional argument required.
      ...request.tools
        .map(functionOf)
        .map((one) => ({ type: 'function', ...one, strict: !!one.strict })),
      ...(request.client?.verbatim?.hostedTools ?? []),
    ] as OpenAI.Responses.Tool[];
    const effort = effortOf(request, model);
    const body: OpenAI.Responses.ResponseCreateParams = {
      model: model.model,
      instructions: system || undefined,
      input: toInput(turns, model),
      ...(tools.length > 0 && {
        tools,
        tool_choice: forbidsCalls ? 'none' : toolChoiceOf(request),
      }),
      max_output_tokens: maxOutputTokens,
      ...samplingOf(request, model),
      reasoning: effort ? { effort } : undefined,
      text: format && {
        format: (format.verbatim as OpenAI.Responses.ResponseFormatTextConfig) ?? {
          type: 'json_schema',
          name: 'output',
          schema: format.schema,
          strict: format.isStrict,
        },
      },
      // The provider keeps nothing, so reasoning comes to us encrypted and goes back with each turn.
      store: false,
      include: without.has('encryptedReasoning') ? undefined : ['reasoning.encrypted_content'],
      service_tier: tierFor(model),
      stream: model.stream,
    };
    return withExtraBody(body, request, model);
  }

  return {
    embed: (request, listener) => embed(client, model.model, request, listener),
    retirement: (signal) => shutdownOf(client, model.model, signal),
    formatOf: openAiFormat,

    bodyOf,

    async send(request, listener) {
      const response = await responseTo(
        client.responses.create(bodyOf(request), { signal: listener.signal }),
      );
      return isStream(response)
        ? replyFromStream(response, listener)
        : replyFromWhole(await readWhole(response, listener));
    },
  };
}
