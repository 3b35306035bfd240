import { commandTo, type Outgoing } from '@belay/bus';
import type { CommandRef, Grant, Progress, ToolJob } from '@belay/messages';
import { factsOf } from '../runs/gate.ts';
import { viewOf } from '../runs/run-view.ts';
import { bodyCommand } from './body/body-commands.ts';
import { closeOf } from './model/lease.ts';
import { modelCommand, wholeCall } from './model/model-commands.ts';
import { traceparentIn } from './model/turns.ts';
import { type ActiveRun, customStepOf, type RunState, type Step } from './state.ts';
import { joinOf, leaving } from './thread/on-thread.ts';
import { callCommands, jobOf, type Sender } from './tools/call-commands.ts';
import { readingsIn } from './tools/shown.ts';
import { reportOf } from './tools/team.ts';

export function owed(run: RunState): Outgoing[] {
  const sender = { tenant: run.tenant, traceparent: traceparentIn(run) };
  const close = closeOf(run, run.returned);
  if (!run.ending)
    return [
      ...close,
      ...(run.absence ? [leaving(run)] : []),
      ...commandsOf(run, sender),
      ...bodyCommand(run, sender),
    ];
  if (run.isErased) return [];
  const body = { ...viewOf(run), tenant: run.tenant };
  const result: Outgoing = { topic: 'results', key: run.id, id: 'result', ...sender, body };
  return [...close, result, ...reportOf(run), ...(run.head.thread ? [leaving(run)] : [])];
}

/** The ledger keeps no prompt or job, so a request that had to wait is sent again when it may go on. */
export function requestAgain(
  run: RunState | undefined,
  { id, runId }: CommandRef,
  tenant: string,
): Outgoing[] {
  const request =
    run &&
    owed(run).find(
      ({ topic, body }) =>
        topic === 'ledger' && body.type !== 'hold.close' && (body as CommandRef).id === id,
    );
  return [request ?? commandTo('ledger', { tenant }, { type: 'hold.leave', id, runId })];
}

export function callAgain(
  run: RunState | undefined,
  { id, grant }: { id: string; grant: Grant },
): Outgoing[] {
  if (!run || run.ending || run.stopping || run.step.at !== 'model' || run.step.id !== id)
    return [];
  return [wholeCall(run, run.step, grant, { tenant: run.tenant, traceparent: traceparentIn(run) })];
}

function commandsOf(run: ActiveRun, sender: Sender): Outgoing[] {
  const { step, id: runId } = run;
  switch (step.at) {
    case 'model':
      // The call's row at the router arbitrates, so the withdrawal need not pass the ledger.
      return run.stopping
        ? [commandTo('models', sender, { type: 'model.withdraw', id: step.id, runId })]
        : [modelCommand(run, step, sender)];
    case 'thread':
      return [commandTo('threads', sender, joinOf(run))];
    case 'tools':
      return callCommands(run, step.calls, sender);
    case 'opinion': {
      const contract = { schema: run.asking?.aside?.schema, processors: [] };
      const progress: Progress = {
        stage: 'output',
        next: 0,
        value: step.text,
        isParsed: false,
        stripped: [],
      };
      return [
        commandTo('contracts', sender, {
          type: 'contract.check',
          id: step.id,
          runId,
          contract,
          progress,
        }),
      ];
    }
    case 'contract':
      return [contractCheck(run, step, sender)];
    case 'custom': {
      const { stage, value } = step.progress;
      const { leaseSeconds } = customStepOf(run, step.progress);
      return [stepCommand(run, step, { arguments: { stage, value }, leaseSeconds }, sender)];
    }
    case 'block': {
      const { leaseSeconds = 30 } =
        run.definition.contextBlocks?.find(({ name }) => name === step.name) ?? {};
      return [stepCommand(run, step, { arguments: {}, leaseSeconds }, sender)];
    }
    default:
      return [];
  }
}

function stepCommand(
  run: ActiveRun,
  { id, tool }: { id: string; tool: string },
  terms: Pick<ToolJob, 'arguments' | 'leaseSeconds'>,
  sender: Sender,
): Outgoing {
  const ref = { id, runId: run.id };
  if (run.stopping) return commandTo('tools', sender, { type: 'tool.withdraw', ...ref });
  const job = { ...jobOf(run, tool), ...terms, callId: id, idempotent: true, readOnly: true };
  return commandTo('tools', sender, { type: 'tool.run', ...ref, job });
}

function contractCheck(
  run: ActiveRun,
  { id, progress }: Step & { at: 'contract' },
  sender: Sender,
): Outgoing {
  const { schema, processors = [] } = run.definition[progress.stage] ?? {};
  const { pii } = run.definition;
  return commandTo('contracts', sender, {
    type: 'contract.check',
    id,
    runId: run.id,
    contract: { schema, processors },
    progress,
    run: processors.some(({ type }) => type === 'assert') ? factsOf(run) : undefined,
    pii: pii && progress.stage === 'input' ? { settings: pii, salt: run.head.salt } : undefined,
    readings: progress.stage === 'output' ? readingsIn(run, progress.value) : undefined,
  });
}
