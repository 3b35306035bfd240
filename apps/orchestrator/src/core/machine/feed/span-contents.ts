import type { Happening } from '@belay/durable';
import {
  asText,
  isJsonObject,
  type SpanContent,
  startOfText,
  type TranscriptEntry,
  type TranscriptSegment,
} from '@belay/messages';
import { ATTRIBUTE, seedOfAttempt, spanIdOf } from '@belay/telemetry';
import { redactorOf } from '../../runs/presenting.ts';
import type { CallFinished, RunEvent } from '../events.ts';
import type { ActiveRun, Call, RunState } from '../state.ts';
import { lacksThreadVault } from '../thread/on-thread.ts';
import { trailAfter } from '../tools/evolve-calls.ts';

// What spans hold with `traces.content`. Only the run can mask it, so it sends it for all services.

const MAX_CHARACTERS = 20_000;

const clipped = (text: string): string =>
  text.length <= MAX_CHARACTERS
    ? text
    : `${startOfText(text, MAX_CHARACTERS)}... (${text.length} characters)`;

/** No search finds a name inside a sentence, so each value of the vault gets its placeholder back. */
function withPlaceholders(value: unknown, known: [token: string, real: string][]): unknown {
  if (typeof value === 'string')
    return known.reduce((text, [token, real]) => text.replaceAll(real, token), value);
  if (Array.isArray(value)) return value.map((item) => withPlaceholders(item, known));
  if (!isJsonObject(value))
    return known.find(([, real]) => real === JSON.stringify(value))?.[0] ?? value;
  return Object.fromEntries(
    Object.entries(value).map((pair) => withPlaceholders(pair, known) as [string, unknown]),
  );
}

const leavesOf = (value: unknown): unknown[] =>
  typeof value === 'object' && value !== null ? Object.values(value).flatMap(leavesOf) : [value];

function masked(run: ActiveRun, value: unknown): string {
  const redactor = redactorOf(run)?.limited();
  if (!redactor) return clipped(asText(value ?? null));
  if (lacksThreadVault(run)) return '(not masked after a restart, and so left out)';
  const known = run.vault
    .entries()
    .flatMap(([token, real]) => leavesOf(real).map((leaf): [string, string] => [token, `${leaf}`]))
    .filter(([, real]) => real.length > 2)
    .sort(([, a], [, b]) => b.length - a.length);
  try {
    return clipped(
      asText(redactor.leaves(redactor.fields(withPlaceholders(value ?? null, known)))),
    );
  } catch {
    return '(too costly to mask)';
  }
}

const textPart = (text: string): object => ({ type: 'text', content: clipped(text) });

const said = (role: string, text: string): string =>
  JSON.stringify([{ role, parts: [textPart(text)] }]);

/** Since the last answer, so that a run's spans grow no faster than its conversation. */
function newMessages({ transcript: { unsaved, recent } }: ActiveRun): object[] {
  const segments = [...unsaved.map(({ text }) => JSON.parse(text) as TranscriptSegment), recent];
  const entries: TranscriptEntry[] = segments.flatMap((segment) => segment.entries);
  return entries
    .slice(entries.findLastIndex(({ role }) => role === 'assistant' || role === 'system') + 1)
    .map(({ role, text }) => ({
      role,
      parts: [
        role === 'tool' ? { type: 'tool_call_response', response: clipped(text) } : textPart(text),
      ],
    }));
}

function ofAnswer(
  run: ActiveRun,
  event: Extract<RunEvent, { type: 'model.answered' | 'model.consulted' }>,
): SpanContent {
  const calls = 'calls' in event ? event.calls : [];
  const parts = [
    ...(event.text ? [textPart(event.text)] : []),
    ...calls.map(({ id, tool: name, arguments: text }) => ({
      type: 'tool_call',
      id,
      name,
      arguments: masked(run, text),
    })),
  ];
  const output = [{ role: 'assistant', parts, finish_reason: event.finish }];
  return {
    spanId: spanIdOf(seedOfAttempt(event.id, event.attempts.length - 1)),
    attributes: {
      ...('calls' in event && { [ATTRIBUTE.inputMessages]: JSON.stringify(newMessages(run)) }),
      [ATTRIBUTE.outputMessages]: JSON.stringify(output),
    },
  };
}

function ofCall(run: ActiveRun, call: Call, event: CallFinished): SpanContent['attributes'] {
  const { error, result } = { result: undefined, ...(event.shown ?? event) };
  const args = call.phase === 'tool' ? call.arguments : trailAfter(call, event).proposed;
  return {
    [ATTRIBUTE.toolArguments]: masked(run, args ?? {}),
    [ATTRIBUTE.toolResult]: clipped(event.told ?? asText(error ? { error } : (result ?? null))),
  };
}

export function contentsOf(
  { event, before, after }: Happening<RunState, RunEvent>,
  about?: { call: Call; seed: string },
): SpanContent[] {
  const ofRun = (attributes: SpanContent['attributes']): SpanContent[] => [
    { spanId: after.head.span.spanId, attributes },
  ];
  if (event.type === 'run.started') {
    const { instructions, input, pii } = event.definition;
    return ofRun({
      [ATTRIBUTE.instructions]: JSON.stringify([textPart(instructions)]),
      ...(!input && !pii && { [ATTRIBUTE.inputMessages]: said('user', asText(event.input)) }),
    });
  }
  if (!before || before.ending) return [];
  if (event.type === 'contract.passed' && event.text !== undefined)
    return ofRun({ [ATTRIBUTE.inputMessages]: said('user', event.text) });
  if (event.type === 'run.ended' && event.ending.status === 'completed')
    return ofRun({
      [ATTRIBUTE.outputMessages]: said('assistant', masked(before, event.ending.output)),
    });
  if (event.type === 'model.answered' || event.type === 'model.consulted')
    return [ofAnswer(before, event)];
  if (event.type !== 'tool.finished' || !about) return [];
  return [{ spanId: spanIdOf(about.seed), attributes: ofCall(before, about.call, event) }];
}
