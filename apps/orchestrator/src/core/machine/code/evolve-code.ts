import type { CodeEvent } from '../events.ts';
import { type ActiveRun, callsOf, type Code } from '../state.ts';
import { numbered } from '../tools/effects.ts';
import { withOwnCalls } from '../tools/own-calls.ts';
import { withRound } from './rounds.ts';

const MAX_RECENT_CHARACTERS = 32 * 1024;

export function afterCodeEvent(run: ActiveRun, event: CodeEvent): Partial<ActiveRun> {
  const code = run.code as Code;
  const calls = callsOf(run);
  if (event.type === 'code.stopped') {
    const made = (event.calls ?? []).map((call) => ({ ...call, isOfCode: true }));
    const { calls: asked, counts } = numbered(made, code.counts);
    const activeMs = run.activeMs + event.activeMs;
    return {
      // The sandbox could not have answered without reading every sealed segment.
      code: {
        ...code,
        commandId: undefined,
        unsaved: [],
        counts,
        calls: code.calls + asked.length,
      },
      step: { at: 'tools', calls: withOwnCalls(calls, asked, activeMs) },
      state: event.state ?? run.state,
      activeMs,
    };
  }
  const outcomes = calls.flatMap((call) =>
    call.phase === 'told' ? { tool: call.tool, ...call.outcome } : [],
  );
  const round = { outcomes, state: event.shownState };
  return {
    code: {
      ...code,
      ...withRound(code, round, MAX_RECENT_CHARACTERS),
      commandId: event.id,
      isStateStale: false,
    },
    step: { at: 'tools', calls: calls.filter(({ isOfCode }) => !isOfCode) },
  };
}
