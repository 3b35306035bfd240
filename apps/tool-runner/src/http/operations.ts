import { ConfigError, type HttpApi } from '@belay/config';
import { messageOf, suggest } from '@belay/messages';
import { matchesGlob } from '@belay/rules';
import { operationOf, operationsIn, type Terms } from './openapi.ts';
import { type Operation, PLACEHOLDER } from './operation.ts';
import { readDocument } from './read-document.ts';
import { listIn } from './schemas.ts';

const MAX_OPERATIONS = 2000;
const LISTS = ['tools', 'readOnly', 'idempotent', 'repeatable', 'allowSlashes'] as const;

/** The one operation of an entry with no document. Its path may have placeholders. */
function declaredIn(api: HttpApi, url: URL): Operation {
  const { method = 'POST', operationId: id = 'call', description } = api;
  const { inputSchema = { type: 'object', additionalProperties: false } } = api;
  const path = url.pathname.replace(/%7B([\w-]+)%7D/g, '{$1}');
  const names = [...path.matchAll(PLACEHOLDER)].map(([, name = '']) => name);
  const parameters = names.map(
    (name) => ({ key: name, name, in: 'path', style: 'simple', explode: false }) as const,
  );
  const rest = ['GET', 'DELETE'].includes(method)
    ? { hasOpenQuery: true }
    : { body: { mediaType: 'application/json', isRequired: true } };
  const missing = names.find((name) => !listIn(inputSchema.required).includes(name));
  const problem = missing && `The url has {${missing}}. List it under required.`;
  return {
    id,
    description,
    inputSchema,
    route: { method, path, parameters, ...rest },
    rivals: [],
    problem,
  };
}

/** Those that the entry's `tools` allow. A fault of the entry or its document stops the start. */
export async function operationsOf(field: string, api: HttpApi, url: URL): Promise<Operation[]> {
  const refuse = (key: string, message: string): never => {
    throw new ConfigError(`${field}.${key}: ${message}`);
  };
  function chosenOf<One extends { id: string }>(all: One[]): One[] {
    const ids = all.map(({ id }) => id);
    for (const key of LISTS)
      for (const [i, pattern] of api[key].entries())
        if (!ids.some((id) => matchesGlob(pattern, id)))
          refuse(`${key}[${i}]`, `No operation matches "${pattern}". ${suggest(pattern, ids)}`);
    const chosen = all.filter(({ id }) => api.tools.some((pattern) => matchesGlob(pattern, id)));
    if (chosen.length > MAX_OPERATIONS)
      refuse('tools', `It allows over ${MAX_OPERATIONS} operations. List those that agents need.`);
    return chosen;
  }
  if (!api.openapi) return chosenOf([declaredIn(api, url)]);

  const all = await readDocument(api.openapi, api.folder).then(operationsIn, (error: unknown) =>
    refuse('openapi', messageOf(error)),
  );
  const terms: Terms = {
    headerArguments: api.headerArguments.map((name) => name.toLowerCase()),
    fixedHeaders: Object.keys(api.headers ?? {}).map((name) => name.toLowerCase()),
    fixedQuery: [...url.searchParams.keys()],
  };
  return chosenOf(all).map((one) => operationOf(one, all, terms));
}
