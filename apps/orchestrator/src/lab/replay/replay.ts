import { NO_SETTINGS } from '@belay/access';
import type { Outgoing } from '@belay/bus';
import type {
  AgentDefinition,
  CodeRun,
  CodeStopped,
  ContractCheck,
  ContractChecked,
  Replay,
  RunExport,
} from '@belay/messages';
import type { Strategies } from '../../agents/strategies/strategies.ts';
import { recordedBreaks } from '../../agents/workflows/breaks.ts';
import type { RunEvent } from '../../core/machine/events.ts';
import { runMachine } from '../../core/machine/run-machine.ts';
import type { ActiveRun, RunState } from '../../core/machine/state.ts';
import type { CallResult } from '../../core/machine/tools/verdicts.ts';
import { type GateContext, judgeCalls, judgeOwnCalls } from '../../core/runs/gate.ts';
import { Account, type CallRecord } from './account.ts';
import type { Answer } from './recorded-calls.ts';
import { Recording } from './recording.ts';
import { promptChangesOf, repinned } from './repinning.ts';
import { readExport } from './run-export.ts';

/** The work of other services that follows from the definition, and so is done again. */
export interface Offline {
  strategies: Strategies;
  check(request: ContractCheck): Promise<ContractChecked['verdict']>;
  execute(
    job: CodeRun,
    blobs: NonNullable<Outgoing['blobs']>,
  ): Promise<Omit<CodeStopped, 'type' | 'id' | 'runId'>>;
}

async function workedOut(
  run: ActiveRun,
  owed: Outgoing[],
  offline: Offline,
  gateContext: GateContext,
  isJudged: (callId: string) => boolean,
): Promise<Answer['input'] | undefined> {
  for (const message of owed) {
    if (message.topic === 'runs') {
      const all = Object.entries(await judgeOwnCalls(run, gateContext));
      const verdicts = all.filter(([callId]) => isJudged(callId));
      if (verdicts.length > 0)
        return { type: 'calls.judged', verdicts: Object.fromEntries(verdicts) };
    }
    if (message.topic !== 'contracts' && message.topic !== 'code') continue;
    const ref = { id: message.body.id, runId: run.id };
    return message.topic === 'contracts'
      ? { type: 'contract.checked', ...ref, verdict: await offline.check(message.body) }
      : {
          type: 'code.stopped',
          ...ref,
          ...(await offline.execute(message.body, message.blobs ?? [])),
        };
  }
  return undefined;
}

function compared({ account, isWhole }: Recording, replayed: Account) {
  const then = account.steps;
  const now = replayed.steps;
  const found = then.findIndex(({ gist }, i) => gist !== now[i]?.gist);
  const at = found < 0 && isWhole && now.length > then.length ? then.length : found;
  if (at < 0) return { sameSteps: then.length, steps: then.length, difference: null };
  const difference = {
    step: at + 1,
    seq: (then[at] ?? then.at(-1))?.seq ?? 1,
    recorded: then[at]?.text ?? 'has ended',
    replayed: now[at]?.text ?? 'waits for something that the recording does not hold',
  };
  return { sameSteps: at, steps: then.length, difference };
}

/** Runs the real machine under another definition, with the recording in the place of the world. */
export async function replay(
  exported: RunExport,
  agent: AgentDefinition,
  offline: Offline,
): Promise<Replay> {
  const { first: original, opening, recorded } = readExport(exported);
  const first = { ...original, definition: repinned(original, agent, offline.strategies) };
  const keys = recorded.flatMap(({ event }) =>
    event.type === 'strategy.moved' ? (event.calls ?? []).map(({ key }) => key) : [],
  );
  const machine = runMachine(offline.strategies.withBreaks(recordedBreaks(new Set(keys))));
  const recording = new Recording(recorded);
  const account = new Account();
  const at = { tenant: exported.tenant, id: exported.run.id, now: recorded[0]?.at ?? 0 };
  const settings = { ...NO_SETTINGS, policy: { rules: exported.tenantRules } };
  const events: RunEvent[] = [];
  const gateContext: GateContext = {
    tenantRules: exported.tenantRules,
    async resultAt({ runId, seq }) {
      const earlier = exported.earlierResults.find((one) => one.runId === runId && one.seq === seq);
      if (earlier) return earlier.outcome as CallResult;
      const isOfSource = ({ event }: (typeof recorded)[number]): boolean =>
        event.type === 'tool.finished' &&
        event.repeats?.runId === runId &&
        event.repeats.seq === seq;
      const event = runId === at.id ? events[seq - 1] : recorded.find(isOfSource)?.event;
      return event?.type === 'tool.finished' ? event : undefined;
    },
  };
  const after = (before: RunState | undefined, added: RunEvent[]): RunState | undefined =>
    added.reduce((state, event) => {
      account.add({ seq: events.push(event), at: at.now, event });
      return machine.evolve(state, event, at);
    }, before);

  // How a resumed run or a fork took up its open calls was worked out from another run.
  let run = after(
    undefined,
    first.inherited?.calls.length
      ? [first, ...opening]
      : machine.decide(undefined, { type: 'start', first }, at, settings),
  );
  const isJudged = (callId: string): boolean =>
    !recording.wasNeverJudged(account.calls.get(callId) as CallRecord);
  while (run && !run.ending) {
    let input = await workedOut(run, machine.owed(run, at), offline, gateContext, isJudged);
    const answer = input ? undefined : recording.next(run, account);
    input ??= answer?.input;
    if (!input) break;
    at.now = Math.max(at.now, answer?.at ?? 0);
    // What was recorded is masked already, so its placeholders are not made again.
    if (answer?.event && 'vault' in answer.event)
      run = { ...run, vault: run.vault.with(answer.event.vault) };
    if (input.type === 'model.finished' && input.outcome.kind === 'answered')
      input = { ...input, verdicts: await judgeCalls(run, input.outcome.answer, gateContext) };
    const added = machine.decide(run, input, at, settings);
    if (added.length === 0) break;
    run = after(run, added);
  }
  const promptChanges = promptChangesOf(original.definition, first.definition);
  return { runId: at.id, ...compared(recording, account), promptChanges };
}
