import { readFileSync, statSync } from 'node:fs';
import { dirname, isAbsolute, relative, resolve, sep } from 'node:path';
import { isJsonObject, messageOf } from '@belay/messages';

const MAX_MEGABYTES = 64;

/** No tool needs these. Components are reached from the paths, and a `$ref` in an example is data. */
const UNREAD = [
  /^#\/(?!paths(\/|$))/,
  /^#\/paths\/[^/]+\/\w+\/(responses|callbacks)$/,
  /(?<!\/properties)\/(examples?|x-[^/]+)$/,
];

/** The library would take YAML's `<<` for a plain key, and so drop what it merges in. Its own parser is the faster. */
const mergingYaml = {
  order: 1,
  canParse: ({ data }: { data: unknown }): boolean => /[\s{,]<< *: /.test(String(data)),
  parse: async ({ data }: { data: unknown }): Promise<object> =>
    (await import('yaml')).parse(String(data), { merge: true }),
};

function textOf(file: string): string {
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats?.isFile()) throw new Error(`There is no file ${file}. Check its path.`);
  if (stats.size > MAX_MEGABYTES * 2 ** 20)
    throw new Error(`${file} is over ${MAX_MEGABYTES} MB. Leave out what no agent uses.`);
  const bytes = readFileSync(file);
  // Windows PowerShell saves a download as UTF-16.
  const encoding = { fffe: 'utf-16le', feff: 'utf-16be' }[bytes.toString('hex', 0, 2)];
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw new Error(`${file} is neither UTF-8 nor UTF-16. Save it as UTF-8.`);
  }
}

function isInside(folder: string, file: string): boolean {
  const path = relative(folder, file);
  return !isAbsolute(path) && path.split(sep)[0] !== '..';
}

/** With each `$ref` replaced by what it names, so it may have cycles. It reads files, and never the network. */
export async function readDocument(file: string, folder: string): Promise<Record<string, unknown>> {
  // Loaded late, since most installations have no use for it.
  const { $RefParser } = await import('@apidevtools/json-schema-ref-parser');
  const root = resolve(folder, file);
  // The library would wrap it in words of its own.
  let refusal: unknown;
  function read({ url }: { url: string }): string {
    try {
      if (/^[a-z]{2,}:\/\//i.test(url))
        throw new Error(`A $ref leads to ${url}. Download that file, and name it by its path.`);
      const path = resolve(decodeURIComponent(url));
      const isNear = [folder, dirname(root)].some((one) => isInside(one, path));
      if (path !== root && !(isNear && /\.(json|ya?ml)$/i.test(path)))
        throw new Error(
          `A $ref leads to ${path}. It may name JSON or YAML under the folder of the document or of belay.yaml.`,
        );
      return textOf(path);
    } catch (error) {
      throw (refusal ??= error);
    }
  }
  const document: unknown = await new $RefParser()
    .dereference(root, {
      resolve: { file: false, http: false, local: { order: 1, canRead: true, read } },
      parse: { mergingYaml, text: false, binary: false },
      dereference: { excludedPathMatcher: (path: string) => UNREAD.some((one) => one.test(path)) },
    })
    .catch((error: unknown) => {
      throw refusal ?? new Error(`It cannot be read: ${messageOf(error)}`);
    });
  if (isJsonObject(document) && /^3(\.[01](\.|$)|$)/.test(String(document.openapi)))
    return document;
  throw new Error('It is not OpenAPI 3.0 or 3.1. Convert it, or check its field "openapi".');
}
