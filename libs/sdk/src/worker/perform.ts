import { type ClaimedCall, Later, messageOf, parseWith, type Settlement } from '@belay/messages';
import { type Passed, type Tool, type ToolContext, type ToolError, VERDICT } from '../tool.ts';
import { underSpan } from '../trace-context.ts';
import { allowInnerRuns, type RunAgent } from './inner-runs.ts';
import { storedResult } from './stored-result.ts';

export type Outcome = Pick<Settlement, 'result' | 'state' | 'ahead' | 'error' | 'later'>;

export const unknownOutcome = (message: string): Outcome => ({
  error: { message, outcomeUnknown: true },
});

/** For the worker's `onError`, since Belay is told the message alone and the run just waits. */
class ToolThrew extends Error {
  override readonly name = 'ToolThrew';

  constructor(tool: Tool, { runId, replay, arguments: step }: ClaimedCall, cause: unknown) {
    // A step of a body's own has its name and its marks in its arguments.
    const definition = { ...tool.definition, ...(replay && step) };
    const next = definition.idempotent
      ? 'Belay tries again, and in the end asks a person.'
      : 'The run waits for a person to say what happened: see "belay approvals".';
    const meaning = definition.readOnly
      ? '. Belay tries again, and in the end tells the model.'
      : `, so it may have taken effect. ${next} Throw ToolError where nothing was changed, or mark a tool that only reads as readOnly.`;
    super(`The tool ${definition.name} threw in the run ${runId}${meaning}`, { cause });
  }
}

/** Runs a tool, and gives what it throws as an outcome. */
export async function perform(
  tool: Tool,
  call: ClaimedCall,
  signal: AbortSignal,
  {
    runAgent,
    onError,
    progress,
    readRounds,
  }: Pick<ToolContext, 'progress'> &
    Pick<Passed, 'readRounds'> & { runAgent: RunAgent; onError(error: unknown): void },
): Promise<Outcome> {
  const { runId, user, labels, context, state, idempotencyKey, attempt, traceparent, token } = call;
  let later: Outcome['later'];
  const given: ToolContext = {
    runId,
    user,
    labels,
    context,
    state,
    idempotencyKey,
    attempt,
    traceparent,
    signal,
    progress,
    token,
    later(options) {
      later = parseWith(Later, options);
      return undefined as never;
    },
  };
  allowInnerRuns(given, runAgent);
  const before = JSON.stringify(state);
  const beganAt = performance.now();
  try {
    const returned = await underSpan(traceparent, () =>
      tool.run(call.arguments, given, call.replay ? { ...call, readRounds } : call),
    );
    if (later) return { later };
    // Here, so that a result that is not JSON spoils no other call's settle.
    const after = state && JSON.stringify(given.state);
    const result = storedResult(returned);
    return {
      result,
      state: after && after !== before ? JSON.parse(after) : undefined,
      ahead: await tool.runAhead?.(call, result, performance.now() - beganAt),
    };
  } catch (error) {
    const [verdict, message] = [(error as ToolError | undefined)?.[VERDICT], messageOf(error)];
    if (verdict === 'declined') {
      onError(new Error(`This worker declined a call of the run ${runId}. ${message}`));
      return { error: { message, declined: true } };
    }
    if (verdict === 'failed') return { error: { message } };
    // A tool that was told to stop is expected to throw.
    if (!signal.aborted) onError(new ToolThrew(tool, call, error));
    return unknownOutcome(message);
  }
}
