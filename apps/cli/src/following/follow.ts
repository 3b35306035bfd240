import type { Wait } from '@belay/messages';
import type { RunFailedError, RunResult, StreamEvent } from '@belay/sdk';
import type { Connection } from '../connection.ts';
import { Failure } from '../exit.ts';
import { between, shellWord, usageLine } from '../terminal/formats.ts';
import type { Terminal } from '../terminal/terminal.ts';
import { attendToQuestion } from './answerer.ts';
import { attendTo } from './approver.ts';
import { RunView } from './run-view.ts';

export interface Following {
  timeoutSeconds?: number;
  /** Cancels the run. */
  signal?: AbortSignal;
  /** Stops following it. */
  leave?: AbortSignal;
  /** The module whose tools this command serves. The run gets no further without them. */
  module?: string;
}

/** What a person is needed for after this event, for the call that it is about. */
function needsAfter({ type, data }: StreamEvent): Wait[] | undefined {
  if (type === 'child.noticed') return data.waits.filter(({ kind }) => kind !== 'confirmation');
  if (type === 'wait.began') return [data];
  if (type === 'approval.requested' || type === 'tool.outcome_unknown')
    return [{ kind: 'approval', approvalId: data.approvalId }];
  return ['approval.closed', 'tool.finished', 'tool.retrying'].includes(type) ? [] : undefined;
}

/** Shows events in their order. One that asks a question holds back those after it. */
function audienceOf(
  terminal: Terminal,
  connection: Connection,
  runId: string,
  view: RunView,
): { take(event: StreamEvent): void; leave(): Promise<void> } {
  const open = new Map<string, { callId?: string; closing: AbortController }>();
  let shown = Promise.resolve();
  const attend = (wait: Wait, signal: AbortSignal): Promise<void> => {
    terminal.status();
    return wait.approvalId
      ? attendTo(terminal, connection, wait.approvalId, signal)
      : attendToQuestion(terminal, connection, runId, wait, signal);
  };
  return {
    take(event) {
      shown = shown.then(() => void (terminal.isJson || view.show(event)));
      const needs = needsAfter(event);
      const { callId } = event.data as { callId?: string };
      if (!needs) return;
      const byId = new Map(needs.map((wait) => [wait.approvalId ?? wait.questionId, wait]));
      for (const [id, one] of open) if (one.callId === callId && !byId.has(id)) one.closing.abort();
      for (const [id, wait] of byId) {
        if (id === undefined || open.has(id)) continue;
        const closing = new AbortController();
        open.set(id, { callId, closing });
        shown = shown.then(() => attend(wait, closing.signal));
      }
    },
    async leave() {
      for (const { closing } of open.values()) closing.abort();
      await shown;
      view.endLine();
      terminal.status();
    },
  };
}

function failureOfRun({ command }: Connection, run: RunResult['run'], module?: string): Failure {
  const { id, status, error } = run;
  if (status === 'cancelled')
    return new Failure('run_cancelled', `The run ${id} was cancelled.`, { runId: id });
  if (error)
    return new Failure('run_failed', `The run ${id} failed with ${error.code}. ${error.message}`, {
      runId: id,
      runError: error,
    });
  return new Failure(
    'timeout',
    `The run is still ${status}. Follow it with: ${command(`runs follow ${id}${module ? ` ${shellWord(module)}` : ''}`)}`,
    { runId: id },
  );
}

/** Shows a run until it ends, and fails unless it completes. */
export async function followRun(
  terminal: Terminal,
  connection: Connection,
  id: string,
  { leave, module, ...following }: Following,
): Promise<void> {
  const view = new RunView(terminal);
  const audience = audienceOf(terminal, connection, id, view);
  const left = new Promise<never>((_resolve, reject) =>
    leave?.addEventListener('abort', () =>
      reject(new Failure('interrupted', `The run ${id} stays open.`, { runId: id })),
    ),
  );
  const { run, steps, toolCalls, usage, costUsd } = await Promise.race([
    connection.belay.result(id, { ...following, onEvent: audience.take }),
    left,
  ])
    .catch((error: RunFailedError) => {
      if (!error.run) throw error;
      return error;
    })
    .finally(audience.leave);

  terminal.answer({ output: run.output, run, steps, toolCalls, usage, costUsd }, () => {
    if (run.status === 'completed') view.conclude(run.output);
    if (run.truncated) terminal.note('The answer was cut at maxOutputTokens.');
    terminal.hint(
      `${run.id}: ${run.status} after ${between(run.createdAt, run.endedAt)}, ${usageLine(usage)}`,
    );
  });
  if (run.status !== 'completed') throw failureOfRun(connection, run, module);
}
