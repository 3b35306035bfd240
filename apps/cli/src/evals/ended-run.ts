import { RunFailedError, RunTimeoutError } from '@belay/sdk';
import type { Belay, RunResult, StreamEvent } from '@belay/sdk';

export interface EndedRun extends RunResult {
  /** The calls that a rule stopped for a person, or would have if they had not been stubbed. */
  gated: Set<string>;
  /** The arguments that the model gave a gated call. */
  proposed: Map<string, unknown>;
  isLate: boolean;
}

/** Waits for a run, however it ends. One that is late is cancelled, so that it spends no more. */
export async function endOf(
  belay: Belay,
  id: string,
  options: { signal?: AbortSignal; timeoutSeconds?: number } = {},
): Promise<EndedRun> {
  const gated = new Set<string>();
  const proposed = new Map<string, unknown>();
  const onEvent = ({ type, data }: StreamEvent): void => {
    if (type === 'approval.requested' && !gated.has(data.callId))
      proposed.set(data.callId, data.arguments);
    const isGated = type === 'tool.finished' && data.ruling?.action === 'require_approval';
    if (isGated || type === 'approval.requested') gated.add(data.callId);
  };
  try {
    return { ...(await belay.result(id, { ...options, onEvent })), gated, proposed, isLate: false };
  } catch (error) {
    if (!(error instanceof RunFailedError || error instanceof RunTimeoutError)) throw error;
    const { steps, toolCalls } = error;
    const isLate = error.run.endedAt === null;
    const run = isLate ? await belay.cancel(id) : error.run;
    const { usage } = run;
    return {
      run,
      steps,
      toolCalls,
      usage,
      costUsd: usage.costUsd,
      output: null,
      gated,
      proposed,
      isLate,
    };
  }
}
