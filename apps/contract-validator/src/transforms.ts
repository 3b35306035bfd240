import {
  asText,
  isJsonObject,
  type ProcessorThat,
  type Progress,
  validationFailed,
} from '@belay/messages';
import { select } from '@belay/rules';
import { readJson } from './read-json.ts';
import { codeBlocksOf, insideWholeFence, withoutThinking } from './wrappers.ts';

export type Transform = ProcessorThat<'rewrites' | 'unwraps' | 'extracts'>;

function mapStrings(value: unknown, change: (text: string) => string): unknown {
  if (typeof value === 'string') return change(value);
  if (Array.isArray(value)) return value.map((item) => mapStrings(item, change));
  if (!isJsonObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [key, mapStrings(item, change)]),
  );
}

/** By code point, so that none is split. */
function truncated(text: string, max: number): string {
  let end = 0;
  for (let count = 0; count < max && end < text.length; count++)
    end += (text.codePointAt(end) ?? 0) > 0xffff ? 2 : 1;
  return text.slice(0, end);
}

function only<Item>(found: Item[], what: string): Item {
  if (found.length === 1) return found[0] as Item;
  throw validationFailed([
    { path: '', message: `It holds ${found.length || 'no'} ${what}. Give exactly one.` },
  ]);
}

export function parsed(progress: Progress, options?: { isAnywhere: boolean }): Progress {
  const { value, stripped } = readJson(String(progress.value), options);
  return { ...progress, value, isParsed: true, stripped: [...progress.stripped, ...stripped] };
}

function unwrapped(
  progress: Progress,
  wrapper: 'think' | 'fence',
  unwrap: (text: string) => string | undefined,
): Progress {
  const { value, stripped } = progress;
  const inner = typeof value === 'string' ? unwrap(value) : undefined;
  if (inner === undefined || inner === value) return progress;
  return { ...progress, value: inner.trim(), stripped: [...stripped, wrapper] };
}

/** Throws when the value does not hold what is to be extracted. */
export function transformed(transform: Transform, progress: Progress): Progress {
  const { value } = progress;
  switch (transform.type) {
    case 'truncate':
      return {
        ...progress,
        value: mapStrings(value, (text) => truncated(text, transform.maxCharacters)),
      };
    case 'whitespace': {
      const tidy = (text: string): string =>
        (transform.collapse ? text.replace(/\s+/g, ' ') : text).trim();
      return { ...progress, value: mapStrings(value, tidy) };
    }
    case 'strip_think':
      return unwrapped(progress, 'think', withoutThinking);
    case 'strip_fence':
      return unwrapped(progress, 'fence', insideWholeFence);
    case 'extract_json':
      return typeof value === 'string' ? parsed(progress, { isAnywhere: true }) : progress;
    case 'extract_path':
      return {
        ...progress,
        value: only(select(value, transform.path), `values at ${transform.path}`).value,
      };
    case 'extract_code': {
      const wanted = transform.language?.toLowerCase();
      const blocks = codeBlocksOf(asText(value)).filter(
        ({ language }) => (wanted ?? language) === language,
      );
      return {
        ...progress,
        value: only(blocks, `${wanted ? `${wanted} ` : ''}code blocks`).code,
        isParsed: false,
      };
    }
  }
}
