import type { CodeRound, CodeRounds } from '@belay/messages';
import { digest } from '@belay/store';
import type { CodeEvent } from '../events.ts';
import { type ActiveRun, callsOf, type Code } from '../state.ts';
import { numbered } from '../tools/effects.ts';
import { withOwnCalls } from '../tools/own-calls.ts';

const MAX_RECENT_CHARACTERS = 32 * 1024;

export const NO_ROUNDS: CodeRounds = { v: 1, previous: null, rounds: [] };

/** As a transcript does, so that each command carries a bounded part of what the code has been told. */
function told({ told: before, unsaved }: Code, round: CodeRound): Pick<Code, 'told' | 'unsaved'> {
  const recent = { ...before, rounds: [...before.rounds, round] };
  const text = JSON.stringify(recent);
  if (text.length <= MAX_RECENT_CHARACTERS) return { told: recent, unsaved };
  const hash = digest(text);
  return { told: { ...NO_ROUNDS, previous: hash }, unsaved: [...unsaved, { hash, text }] };
}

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
    code: { ...code, ...told(code, round), commandId: event.id, isStateStale: false },
    step: { at: 'tools', calls: calls.filter(({ isOfCode }) => !isOfCode) },
  };
}
