import {
  type TextType,
  type Route,
  ROUTES,
  STATUS_OF_ERROR,
  VendorError,
  vendorOf,
} from '@belay/messages';
import { z } from 'zod';
import { SharedSchemas } from './shared-schemas.ts';

const Problem = z.object({
  type: z.string(),
  title: z.string(),
  status: z.int(),
  code: z.enum(Object.keys(STATUS_OF_ERROR)),
  detail: z.string(),
  errors: z.array(z.object({ path: z.string(), message: z.string() })).optional(),
});
const Health = z.object({ status: z.literal('ok') });

type Described = Partial<Route> & Pick<Route, 'id' | 'summary' | 'answer'>;

const KEYLESS: Record<string, Described> = {
  'GET /healthz': { id: 'getHealth', summary: 'Say that the process is alive', answer: Health },
  'GET /readyz': { id: 'getReadiness', summary: 'Say whether it can serve', answer: Health },
  'GET /openapi.json': {
    id: 'getOpenApi',
    summary: 'Read this document',
    answer: z.looseObject({}),
  },
  'GET /docs': {
    id: 'getDocs',
    summary: 'Browse this document',
    only: 'text/html',
    answer: z.string(),
  },
};

const HEADERS: Record<NonNullable<Route['headers']>[number] | 'Belay-Tenant', string> = {
  'Belay-Tenant': "For the operator's key: the tenant to act in.",
  'Belay-User': 'Whom the run is for.',
  'Belay-Labels': "The run's labels, as a JSON object or as `team=support,channel=mail`.",
  'Belay-Run': 'The run that this request continues, or the name of a new one.',
  'Belay-Wait': 'The most seconds to wait for an approval, a pause or an outage. Default: 240.',
  traceparent: 'The W3C trace context that the run continues.',
  'Last-Event-ID': 'The seq after which a live stream resumes.',
};

/** Those that mean the same on every route, and that their names do not explain. */
const QUERIES: Record<string, string> = {
  wait: 'The most seconds to hold the answer back. It comes early when there is something to tell.',
  after: 'Where to go on. For a list, the `next` of the page before.',
};

const TEXTS: Record<TextType, string> = {
  'text/event-stream':
    'Server-sent events until the run ends. The data of each is a RunEvent as JSON, with its seq as the id, or a model.delta, which has neither.',
  'text/csv': 'With format=csv, or this type in Accept. A header, then a row for each item.',
  'application/x-ndjson': 'JSON Lines, which `belay audit verify` checks.',
  'text/html': 'A page for a browser.',
};

const FOR_USERS =
  " An end user's token reaches what is that user's, without costs, labels, state or trace ids.";

function parametersOf(path: string, { query }: Described, schemas: SharedSchemas): object[] {
  const inPath = [...path.matchAll(/:(\w+)/g)].map(([, name]) => ({
    name,
    in: 'path',
    required: true,
    schema: { type: 'string' },
  }));
  const inQuery = Object.entries<z.ZodType>(query?.shape ?? {}).map(([name, schema]) => ({
    name,
    in: 'query',
    description: QUERIES[name],
    required: schema.safeParse(undefined).success ? undefined : true,
    schema: schemas.of(schema, 'output'),
  }));
  return [...inPath, ...inQuery];
}

function operationOf(name: string, route: Described, schemas: SharedSchemas): object {
  const { id, summary, service, roles, body, example, answer, only, also, creates } = route;
  const text = only ?? also;
  const isVendors = vendorOf(name.replace(/^\w+ /, ''));
  const isForeign = isVendors || only === 'text/event-stream';
  const description = text && (isForeign ? "That protocol's own events." : TEXTS[text]);
  const content = {
    ...(!only && { 'application/json': { schema: schemas.of(answer, 'output') } }),
    ...(text && { [text]: { schema: { type: 'string', description } } }),
  };
  const headers = [route.headers ?? [], roles ? 'Belay-Tenant' : []].flat();
  return {
    operationId: id,
    summary,
    description: route.takesCallToken
      ? "It takes a call's token."
      : roles && `Roles: ${roles.join(', ')}.${route.servesUsers ? FOR_USERS : ''}`,
    tags: [service ?? 'open'],
    'x-roles': roles,
    security: roles ? undefined : [],
    parameters: [
      ...parametersOf(name, route, schemas),
      ...headers.map((one) => ({ $ref: `#/components/parameters/${one}` })),
    ],
    requestBody: body && {
      required: !body.safeParse(undefined).success,
      content: {
        'application/json': { schema: schemas.of(body, 'input'), example },
      },
    },
    responses: {
      200: { description: 'Success.', content },
      201: creates && { description: 'Made by this request.', content },
      204: route.isEmptyIf && { description: route.isEmptyIf },
      default: { $ref: `#/components/responses/${isVendors ? 'VendorError' : 'Problem'}` },
    },
  };
}

export function openApiDocument(): object {
  const shared = new SharedSchemas('draft-2020-12', { Problem, Health });
  const paths: Record<string, Record<string, object>> = {};
  for (const [name, route] of Object.entries({ ...ROUTES, ...KEYLESS })) {
    const [method = '', path = ''] = name.replace(/:(\w+)/g, '{$1}').split(' ');
    (paths[path] ??= {})[method.toLowerCase()] = operationOf(name, route, shared);
  }
  const problem = { 'application/problem+json': { schema: shared.of(Problem, 'output') } };
  const ofVendor = { 'application/json': { schema: shared.of(VendorError, 'output') } };
  const parameters = Object.entries(HEADERS).map(([name, description]) => [
    name,
    { name, in: 'header', description, schema: { type: 'string' } },
  ]);
  return shared.finish('#/components/schemas', (schemas) => ({
    openapi: '3.1.0',
    info: {
      title: 'Belay',
      version: '1',
      description: 'The REST API, by the service that answers. The gateway serves all of it.',
    },
    servers: [{ url: '/' }],
    security: [{ key: [] }],
    paths,
    components: {
      securitySchemes: {
        key: {
          type: 'http',
          scheme: 'bearer',
          description: 'An API key, such as the one that `belay dev` prints.',
        },
      },
      parameters: Object.fromEntries(parameters),
      responses: {
        Problem: { description: 'An RFC 9457 problem.', content: problem },
        VendorError: { description: "An error in the vendor's shape.", content: ofVendor },
      },
      schemas,
    },
  }));
}
