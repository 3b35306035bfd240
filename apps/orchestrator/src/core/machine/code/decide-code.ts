import { deriveId } from '@belay/durable';
import { CodeSettings, type CodeStopped, messageOf } from '@belay/messages';
import type { Pinned } from '../../../agents/tools/pinned.ts';
import { redactorOf } from '../../runs/presenting.ts';
import type { CallEvent, Next } from '../events.ts';
import { stop, timedOut } from '../moves.ts';
import { activeMsLeft, type ActiveRun, type Call, callsOf, type Code } from '../state.ts';
import { ownCalls } from '../strategy/decide-strategy.ts';
import { finish, ofCall, refuse } from '../tools/call-events.ts';
import { changesToState, stateAfterCode, stateForCode } from './code-state.ts';

const STILL_HOLDS = 'The calls that it made have taken effect, and are not made again.';

export const codeSettingsOf = ({ definition }: ActiveRun): NonNullable<Pinned['code']> =>
  CodeSettings.parse(definition.code ?? {});

const commandIdOf = (run: ActiveRun): string =>
  deriveId('code', run.tenant, run.id, run.eventCount);

const callOfCode = (run: ActiveRun, { callId }: Code): Call =>
  callsOf(run).find(({ id }) => id === callId) as Call;

export function beginCode(run: ActiveRun, call: Call, source: string, now: number): CallEvent {
  if (run.code) {
    const message = 'One piece of code runs in a turn, and this was a second. Join them.';
    return refuse(call, { code: 'invalid_arguments', message });
  }
  return {
    type: 'code.began',
    ...ofCall(call),
    id: commandIdOf(run),
    source,
    now,
    ...run.failedCode,
    ...stateForCode(run),
  };
}

/** Code runs again once all of its calls have ended. */
export function nextOfCode(run: ActiveRun): Next | undefined {
  const { code, stopping } = run;
  if (!code || callsOf(run).some(({ isOfCode, phase }) => isOfCode && phase !== 'told'))
    return undefined;
  if (stopping || code.isAbandoned) {
    const message = `The run was stopped in the middle of this code. ${STILL_HOLDS}`;
    return refuse(callOfCode(run, code), { code: stopping ? 'withdrawn' : 'tool_failed', message });
  }
  if (code.commandId) return undefined;
  if (activeMsLeft(run) === 0) return stop(run, timedOut(run))[0];
  return {
    type: 'code.resumed',
    id: commandIdOf(run),
    ...(code.isStateStale && stateForCode(run)),
  };
}

export function onCodeStopped(run: ActiveRun, reply: CodeStopped): Next[] {
  const { code } = run;
  if (code?.commandId !== reply.id) return [];
  const { stop, logs, activeMs } = reply;
  const call = callOfCode(run, code);
  const stopped = { type: 'code.stopped', activeMs } as const;
  const notes = code.changes.map((change) => `A person changed the arguments of ${change}`);
  const failed = (why: string): Next[] => {
    const parts = [
      why,
      code.calls > 0 && STILL_HOLDS,
      changesToState(run, code),
      ...notes,
      logs && `It printed:\n${logs}`,
    ];
    return [
      stopped,
      refuse(call, { code: 'tool_failed', message: parts.filter(Boolean).join('\n') }),
    ];
  };
  if (stop.kind === 'failed') return failed(stop.message);
  const { maxCalls } = codeSettingsOf(run);
  if (stop.kind === 'calls' && code.calls + stop.calls.length > maxCalls)
    return failed(`One piece of code may make ${maxCalls} calls. Make fewer.`);

  try {
    const state = reply.state && stateAfterCode(run, reply.state);
    if (stop.kind === 'calls') return [{ ...stopped, state, calls: ownCalls(run, stop.calls) }];
    // Code may write personal data that it was never shown.
    const redactor = redactorOf(run)?.limited();
    const returned = stop.kind === 'returned' && {
      returned: redactor ? redactor.leaves(stop.value) : (stop.value ?? null),
    };
    const result = { logs, ...returned, ...(notes.length > 0 && { notes }) };
    const vault = redactor?.vaultOf(JSON.stringify(result));
    return [{ ...stopped, state, vault }, finish(call, result)];
  } catch (error) {
    return failed(messageOf(error));
  }
}
