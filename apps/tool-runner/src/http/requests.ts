import { asText, isJsonObject } from '@belay/messages';
import { matchesGlob } from '@belay/rules';
import type { Outbound } from '../outbound/signer.ts';
import { multipartOf } from './multipart.ts';
import {
  type Body,
  FORM,
  isJsonType,
  MULTIPART,
  type Operation,
  PLACEHOLDER,
} from './operation.ts';
import { type Pair, pairsOf, textOf } from './styles.ts';

type Arguments = Record<string, unknown>;

const MAX_URL = 16_000;
const MAX_HEADER = 8000;
const AS_A_FORM = { style: 'form', explode: true };

/** Some servers drop what follows a semicolon, or decode a second time. */
const isDots = (segment: string): boolean => /^(\.|%(25)*2e){1,2}(;|%3b|$)/i.test(segment);

const joined = (pairs: Pair[]): string =>
  pairs.map(([name, value]) => `${encodeURIComponent(name)}=${value}`).join('&');

function pathOf({ route, rivals }: Operation, args: Arguments, allowsSlashes: boolean): string {
  const path = route.path.replace(PLACEHOLDER, (_all, name: string) => {
    const parameter = route.parameters.find((one) => one.in === 'path' && one.name === name);
    const key = parameter?.key ?? name;
    const text = parameter && textOf(parameter, args[key], encodeURIComponent);
    if (!text) throw new Error(`${key} is a part of the path, so it cannot be empty.`);
    // Many servers decode %2F before they choose a route.
    const segments = text.split(/%2F|%5C/);
    if (segments.length > 1 && !allowsSlashes)
      throw new Error(`${key} is a part of the path, so it cannot hold a slash.`);
    if (segments.some(isDots))
      throw new Error(`${key} is a part of the path, so it cannot be "." or "..".`);
    return text;
  });
  const segments = path.split('/');
  if (segments.some(isDots)) throw new Error('The arguments make "." or ".." a part of the path.');
  const spelt = segments.map((segment) => decodeURIComponent(segment).toLowerCase());
  const isSpelt = (rival: string): boolean =>
    rival
      .split('/')
      .every((one, i) => matchesGlob(one.replace(PLACEHOLDER, '*').toLowerCase(), spelt[i] ?? ''));
  if (rivals.some(isSpelt)) throw new Error('The arguments spell the path of another operation.');
  return path;
}

/** An object's keys become names of their own, and must not pass for another field that a rule has judged. */
function formOf(fields: [name: string, pairs: Pair[]][], reserved: string[]): string {
  const stemOf = (name: string): string => name.replace(/\[.*/s, '').toLowerCase();
  const taken = new Set(reserved.map(stemOf));
  for (const [own, pairs] of fields) {
    const [clash] =
      pairs.find(([name]) => stemOf(name) !== stemOf(own) && taken.has(stemOf(name))) ?? [];
    if (clash)
      throw new Error(
        `${own || 'It'} cannot have the key "${clash}", which is another field's name.`,
      );
  }
  return joined(fields.flatMap(([, pairs]) => pairs));
}

function bodyOf({ mediaType, encoding = {} }: Body, value: unknown, declared: string[]): string {
  if (isJsonType(mediaType)) return JSON.stringify(value);
  if (!mediaType.startsWith(FORM)) return asText(value);
  if (!isJsonObject(value)) throw new Error('The body is a form, so give an object.');
  const fields = Object.entries(value).map(([name, item]): [string, Pair[]] => [
    name,
    pairsOf(
      { name, ...((Object.hasOwn(encoding, name) ? encoding[name] : undefined) ?? AS_A_FORM) },
      item,
    ),
  ]);
  return formOf(fields, [...declared, ...Object.keys(value)]);
}

export function headerOf(name: string, text: string): string {
  if (text.length > MAX_HEADER) throw new Error(`${name} is over ${MAX_HEADER} characters.`);
  if (/[^ -~]/.test(text)) throw new Error(`${name} is a header, so give one line of ASCII.`);
  return text;
}

/** The request that the arguments stand for, under `base`. It throws if one of them would leave its place. */
export async function requestOf(
  operation: Operation,
  args: Arguments,
  base: URL,
  allowsSlashes = false,
): Promise<Outbound> {
  const { method, parameters, body, hasOpenQuery } = operation.route;
  const given = parameters.filter(({ key }) => Object.hasOwn(args, key) && args[key] !== null);
  const rest = Object.entries(args).filter(([name]) => !parameters.some(({ key }) => key === name));

  const query = given
    .filter((one) => one.in === 'query')
    .map((one): [string, Pair[]] => [one.name, pairsOf(one, args[one.key])]);
  for (const [name, value] of hasOpenQuery ? rest : []) {
    const style = isJsonObject(value) ? 'json' : 'form';
    if (value !== null) query.push(['', pairsOf({ name, style, explode: true }, value)]);
  }
  const named = parameters.flatMap((one) => (one.in === 'query' ? one.name : []));
  const url = new URL(base);
  url.pathname = base.pathname.replace(/\/$/, '') + pathOf(operation, args, allowsSlashes);
  url.search = [base.search, formOf(query, [...named, ...base.searchParams.keys()])]
    .filter(Boolean)
    .join('&');
  if (url.href.length > MAX_URL) throw new Error(`The address is over ${MAX_URL} characters.`);

  const headers = new Headers();
  for (const one of given.filter((parameter) => parameter.in === 'header'))
    headers.set(one.name, headerOf(one.key, textOf(one, args[one.key], String)));
  const value = body?.key ? args[body.key] : Object.fromEntries(rest);
  if (!body || value === undefined || (rest.length === 0 && !body.isRequired))
    return { method, url, headers };
  const parts = body.mediaType.startsWith(MULTIPART) ? await multipartOf(value) : undefined;
  headers.set('content-type', parts?.type ?? body.mediaType);
  const declared = Object.keys(operation.inputSchema.properties ?? {});
  return { method, url, headers, body: parts?.text ?? bodyOf(body, value, declared) };
}
