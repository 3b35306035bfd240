import { seesAgent } from '@belay/access';
import { type Caller, endUserOf, type RunFilter, type RunSummary } from '@belay/messages';

export type Reader = Pick<Caller, 'tenant' | 'agents'> & Partial<Pick<Caller, 'actor'>>;

/** An end user reaches their own runs, but not what a team or a developer did in their name. */
export function isOpenTo(
  reader: Pick<Reader, 'actor'>,
  run: Pick<RunSummary, 'user' | 'parentRunId' | 'forkedFrom' | 'isTrial'>,
): boolean {
  const user = endUserOf(reader);
  return (
    user === undefined || (run.user === user && !(run.parentRunId ?? run.forkedFrom ?? run.isTrial))
  );
}

/** All of a filter but its times, which an index answers. */
export function matches(
  caller: Omit<Reader, 'tenant'>,
  run: RunSummary,
  filter: RunFilter,
): boolean {
  const { agent, agentVersion, errorCode, user, threadId, parentRunId, labels = {} } = filter;
  return (
    seesAgent(caller, run.agent) &&
    isOpenTo(caller, run) &&
    (agent ?? run.agent) === run.agent &&
    (agentVersion ?? run.agentVersion) === run.agentVersion &&
    (errorCode ?? run.error?.code) === run.error?.code &&
    (user ?? run.user) === run.user &&
    (threadId ?? run.threadId) === run.threadId &&
    (parentRunId ?? run.parentRunId) === run.parentRunId &&
    Object.entries(labels).every(([name, value]) => run.labels[name] === value)
  );
}
