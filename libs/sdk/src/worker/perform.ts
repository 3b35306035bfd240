import { type ClaimedCall, messageOf, type Settlement } from '@belay/messages';
import { type Tool, type ToolContext, ToolError } from '../tool.ts';
import { allowInnerRuns, type RunAgent } from './inner-runs.ts';

export type Outcome = Pick<Settlement, 'result' | 'state' | 'error'>;

export const unknownOutcome = (message: string): Outcome => ({
  error: { message, outcomeUnknown: true },
});

/** Runs a tool, and never throws. */
export async function perform(
  tool: Tool,
  call: ClaimedCall,
  signal: AbortSignal,
  runAgent: RunAgent,
): Promise<Outcome> {
  const { runId, user, labels, context, state, idempotencyKey, attempt, traceparent } = call;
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
  };
  allowInnerRuns(given, runAgent);
  const before = JSON.stringify(state);
  try {
    const result = await tool.run(call.arguments, given);
    // Here, so that a result that is not JSON spoils no other call's settle.
    const after = state && JSON.stringify(given.state);
    return {
      result: JSON.parse(JSON.stringify(result) ?? 'null'),
      state: after && after !== before ? JSON.parse(after) : undefined,
    };
  } catch (error) {
    return error instanceof ToolError
      ? { error: { message: error.message } }
      : unknownOutcome(messageOf(error));
  }
}
