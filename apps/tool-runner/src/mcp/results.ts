import { MEDIA_TYPES } from '@belay/messages';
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

export function doneOf({ content, structuredContent, isError }: CallResult): Done {
  const parts = content.map(partOf);
  const isText = parts.every((part) => typeof part === 'string');
  if (isError) {
    const message = parts.filter((part) => typeof part === 'string').join('\n');
    // A server says this of any throw, also of one that came after its effect.
    return { error: { message: message || 'The tool failed.' }, mayHaveActed: true };
  }
  if (!isText) return { result: structuredContent ? [structuredContent, ...parts] : parts };
  return { result: structuredContent ?? parts.join('\n') };
}
