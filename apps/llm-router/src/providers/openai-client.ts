import type { RemoteModel } from '@belay/config';
import { jsonOrUndefined, messageOf, type OfferedTool } from '@belay/messages';
import OpenAI from 'openai';
import { wireName } from './tool-names.ts';
import { wireSchema } from './tool-schemas.ts';
import { type Answer, send, TRANSPORT } from './transport.ts';
import type { Access } from './wire.ts';

interface Endpoint {
  url: string;
  headers: Record<string, string>;
}

/**
 * The SDK works out each address and its headers once, and words the errors. Its own way of sending builds them anew
 * for each call, and its weak references keep every request until a full collection.
 */
export class OpenAiClient extends OpenAI {
  private readonly endpoints = new Map<string, Endpoint>();

  async ask(path: string, body: object, signal: AbortSignal): Promise<Answer> {
    const { url, headers } = this.endpoints.get(path) ?? (await this.endpointAt(path));
    return send(url, { method: 'POST', headers, body: JSON.stringify(body), signal }).then(
      (answer) => (answer.ok ? answer : this.refuse(answer)),
      (cause: Error) => Promise.reject(new OpenAI.APIConnectionError({ cause })),
    );
  }

  private async endpointAt(path: string): Promise<Endpoint> {
    const { url, req } = await this.buildRequest({ method: 'post', path, body: {} });
    const endpoint = { url, headers: Object.fromEntries(req.headers) };
    this.endpoints.set(path, endpoint);
    return endpoint;
  }

  private async refuse(answer: Answer): Promise<never> {
    const text = await answer.text().catch(messageOf);
    const json = jsonOrUndefined(text);
    const error = this.makeStatusError(
      answer.status,
      json as object,
      json ? undefined : text,
      new Headers(),
    );
    // As they came, since `Headers` throws at a value that is not Latin-1.
    throw Object.assign(error, { headers: answer.headers });
  }
}

export function openAiClient(
  { provider }: RemoteModel,
  { baseUrl, apiKey, headers }: Access,
): OpenAiClient {
  const { origin, pathname, searchParams } = new URL(baseUrl);
  const isAzure = provider === 'azure';
  // Each is given, or the SDK would take it from the environment and send it to any server.
  return new OpenAiClient({
    baseURL: origin + pathname,
    // Azure's older addresses end in `?api-version=`.
    defaultQuery: Object.fromEntries(searchParams),
    apiKey: apiKey ?? 'none',
    organization: null,
    project: null,
    defaultHeaders: {
      ...((isAzure || !apiKey) && { authorization: null }),
      ...(isAzure && { 'api-key': apiKey }),
      ...headers,
    },
    ...TRANSPORT,
  });
}

export function functionOf({
  name,
  description,
  inputSchema,
}: OfferedTool): OpenAI.FunctionDefinition {
  const parameters = { properties: {}, ...wireSchema(inputSchema) };
  return { name: wireName(name), description, parameters };
}
