import { type Route, ROUTES, STATUS_OF_ERROR } from '@belay/messages';
import { z } from 'zod';

const Problem = z.object({
  status: z.int(),
  code: z.enum(Object.keys(STATUS_OF_ERROR)),
  detail: z.string(),
  errors: z.array(z.object({ path: z.string(), message: z.string() })).optional(),
});

function schemaOf(schema: z.ZodType, io: 'input' | 'output'): object {
  const { $schema, ...rest } = z.toJSONSchema(schema, { io, unrepresentable: 'any' });
  return rest;
}

function operationOf(
  path: string,
  { service, roles, query, body, answer, creates }: Route,
): object {
  const inPath = [...path.matchAll(/:(\w+)/g)].map(([, name]) => ({
    name,
    in: 'path',
    required: true,
    schema: { type: 'string' },
  }));
  const inQuery = Object.entries<z.ZodType>(query?.shape ?? {}).map(([name, schema]) => ({
    name,
    in: 'query',
    schema: schemaOf(schema, 'output'),
  }));
  const content = { 'application/json': { schema: schemaOf(answer, 'output') } };
  return {
    tags: [service],
    'x-roles': roles,
    parameters: [...inPath, ...inQuery],
    requestBody: body && {
      required: !body.safeParse(undefined).success,
      content: { 'application/json': { schema: schemaOf(body, 'input') } },
    },
    responses: {
      200: { description: 'Success.', content },
      201: creates && { description: 'Made by this request.', content },
      default: { $ref: '#/components/responses/Problem' },
    },
  };
}

export function openApiDocument(): object {
  const paths: Record<string, Record<string, object>> = {};
  for (const [name, route] of Object.entries(ROUTES)) {
    const [method = '', path = ''] = name.split(' ');
    (paths[path.replace(/:(\w+)/g, '{$1}')] ??= {})[method.toLowerCase()] = operationOf(
      path,
      route,
    );
  }
  const problem = { 'application/problem+json': { schema: schemaOf(Problem, 'input') } };
  return {
    openapi: '3.1.0',
    info: { title: 'Belay', version: '1' },
    security: [{ key: [] }],
    paths,
    components: {
      securitySchemes: { key: { type: 'http', scheme: 'bearer' } },
      responses: { Problem: { description: 'An RFC 9457 problem.', content: problem } },
    },
  };
}
