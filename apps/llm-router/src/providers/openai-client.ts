import type { RemoteModel } from '@belay/config';
import type { OfferedTool } from '@belay/messages';
import OpenAI from 'openai';
import { entraTokens } from './clouds.ts';
import type { Retirement } from './provider.ts';
import { wireName } from './tool-names.ts';
import { wireSchema } from './tool-schemas.ts';
import { TRANSPORT, withoutHeadersIn } from './transport.ts';
import type { Access, Request } from './wire.ts';

export function openAiClient({ provider, auth }: RemoteModel, access: Access): OpenAI {
  const { baseUrl, apiKey, headers, library } = access;
  const { origin, hostname, pathname, searchParams } = new URL(baseUrl ?? '');
  const tokens = auth === 'entra' ? entraTokens(library('azure'), hostname) : undefined;
  const bearer = provider === 'azure' ? tokens : apiKey;
  // Each is given, or the SDK would take it from the environment and send it to any server.
  return new OpenAI({
    baseURL: origin + pathname,
    // Azure's older addresses end in `?api-version=`.
    defaultQuery: Object.fromEntries(searchParams),
    apiKey: bearer ?? 'none',
    adminAPIKey: null,
    organization: null,
    project: null,
    defaultHeaders: {
      ...(provider !== 'openai' && withoutHeadersIn('OPENAI_CUSTOM_HEADERS')),
      ...(!bearer && { authorization: null }),
      ...(provider === 'azure' && { 'api-key': apiKey }),
      ...headers,
    },
    ...TRANSPORT,
  });
}

/** OpenAI would take the project's own tier, which may cost more than the list price that is held. */
export const tierFor = ({ provider, price }: RemoteModel): 'default' | undefined =>
  provider === 'openai' && !price ? 'default' : undefined;

/** The day on which the provider switches the model off, if it has named one. */
export async function shutdownOf(
  client: OpenAI,
  model: string,
  signal: AbortSignal,
): Promise<Retirement | undefined> {
  const { shutdown_date: date } = await client.models.retrieve(model, { signal });
  return date ? { date } : undefined;
}

/** What both of OpenAI's APIs name alike. */
export function samplingOf(
  { client, tools, forbidsCalls }: Request,
  model: RemoteModel,
): Pick<OpenAI.ChatCompletionCreateParams, 'temperature' | 'top_p'> & {
  parallel_tool_calls?: boolean;
} {
  const isSerial = client?.isSerial && tools.length > 0 && !forbidsCalls;
  return {
    temperature: client?.temperature ?? model.temperature,
    top_p: client?.topP,
    parallel_tool_calls: isSerial ? false : undefined,
  };
}

export const effortOf = (
  { client }: Request,
  model: RemoteModel,
): OpenAI.ReasoningEffort | undefined =>
  (client?.effort as OpenAI.ReasoningEffort) ?? model.reasoningEffort;

export function functionOf({
  name,
  description,
  inputSchema,
  extra,
}: OfferedTool): OpenAI.FunctionDefinition & { parameters: OpenAI.FunctionParameters } {
  const parameters = { properties: {}, ...wireSchema(inputSchema) };
  return { ...extra, name: wireName(name), description, parameters };
}
