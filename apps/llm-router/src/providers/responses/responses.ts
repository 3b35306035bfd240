import type { RemoteModel } from '@belay/config';
import type { Attachment } from '@belay/messages';
import type OpenAI from 'openai';
import { embed } from '../embeddings.ts';
import { functionOf, openAiClient, shutdownOf, tierFor } from '../openai-client.ts';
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
  orEmpty,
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

function contentOf({ text, files }: { text: string; files?: Attachment[] }, model: RemoteModel) {
  if (!files?.length) return text;
  const parts = files.map((file) =>
    isPdf(file)
      ? ({ type: 'input_file', filename: PDF_NAME, file_data: dataUrlOf(file) } as const)
      : ({ type: 'input_image', image_url: dataUrlOf(file), detail: detailFor(model) } as const),
  );
  return [{ type: 'input_text', text: orEmpty(text) } as const, ...parts];
}

/** A turn with reasoning goes back as it came, so its results carry the provider's own call ids. */
function toInput(turns: Turn[], model: RemoteModel): Item[] {
  const ownIds = new Map<string | undefined, string>();
  return turns.flatMap((turn): Item[] => {
    if (turn.role === 'user') return [{ role: 'user', content: contentOf(turn, model) }];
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
    return items ?? neutralItems(turn);
  });
}

export function responses(model: RemoteModel, access: Access): Wire {
  const client = openAiClient(model, access);

  function bodyOf({
    system,
    turns,
    tools,
    forbidsCalls,
    format,
    maxOutputTokens,
    without,
  }: Request): OpenAI.Responses.ResponseCreateParams {
    const body: OpenAI.Responses.ResponseCreateParams = {
      model: model.model,
      instructions: system || undefined,
      input: toInput(turns, model),
      // Strict is this API's default, and it would make every optional argument required.
      tools:
        tools.length > 0
          ? tools.map((tool) => ({ type: 'function', ...functionOf(tool), strict: false }))
          : undefined,
      tool_choice: forbidsCalls ? 'none' : undefined,
      max_output_tokens: maxOutputTokens,
      temperature: model.temperature,
      reasoning: model.reasoningEffort && { effort: model.reasoningEffort },
      text: format && {
        format: {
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
    return withExtraBody(body, model);
  }

  return {
    embed: (texts, listener) => embed(client, model.model, texts, listener),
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
