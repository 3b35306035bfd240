import type { Agent } from '../agent.ts';
import type { RunOptions } from '../belay.ts';
import type { RunResult } from '../runs/report.ts';
import type { ToolContext } from '../tool.ts';

// A run that a call starts and waits for, as a tool does when it calls a generative method.

/** Each has a cap of its own, so a model must not be able to nest them without end. */
const MAX_DEPTH = 4;

export type RunAgent = (agent: Agent, input: unknown, options: RunOptions) => Promise<RunResult>;

const runners = new WeakMap<ToolContext, { run: RunAgent; count: number }>();

export function allowInnerRuns(context: ToolContext, run: RunAgent): void {
  runners.set(context, { run, count: 0 });
}

export function runInside(
  call: ToolContext,
  agent: Agent,
  input: unknown,
  state: Record<string, unknown>,
): Promise<RunResult> {
  const { runId, idempotencyKey, attempt, user, labels, context, traceparent, signal } = call;
  const runner = runners.get(call);
  const depth = Number(/^inner(\d)-/.exec(runId)?.[1] ?? 0) + 1;
  if (!runner || depth > MAX_DEPTH)
    throw new Error(`A generative method runs only in a worker, and up to ${MAX_DEPTH} deep.`);
  const id = `inner${depth}-${idempotencyKey}-${attempt}-${++runner.count}`;
  return runner.run(agent, input, { id, user, labels, context, state, traceparent, signal });
}
