import { asText, Later, MEDIA_TYPES, parseJson } from '@belay/messages';
import type { Scrubber } from '../outbound/disclosure.ts';
import type { Answer, Silence } from '../outbound/exchange.ts';
import { type Done, undone } from '../residents/resident.ts';
import { isJsonType } from './operation.ts';

const MAX_QUOTED = 2000;
/** These turn a request away before looking at it. 409 is also how an API says that the first try is still running. */
const TURNED_AWAY = [307, 308, 401, 403, 407, 409, 429];

interface Reading {
  scrubber: Scrubber;
  isInDoubt: boolean;
  readOnly: boolean;
}

const lost = (message: string): Done => ({ error: { message, outcomeUnknown: true } });

function textIn(bytes: Buffer, contentType: string): string | undefined {
  const [, charset = 'utf-8'] = /charset="?([\w-]+)/i.exec(contentType) ?? [];
  try {
    return new TextDecoder(charset, { fatal: true }).decode(bytes);
  } catch {
    return /^text\/|json/i.test(contentType) ? bytes.toString() : undefined;
  }
}

function valueIn(bytes: Buffer, headers: Headers): unknown {
  if (bytes.length === 0) return null;
  const contentType = headers.get('content-type') ?? '';
  const $file = MEDIA_TYPES.find((type) => contentType.toLowerCase().startsWith(type));
  if ($file) return { $file, data: bytes.toString('base64') };
  const text = textIn(bytes, contentType);
  if (text === undefined) return { contentType, bytes: bytes.length, isLeftOut: true };
  try {
    return isJsonType(contentType) ? parseJson(text, 'quote') : text;
  } catch {
    return text;
  }
}

function laterIn(header: string): Done {
  const later = Later.safeParse({ timeoutSeconds: Number(header) });
  return later.success
    ? { later: later.data }
    : lost('It is to finish later, but Belay-Later must be a number of seconds, up to a year.');
}

/** What an answer, or the lack of one, says of a call. */
export function doneOf(answer: Answer | Silence, reading: Reading): Done {
  const { scrubber, isInDoubt, readOnly } = reading;
  if ('why' in answer)
    return answer.mayHaveArrived
      ? lost(`The request may have arrived, and got no answer (${answer.why}).`)
      : undone(reading, `The API could not be reached (${answer.why}), so nothing was done.`);

  const { status, headers, bytes } = answer;
  const later = status < 300 ? headers.get('belay-later') : null;
  if (later !== null) return laterIn(later);
  const value = bytes ? scrubber.value(valueIn(bytes, headers)) : null;
  if (status < 300) {
    if (bytes) return { result: value };
    return readOnly
      ? { error: { message: 'The answer is over maxAnswerBytes. Ask for less.' } }
      : { result: 'The call ran, but its answer is over maxAnswerBytes and cannot be kept.' };
  }

  const isRedirect = status < 400;
  const said = isRedirect ? 'Belay follows no redirect.' : asText(value ?? '').slice(0, MAX_QUOTED);
  const message = `HTTP ${status}: ${said.toWellFormed() || 'It gave no reason.'}`;
  if (status >= 500 || status === 408) return lost(message);
  if (TURNED_AWAY.includes(status)) return undone(reading, message);
  // A server may act and then send its client elsewhere.
  return {
    error: { message },
    ...((isInDoubt || (isRedirect && !readOnly)) && { mayHaveActed: true }),
  };
}

/** How long to wait before the request is sent again, if it surely did not run and may yet. */
export function pauseAfter(
  answer: Answer | Silence,
  tries: number,
  now: number,
): number | undefined {
  const backoffMs = 100 * 2 ** tries;
  if ('why' in answer) return answer.mayHaveArrived ? undefined : backoffMs;
  if (answer.status !== 429) return undefined;
  const after = answer.headers.get('retry-after') ?? '';
  const askedMs = /^\d+$/.test(after) ? Number(after) * 1000 : Date.parse(after) - now;
  return Math.max(backoffMs, askedMs || 0);
}
