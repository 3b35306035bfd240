import { type Caller, endUserOf, type ListedRun, type Run, type Wait } from '@belay/messages';
import type { RunState } from '../machine/state.ts';
import { viewOf } from '../runs/run-view.ts';
import { errorForUser } from './user-errors.ts';

// What an end user reads of a run. Fields are picked, so one that is added later stays hidden.

export function waitForUser(wait: Wait): Wait {
  const { kind, tool, questionId, question, schema, arguments: args, until } = wait;
  return questionId
    ? { kind, tool, questionId, question, schema, arguments: args, until }
    : { kind, tool };
}

export function listedForUser(run: ListedRun): ListedRun {
  const { id, agent, status, error, threadId, user, createdAt, endedAt, preview } = run;
  const own = { id, agent, status, threadId, user, createdAt, endedAt, preview };
  return { ...own, error: error && errorForUser(error) } as ListedRun;
}

export function viewFor(caller: Pick<Caller, 'actor'>, state: RunState): Run {
  const run = viewOf(state);
  if (endUserOf(caller) === undefined) return run;
  const { output, truncated, sources, waitingFor } = run;
  const partialText = state.sight?.isProvisional ? undefined : run.partialText;
  return {
    ...listedForUser(run),
    waitingFor: waitingFor.map(waitForUser),
    output,
    truncated,
    partialText,
    sources,
  };
}
