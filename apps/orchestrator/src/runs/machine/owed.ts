import { commandTo, type Outgoing, spansTo } from '@belay/bus';
import { type CommandRef, toUsd } from '@belay/messages';
import { ATTRIBUTE, spanAt, traceparentOf } from '@belay/telemetry';
import { gateOf, toolOf } from '../gate.ts';
import { viewOf } from '../run-view.ts';
import {
  activeMsLeft,
  type ActiveRun,
  type Call,
  chainOf,
  type RunState,
  spentAgainstCap,
  type Step,
} from './state.ts';

interface Sender {
  tenant: string;
  traceparent: string;
}

export function owed(run: RunState): Outgoing[] {
  const sender = { tenant: run.tenant, traceparent: traceparentOf(run.head.span) };
  if (!run.ending) return [...commandsOf(run, sender), spanOf(run)];
  const body = { ...viewOf(run), tenant: run.tenant };
  return [{ topic: 'results', key: run.id, id: 'result', ...sender, body }, spanOf(run)];
}

/** The ledger keeps no prompt or job, so a request that had to wait is sent again when it may go on. */
export function requestAgain(
  run: RunState | undefined,
  { id, runId }: CommandRef,
  tenant: string,
): Outgoing[] {
  const request =
    run && owed(run).find((message) => message.topic === 'ledger' && message.body.id === id);
  return [request ?? commandTo('ledger', { tenant }, { type: 'hold.leave', id, runId })];
}

function commandsOf(run: ActiveRun, sender: Sender): Outgoing[] {
  const { step, id: runId } = run;
  switch (step.at) {
    case 'model':
      // The call's row at the router arbitrates, so the withdrawal need not pass the ledger.
      return run.stopping
        ? [commandTo('models', sender, { type: 'model.withdraw', id: step.id, runId })]
        : [holdRequest(run, step, sender)];
    case 'tools':
      return step.calls.flatMap((call) => callCommands(run, call, sender));
    case 'contract': {
      const check = {
        id: step.id,
        runId,
        text: run.lastAnswer,
        schema: run.definition.output?.schema ?? {},
      };
      return [commandTo('contracts', sender, { type: 'contract.check', ...check })];
    }
    default:
      return [];
  }
}

function holdRequest(run: ActiveRun, step: Step & { at: 'model' }, sender: Sender): Outgoing {
  const { definition, transcript, head } = run;
  const request = commandTo('ledger', sender, {
    type: 'hold.request',
    id: step.id,
    runId: run.id,
    user: head.user ?? null,
    labels: head.labels,
    inputTokenBound: transcript.tokenBound,
    cap: definition.budget ?? {},
    spent: spentAgainstCap(run),
    call: {
      agent: head.agent,
      models: chainOf(run).slice(step.from),
      transcript: transcript.recent,
      maxOutputTokens: definition.maxOutputTokens,
      activeMsLeft: activeMsLeft(run),
      isRepair: run.isRepairing,
      isLive: definition.stream,
    },
  });
  const blobs = transcript.unsaved.map((segment) => ({
    tenant: run.tenant,
    owner: run.id,
    ...segment,
  }));
  return { ...request, blobs };
}

function callCommands(run: ActiveRun, call: Call, sender: Sender): Outgoing[] {
  const { agent, agentVersion, user, labels, starters } = run.head;
  const { tool } = call;
  if (call.phase === 'approval') {
    const ref = { id: call.approvalId, runId: run.id, kind: 'tool_call', callId: call.id } as const;
    if (run.stopping)
      return [commandTo('approvals', sender, { type: 'approval.withdraw', ...ref })];
    const reason = call.by.map((requirement) => requirement.reason).join(' ');
    const stoppedBy = { requirements: call.by, gate: gateOf(run, tool), starters };
    const subject = { callId: call.id, agent, tool, arguments: call.arguments, reason, stoppedBy };
    return [commandTo('approvals', sender, { type: 'approval.request', ...ref, subject })];
  }
  if (call.phase !== 'tool') return [];

  const ref = { id: call.commandId, runId: run.id };
  if (run.stopping) return [commandTo('tools', sender, { type: 'tool.withdraw', ...ref })];
  const { idempotent, leaseSeconds } = toolOf(run, tool);
  const job = {
    callId: call.id,
    isInDoubt: call.inDoubtSince !== undefined,
    agent,
    agentVersion: agentVersion ?? 0,
    tool,
    arguments: call.arguments,
    context: run.context,
    user,
    labels,
    approved: call.approved.map(({ id }) => id),
    idempotent,
    leaseSeconds,
    activeMsLeft: activeMsLeft(run),
  };
  const { asks, thenAsk, inDoubtSince: countedAt } = call;
  if (asks.length === 0) return [commandTo('tools', sender, { type: 'tool.run', ...ref, job })];
  const needsApproval = thenAsk !== undefined;
  return [
    commandTo('ledger', sender, {
      type: 'limit.request',
      ...ref,
      job,
      asks,
      needsApproval,
      countedAt,
    }),
  ];
}

function spanOf(run: RunState): Outgoing {
  const { head, ending } = run;
  const span = spanAt(head.span, 'orchestrator', {
    name: `invoke_agent ${head.agent}`,
    start: run.createdAt,
    end: run.ending ? run.endedAt : null,
    attributes: {
      [ATTRIBUTE.operation]: 'invoke_agent',
      [ATTRIBUTE.agent]: head.agent,
      [ATTRIBUTE.agentVersion]: head.agentVersion?.toString(),
      [ATTRIBUTE.run]: run.id,
      [ATTRIBUTE.resumedFrom]: head.resumedFrom,
      [ATTRIBUTE.outcome]: ending?.status,
      [ATTRIBUTE.error]: ending?.status === 'failed' ? ending.error.code : undefined,
      [ATTRIBUTE.runCostUsd]: ending && toUsd(run.spent.nanos),
    },
  });
  return spansTo({ tenant: run.tenant, runId: run.id }, [span]);
}
