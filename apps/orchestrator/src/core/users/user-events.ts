import { KNOWLEDGE_TOOLS, type KnownEvent, type Passage, type RunEvent } from '@belay/messages';
import { matchesGlob } from '@belay/rules';
import { BUILT_IN } from '../../agents/tools/built-in-tools.ts';
import type { RunState } from '../machine/state.ts';
import { errorForUser } from './user-errors.ts';
import { waitForUser } from './user-view.ts';

// What an end user reads of a run's events. Types and fields are picked, so one that is added later stays hidden.

type Sight = NonNullable<RunState['sight']>;
type Data = Record<string, unknown>;

const NOTHING: Sight = { isProvisional: true };

/** These name a rule, or tell the model what to do. */
const OWN_ERRORS: Record<string, string> = {
  denied: 'This is not allowed.',
  limit_exceeded: 'This would pass a limit.',
  rejected: 'This was declined.',
  approval_expired: 'This was not approved in time.',
  already_done: 'This has been asked for already.',
  withdrawn: 'This was stopped before it ran.',
  outcome_unknown: 'It is not known whether this went through.',
};

const shows = (patterns: string[] | undefined, tool: string): boolean =>
  patterns?.some((pattern) => matchesGlob(pattern, tool)) ?? false;

function finished({ data }: KnownEvent & { type: 'tool.finished' }, sight: Sight): Data {
  const { callId, tool, result, error, withheld, isRepeat } = data;
  const isShown = !withheld && (tool === BUILT_IN.question || shows(sight.results, tool));
  if (error) {
    const isToolsOwn = isShown && error.code === 'tool_failed' && !data.childRunId;
    const message = isToolsOwn ? error.message : (OWN_ERRORS[error.code] ?? 'This did not work.');
    return { callId, tool, error: { code: error.code, message } };
  }
  const found =
    tool === KNOWLEDGE_TOOLS.search && !withheld && Array.isArray(result)
      ? (result as Passage[])
      : undefined;
  const sources = found?.map(({ text, ...source }) => source);
  return { callId, tool, isRepeat, sources, result: isShown ? result : undefined };
}

function dataOf(event: KnownEvent, sight: Sight): Data | undefined {
  const { type, data } = event;
  switch (type) {
    case 'run.started': {
      const { agent, input, threadId, messageId, isImport, resumedFrom } = data;
      const deltas = sight.isProvisional ? 'none' : data.deltas;
      return { agent, input, threadId, messageId, isImport, resumedFrom, deltas };
    }
    case 'thread.waiting':
    case 'thread.entered':
    case 'thread.left':
    case 'run.stopping':
    case 'run.cancelled':
      return {};
    case 'model.requested':
      return { modelCallId: data.modelCallId };
    case 'model.answered':
    case 'model.failed': {
      // A draft may hold what its contract is there to keep in.
      const text = sight.isProvisional ? '' : (data.shownText ?? data.text ?? '');
      if (type === 'model.failed') return { modelCallId: data.modelCallId, text };
      const calls = data.calls.map(({ callId, tool }) => ({ callId, tool }));
      return { modelCallId: data.modelCallId, text, calls, reasoning: data.reasoning };
    }
    case 'approval.requested':
    case 'limit.requested':
    case 'tool.requested': {
      const { callId, tool } = data;
      return { callId, tool, arguments: shows(sight.arguments, tool) ? data.arguments : undefined };
    }
    case 'approval.closed':
      return {
        callId: data.callId,
        tool: data.tool,
        isChanged: data.decision?.decision === 'modify',
      };
    case 'tool.deferred':
    case 'tool.later':
    case 'tool.outcome_unknown':
    case 'tool.retrying':
      return data.callId ? { callId: data.callId, tool: data.tool } : undefined;
    case 'tool.progress':
      return data.callId
        ? { callId: data.callId, tool: data.tool, progress: data.progress }
        : undefined;
    case 'confirmation.requested':
    case 'wait.began':
      return { ...waitForUser(data), callId: data.callId, until: data.until };
    case 'confirmation.closed':
      return {
        callId: data.callId,
        tool: data.tool,
        questionId: data.questionId,
        isConfirmed: data.isConfirmed,
      };
    case 'child.noticed':
      return { callId: data.callId, tool: data.tool, waits: data.waits.map(waitForUser) };
    case 'tool.finished':
      return finished(event, sight);
    case 'run.completed':
      return { output: data.output };
    case 'run.failed':
      return { error: errorForUser(data.error) };
    default:
      return undefined;
  }
}

export function eventsForUser(
  { sight = NOTHING }: Pick<RunState, 'sight'>,
  events: RunEvent[],
): RunEvent[] {
  return events.flatMap((event) => {
    const data = dataOf(event as KnownEvent, sight);
    return data ? { ...event, data } : [];
  });
}
