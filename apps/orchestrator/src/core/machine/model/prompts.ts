import {
  asText,
  describeErrors,
  type FieldError,
  traitsOf,
  type TranscriptEntry,
} from '@belay/messages';
import type { Pinned } from '../../../agents/tools/pinned.ts';
import type { Call, Ending } from '../state.ts';
import type { Arguments, Source } from '../tools/verdicts.ts';

// What a run says to a model. The router adds the output schema, in the form that each model takes.

const ABOUT_PLACEHOLDERS =
  'Personal data is shown as placeholders in square brackets. To give it to a tool, copy the placeholder exactly, as a string.';

/** A block that has no text yet is left out. */
export function blocksText(blocks: { name: string; text?: string }[]): string {
  return blocks
    .flatMap(({ name, text }) =>
      text === undefined
        ? []
        : `<context name="${name}">\n${text.replace(/<\/(?=context)/gi, '<\\/')}\n</context>`,
    )
    .join('\n\n');
}

export function systemEntry({
  instructions,
  tools,
  output,
  pii,
  contextBlocks = [],
  writesCode,
  statesSchema,
  outside,
}: Pinned): TranscriptEntry {
  const offered = tools
    .filter(({ kind, isHidden }) => !outside && !isHidden && (!writesCode || kind === 'code'))
    .map(({ name, description, inputSchema }) => ({
      name,
      description,
      inputSchema,
    }));
  // After an extraction, the schema is of a part of the answer.
  const isOfPart = output?.processors.some((one) => traitsOf(one).effect === 'extracts');
  const text = [
    instructions,
    pii?.mode === 'placeholder' && ABOUT_PLACEHOLDERS,
    blocksText(contextBlocks),
  ]
    .filter(Boolean)
    .join('\n\n');
  return {
    role: 'system',
    text,
    tools: offered,
    outputSchema: isOfPart || statesSchema ? undefined : output?.schema,
  };
}

/** Nine letters and digits: the one form of call id that every provider accepts. */
export const refOfCall = (turn: number, index: number): string =>
  `c${turn.toString(36).padStart(4, '0')}${index.toString(36).padStart(4, '0')}`;

export function repairEntry(errors: FieldError[]): TranscriptEntry {
  const text =
    `Your answer does not meet its contract. ${describeErrors(errors)}\n` +
    'Give the corrected answer alone. The tool results above still hold.';
  return { role: 'user', text, isRepair: true };
}

export const ALREADY_DONE = {
  code: 'already_done',
  message: 'This call was made earlier in this run, and was not made again. Do not repeat it.',
} as const;

/** How a result came about, where the model would otherwise get it wrong. */
export interface Circumstances {
  changedTo?: Arguments;
  repeats?: Source;
  isAlreadyDone?: boolean;
}

export function toolResultText(
  { result, error }: { result?: unknown; error?: object },
  { changedTo, repeats, isAlreadyDone }: Circumstances,
): string {
  if (isAlreadyDone)
    return JSON.stringify({
      error: ALREADY_DONE,
      ...(error ? { oldError: error } : { oldResult: result }),
      note: 'That is what the first call gave. It is old, and may no longer be true.',
    });
  if (!changedTo && !repeats) return error ? JSON.stringify({ error }) : asText(result);
  return JSON.stringify({
    ...(error ? { error } : { result }),
    note: repeats
      ? 'This call was made earlier, and not again. This is its result from then.'
      : 'A person changed the arguments before this call ran.',
    arguments: changedTo,
  });
}

/** Providers refuse a history in which a call has no result, or a result no answer after it. */
export function closingEntries(
  lastRole: TranscriptEntry['role'] | undefined,
  openCalls: Call[],
  ending: Ending,
): TranscriptEntry[] {
  if (lastRole === 'assistant' && openCalls.length === 0) return [];
  const error = { code: 'withdrawn', message: 'The run stopped before this call ran.' };
  const results = openCalls.map(({ ref }): TranscriptEntry => ({
    role: 'tool',
    ref,
    text: JSON.stringify({ error }),
    isError: true,
  }));
  if (ending.status === 'completed')
    return [...results, { role: 'assistant', text: asText(ending.output), calls: [] }];
  const how = ending.status === 'failed' ? `failed with ${ending.error.code}` : 'was cancelled';
  return [
    ...results,
    { role: 'assistant', text: `(This run ${how} before it answered.)`, calls: [] },
  ];
}
