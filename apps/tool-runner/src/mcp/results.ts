import { asText, canonicalJson, isJsonObject, MEDIA_TYPES, parseJson } from '@belay/messages';
import type { Done } from '../residents/resident.ts';
import type { CallResult } from './session.ts';

type Part = CallResult['content'][number];

/** Other bytes than an image's or a PDF's would fill the prompt and tell the model nothing. */
function partOf({ annotations, _meta, resource, ...part }: Part): unknown {
  if (part.type === 'text') return part.text;
  const { data, blob, ...rest }: Record<string, unknown> = { ...part, ...(resource as object) };
  if ((data ?? blob) === undefined) return rest;
  const $file = MEDIA_TYPES.find((type) => type === rest.mimeType);
  return $file ? { $file, name: rest.uri, data: data ?? blob } : { ...rest, isLeftOut: true };
}

function canonicalOf(text: string): string | undefined {
  try {
    return canonicalJson(parseJson(text, 'quote'));
  } catch {
    return undefined;
  }
}

/** Servers repeat the structure as text for older clients. Python's wrap a bare value or a list in `result`. */
function withoutRepeats(parts: unknown[], structured: unknown): unknown[] {
  const isWrapped = isJsonObject(structured) && Object.keys(structured).join() === 'result';
  const inner = isWrapped ? structured.result : structured;
  const said = new Set([structured, inner, ...[inner].flat()].map(canonicalJson));
  const isNew = (text: string): boolean =>
    text.trim() !== '' && !said.has(JSON.stringify(text)) && !said.has(canonicalOf(text) ?? '');
  return parts.filter((part) => typeof part !== 'string' || isNew(part));
}

const isText = (part: unknown): boolean => typeof part === 'string';

function resultOf(parts: unknown[], structured: unknown): unknown {
  if (structured === undefined) return parts.every(isText) ? parts.join('\n') : parts;
  if (parts.length === 0) return structured;
  // Code and workflows read the structure's fields, so those stay where they are.
  return parts.every(isText) && isJsonObject(structured) && !('_text' in structured)
    ? { ...structured, _text: parts.join('\n') }
    : [structured, ...parts];
}

export function doneOf(
  { content, structuredContent, isError }: CallResult,
  isVerbatim = false,
): Done {
  if (isVerbatim && !isError) return { result: { content, structuredContent } };
  const structured = structuredContent ?? undefined;
  const all = content.map(partOf);
  const parts = structured === undefined ? all : withoutRepeats(all, structured);
  if (!isError) return { result: resultOf(parts, structured) };
  const readable = parts.filter((part) => !(isJsonObject(part) && '$file' in part)).map(asText);
  // A structure stays whole JSON, so that the paths of `pii.fields` lead into it.
  const message = asText(resultOf(readable, structured));
  // A server says this of any throw, also of one that came after its effect.
  return { error: { message: message || 'The tool failed.' }, mayHaveActed: true };
}
