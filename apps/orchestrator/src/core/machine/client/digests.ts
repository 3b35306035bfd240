import { canonicalJson, jsonOrUndefined, type TranscriptEntry } from '@belay/messages';
import { digest } from '@belay/store';

/** Clients drop reasoning, trim text and write arguments anew, and still mean the same answer. */
export function digestOfAnswer(
  text: string,
  calls: { ref: string; tool: string; arguments: unknown }[],
): string {
  const made = calls.map((call) => [call.ref, call.tool, call.arguments]);
  return short(canonicalJson([text.trim(), made]));
}

/** `files` are those that are not stored yet. */
export function digestOfMessage(entry: TranscriptEntry, files: unknown[] = []): string {
  if (entry.role !== 'assistant') return short(JSON.stringify([entry, files]));
  const calls = entry.calls.map((call) => ({
    ...call,
    arguments: jsonOrUndefined(call.arguments) ?? call.arguments,
  }));
  return digestOfAnswer(entry.text, calls);
}

const short = (text: string): string => digest(text).slice(0, 32);

/** Nine letters and digits, which every provider takes. A history may hold the calls of many runs. */
export const refOf = (callId: string): string =>
  BigInt(`0x${digest(callId).slice(0, 16)}`)
    .toString(36)
    .slice(-9)
    .padStart(9, '0');
