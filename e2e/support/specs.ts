import { readFileSync } from 'node:fs';
import { Ajv } from 'ajv';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { ROOT } from './processes.ts';

const LENIENT = { strict: false, validateFormats: false };

export const readSpec = (name) => JSON.parse(readFileSync(`${ROOT}spec/${name}`, 'utf8'));

const ajv = new Ajv(LENIENT);
for (const name of ['asyncapi.json', 'belay.schema.json', 'agent.schema.json'])
  ajv.addSchema(readSpec(name), name);
const openApi = readSpec('openapi.json');
const ajv2020 = new Ajv2020(LENIENT).addSchema(openApi, 'openapi.json');

/** What the schema at `path` in a committed file has against a value. */
export function faultsBy([file, ...path], value) {
  const pointer = path.map((key) => `/${encodeURIComponent(`${key}`.replaceAll('/', '~1'))}`);
  const validate = (file === 'openapi.json' ? ajv2020 : ajv).getSchema(
    `${file}#${pointer.join('')}`,
  );
  if (!validate) return [`${file} has no ${path.join(' ')}`];
  return validate(value)
    ? []
    : validate.errors.map(({ instancePath, message }) => `${instancePath} ${message}`);
}

export function answerFaults(route, { status, type, body, text }) {
  const [method, path] = route.replace(/:(\w+)/g, '{$1}').split(' ');
  if (status === 204)
    return openApi.paths[path][method.toLowerCase()].responses[204] ? [] : ['no 204'];
  const response =
    status < 400
      ? ['paths', path, method.toLowerCase(), 'responses', status]
      : ['components', 'responses', path.startsWith('/v1/') ? 'Problem' : 'VendorError'];
  const schema = ['openapi.json', ...response, 'content', type.split(';')[0], 'schema'];
  return faultsBy(schema, body ?? text);
}

export const messageFaults = (topic, part, value) =>
  faultsBy(['asyncapi.json', 'channels', topic, 'messages', topic, part], value);
