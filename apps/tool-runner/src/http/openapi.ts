import { CALL_HEADERS, isJsonObject, messageOf } from '@belay/messages';
import {
  type Body,
  FORM,
  isJsonType,
  MULTIPART,
  type Operation,
  type Parameter,
  PLACEHOLDER,
  type Schema,
} from './operation.ts';
import { withoutFiles } from './multipart.ts';
import { fieldsOf, listIn, objectIn, SchemaWriter } from './schemas.ts';

const METHODS = ['get', 'head', 'post', 'put', 'patch', 'delete'];
const MAX_DESCRIPTION = 4000;
/** OpenAPI says to ignore parameters of the first three names. Belay sets the others. */
const SET_ELSEWHERE = [
  'accept',
  'content-type',
  'authorization',
  'traceparent',
  ...Object.values(CALL_HEADERS),
];

/** What the operator has said of a request's parts. Headers are in lower case. */
export interface Terms {
  headerArguments: string[];
  fixedHeaders: string[];
  fixedQuery: string[];
}

/** An operation as its document has it. */
export interface Described {
  id: string;
  method: string;
  path: string;
  source: Schema;
  /** The parameters of its path, for all methods. */
  shared: unknown[];
}

export function operationsIn(document: Schema): Described[] {
  return Object.entries(objectIn(document.paths)).flatMap(([path, item]) =>
    METHODS.flatMap((method) => {
      const { [method]: source, parameters } = objectIn(item);
      if (!path.startsWith('/') || !isJsonObject(source)) return [];
      const id = String(source.operationId ?? [method, ...(path.match(/\w+/g) ?? [])].join('_'));
      // Some documents tell the operations of one path apart by a fragment, which is never sent.
      return {
        id,
        method: method.toUpperCase(),
        path: path.replace(/#.*/, ''),
        source,
        shared: listIn(parameters),
      };
    }),
  );
}

function styleOf(
  { style, explode, content }: Schema,
  usual: string,
): Pick<Parameter, 'style' | 'explode'> {
  const chosen = Object.keys(objectIn(content)).some(isJsonType) ? 'json' : String(style ?? usual);
  return { style: chosen, explode: Boolean(explode ?? chosen === 'form') };
}

function isArgument({ name, in: place, required }: Schema, terms: Terms): boolean {
  if (place === 'path') return true;
  if (place === 'query') return !terms.fixedQuery.includes(String(name));
  const header = place === 'cookie' ? 'cookie' : String(name).toLowerCase();
  if ([...SET_ELSEWHERE, ...terms.fixedHeaders].includes(header)) return false;
  if (place === 'header' && terms.headerArguments.includes(header)) return true;
  if (!required) return false;
  throw new Error(
    `It needs the ${String(place)} ${String(name)}. Set it in headers${place === 'header' ? ', or list it in headerArguments' : ''}.`,
  );
}

/** Gathers a tool's arguments from its parameters and its body. */
class Arguments {
  private readonly writer = new SchemaWriter();
  private readonly properties = new Map<string, unknown>();
  private readonly required: unknown[] = [];

  addParameter(source: Schema): Parameter {
    const [name, place] = [String(source.name), source.in as Parameter['in']];
    const schema = source.schema ?? objectIn(Object.values(objectIn(source.content))[0]).schema;
    const key = this.add(name, place, this.writer.write(schema), source, place === 'path');
    return { key, name, in: place, ...styleOf(source, place === 'query' ? 'form' : 'simple') };
  }

  addBody(source: Schema): Body | undefined {
    const content = objectIn(source.content);
    const types = Object.keys(content);
    const named = (essence: string) => types.find((type) => type.split(';')[0] === essence);
    const type =
      types.find(isJsonType) ??
      named(FORM) ??
      named(MULTIPART) ??
      named('text/plain') ??
      named('*/*');
    if (types.length === 0) return undefined;
    if (!type)
      throw new Error(`Its body is ${types.join(' or ')}. Belay sends JSON, forms and text.`);
    const media = objectIn(content[type]);
    const styles = Object.entries(objectIn(media.encoding));
    const body = {
      mediaType: type === '*/*' ? 'application/json' : type,
      isRequired: source.required === true,
      encoding: Object.fromEntries(
        styles.map(([name, one]) => [name, styleOf(objectIn(one), 'form')]),
      ),
    };
    const written = this.writer.write(media.schema);
    const schema = type.startsWith(MULTIPART) ? withoutFiles(written) : written;
    const { properties = {}, required = [] } = fieldsOf(schema) ?? {};
    const names = Object.keys(properties);
    const isEmpty = names.length === 0 && objectIn(schema).additionalProperties !== false;
    const isUndeclared = required.some((name) => !names.includes(String(name)));
    if (
      !fieldsOf(schema) ||
      isEmpty ||
      isUndeclared ||
      names.some((name) => this.properties.has(name))
    )
      return { ...body, key: this.add('body', 'request', schema, source) };
    for (const name of names) this.properties.set(name, properties[name]);
    this.required.push(...required);
    return body;
  }

  /** It is closed, so a model cannot set a field that the document does not name. */
  schema(): Schema {
    const { defs } = this.writer;
    return {
      type: 'object',
      properties: Object.fromEntries(this.properties),
      ...(this.required.length > 0 && { required: this.required }),
      additionalProperties: false,
      ...(Object.keys(defs).length > 0 && { $defs: defs }),
    };
  }

  private add(
    name: string,
    place: string,
    schema: unknown,
    { description, required }: Schema,
    isRequired = required === true,
  ): string {
    let key = name;
    while (this.properties.has(key)) key = `${place}_${key}`;
    this.properties.set(
      key,
      description && isJsonObject(schema) ? { ...schema, description } : schema,
    );
    if (isRequired) this.required.push(key);
    return key;
  }
}

const isFixed = (segment: string): boolean => !segment.includes('{');

function rivalsOf({ method, path }: Described, all: Described[]): string[] {
  const mine = path.split('/');
  return all.flatMap((other) => {
    const theirs = other.method === method ? other.path.split('/') : [];
    const pairs =
      theirs.length === mine.length ? theirs.map((one, i) => [mine[i] ?? '', one] as const) : [];
    const canMeet = pairs.every(([a, b]) => a === b || !isFixed(a) || !isFixed(b));
    // Routers prefer the path that is spelt out further where they first differ.
    const spelt = pairs.map((pair) => pair.map((one) => one.replace(PLACEHOLDER, '').length));
    const [own = 0, rival = 0] = spelt.find(([a, b]) => a !== b) ?? [];
    return canMeet && rival > own ? other.path : [];
  });
}

export function operationOf(described: Described, all: Described[], terms: Terms): Operation {
  const { id, method, path, source, shared } = described;
  const words = [...new Set([source.summary, source.description])].filter(Boolean).join('\n\n');
  const description = words.slice(0, MAX_DESCRIPTION).toWellFormed() || undefined;
  const operation = { id, description, rivals: rivalsOf(described, all) };
  try {
    if (all.some((other) => other !== described && other.id === id))
      throw new Error('Another operation has its operationId. Rename one.');
    if (path.includes('?')) throw new Error('Its path has a query. Make that a parameter.');
    // A path may have a placeholder that no parameter declares, and the other way round.
    const inPath = [...path.matchAll(PLACEHOLDER)].map(([, name]) => name);
    const presumed = inPath.map((name) => ({ name, in: 'path', schema: { type: 'string' } }));
    const declared = [...presumed, ...shared, ...listIn(source.parameters)].map(objectIn);
    const latest = new Map(declared.map((one) => [`${String(one.in)} ${String(one.name)}`, one]));
    const args = new Arguments();
    const parameters = [...latest.values()]
      .filter(
        (one) => isArgument(one, terms) && (one.in !== 'path' || inPath.includes(String(one.name))),
      )
      .map((one) => args.addParameter(one));
    const body = ['GET', 'HEAD'].includes(method)
      ? undefined
      : args.addBody(objectIn(source.requestBody));
    return { ...operation, inputSchema: args.schema(), route: { method, path, parameters, body } };
  } catch (error) {
    const route = { method, path, parameters: [] };
    return { ...operation, inputSchema: { type: 'object' }, route, problem: messageOf(error) };
  }
}
