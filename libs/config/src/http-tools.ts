import { CALL_HEADERS, closedObject, JsonObject } from '@belay/messages';
import { z } from 'zod';
import { checkTexts, patterns, refuserOf, serverFields } from './tool-servers.ts';

/** Belay sets these, or they say where a request goes and how it is read. */
const OWN_HEADERS = new RegExp(
  `^(${Object.values(CALL_HEADERS).join('|')}|traceparent|webhook-.*|host|content-length|transfer-encoding|connection|upgrade|expect|keep-alive)$`,
  'i',
);
const OF_A_URL = ['method', 'operationId', 'description', 'inputSchema'] as const;

export const HttpToolSettings = closedObject({
  openapi: z
    .string()
    .regex(/^(?!https?:)./i, 'Give the path of a file. Download the document first.')
    .optional()
    .describe('An OpenAPI 3.0 or 3.1 file, in JSON or YAML.'),
  baseUrl: z.string().min(1).optional().describe("What the document's paths are appended to."),
  url: z.string().min(1).optional().describe('In place of a document: the address of one tool.'),
  method: z
    .enum(['GET', 'POST', 'PUT', 'PATCH', 'DELETE'])
    .optional()
    .describe('With `url`: its method, by default `POST`.'),
  operationId: z
    .string()
    .regex(/^[\w-]{1,64}$/, 'Use up to 64 letters, digits, _ and -.')
    .optional()
    .describe("With `url`: the tool's name, by default `call`."),
  description: z.string().optional().describe('With `url`: what the model is told of it.'),
  inputSchema: JsonObject.optional().describe('With `url`: the JSON Schema of its arguments.'),
  ...serverFields,
  headerArguments: z
    .array(z.string().regex(/^[\w-]+$/, 'Name a header with letters, digits, _ and -.'))
    .default([])
    .describe("The document's header parameters that a model may set."),
  allowSlashes: patterns
    .default([])
    .describe(
      'Patterns for the operations whose path parameters may hold a slash, which is sent as `%2F`.',
    ),
  // Node's fetch waits no longer for an answer to begin.
  timeoutSeconds: z
    .number()
    .positive()
    .max(300, 'Give up to 300. A slower tool can finish later.')
    .default(30)
    .describe('For a request and its answer, up to 300.'),
  maxAnswerBytes: z
    .int()
    .positive()
    .max(16_000_000)
    .default(4_000_000)
    .describe('The largest answer after decompression, up to 16,000,000.'),
}).superRefine((api, context) => {
  const refuse = refuserOf(context, api);
  if (!api.openapi === !api.url) return refuse('Give either openapi or url.', 'openapi');
  if (api.openapi && !api.baseUrl)
    return refuse("Required, since the document's servers are not used. Add it.", 'baseUrl');
  for (const key of (api.url ? (['baseUrl'] as const) : OF_A_URL).filter((one) => api[one]))
    refuse(`It goes with ${api.url ? 'openapi' : 'url'}. Remove it.`, key);
  if (/^\w+:\/\/[^/]*(?<!\$)\{/.test(api.url ?? api.baseUrl ?? ''))
    refuse('No argument can choose the host. Write it out.', api.url ? 'url' : 'baseUrl');

  const fixed = Object.keys(api.headers ?? {}).map((name) => name.toLowerCase());
  if (api.userToken && (api.bearerTokenEnv || fixed.includes('authorization')))
    refuse("The user's token is the Authorization header. Remove the other.", 'userToken');
  for (const name of Object.keys(api.headers ?? {}).filter((one) => OWN_HEADERS.test(one)))
    refuse('Belay sets this header itself. Remove it.', 'headers', name);
  for (const [i, name] of api.headerArguments.entries())
    if (OWN_HEADERS.test(name) || [...fixed, 'authorization'].includes(name.toLowerCase()))
      refuse(
        'Belay or this file sets this header, so no model may. Remove it.',
        'headerArguments',
        i,
      );
  checkTexts(
    { ...api, url: api.url ?? api.baseUrl },
    'https://shop.example.com',
    (message, ...path) => refuse(message, ...(path[0] === 'url' && !api.url ? ['baseUrl'] : path)),
  );
});

/** `url` is also that of a document's API, and `folder` is that of belay.yaml. */
export type HttpApi = z.infer<typeof HttpToolSettings> & { url: string; folder: string };
