import { commandTo, type Outgoing } from '@belay/bus';
import { schemaText, type ToolJob } from '@belay/messages';
import { digest } from '@belay/store';
import { gateOf, toolOf } from '../../runs/gate.ts';
import { isOwnStep, traitsOfStep } from '../body/own-steps.ts';
import { replayOf, withSealedRounds } from '../body/replay.ts';
import { isHeldForClient } from '../client/client-calls.ts';
import { codeSettingsOf } from '../code/decide-code.ts';
import { withSealed } from '../model/transcript.ts';
import { activeMsLeft, type ActiveRun, type Call, isCalledOff } from '../state.ts';
import { knowledgeTermsOf } from './lookups.ts';
import { isOpenForWorker, unjudgedOf } from './repeats.ts';
import { childTermsOf, viaOf } from './team.ts';

export interface Sender {
  tenant: string;
  traceparent: string;
}

const schemaDigests = new WeakMap<object, string>();

function schemaDigestOf(schema: object): string {
  if (!schemaDigests.has(schema)) schemaDigests.set(schema, digest(schemaText(schema)));
  return schemaDigests.get(schema) as string;
}

/** What every job of the run has in common. */
export function jobOf(
  run: ActiveRun,
  tool: string,
): Omit<ToolJob, 'callId' | 'arguments' | 'idempotent' | 'leaseSeconds'> {
  const { agent, agentVersion, user, labels, restores, held } = run.head;
  const { context, state } = run;
  return {
    agent,
    agentVersion: agentVersion ?? 0,
    tool,
    draft: held?.draft,
    isReserved: (held?.draft && held.tools?.includes(tool)) || undefined,
    via: viaOf(run.head),
    user,
    labels,
    context,
    state,
    activeMsLeft: activeMsLeft(run),
    approved: [],
    isInDoubt: false,
    restores,
  };
}

function approvalCommand(
  run: ActiveRun,
  call: Call & { phase: 'approval' },
  sender: Sender,
): Outgoing {
  const { agent, starters } = run.head;
  const { tool } = call;
  const ref = { id: call.approvalId, runId: run.id, kind: 'tool_call', callId: call.id } as const;
  if (isCalledOff(run, call))
    return commandTo('approvals', sender, { type: 'approval.withdraw', ...ref });
  const reason = call.by.map((requirement) => requirement.reason).join(' ');
  const stoppedBy = { requirements: call.by, gate: gateOf(run, tool), starters };
  const subject = {
    callId: call.id,
    agent,
    via: viaOf(run.head),
    tool,
    arguments: call.arguments,
    reason,
    ...stoppedBy,
  };
  return commandTo('approvals', sender, { type: 'approval.request', ...ref, subject });
}

function toolCommand(run: ActiveRun, call: Call & { phase: 'tool' }, sender: Sender): Outgoing {
  const ref = { id: call.commandId, runId: run.id };
  const tool = toolOf(run, call.tool);
  const child = childTermsOf(run, tool, call.arguments);
  // A worker's call is left to finish, but a child might wait for ever.
  if (run.stopping ?? (call.isCalledOff && child))
    return commandTo('tools', sender, { type: 'tool.withdraw', ...ref });
  const job = {
    ...jobOf(run, call.tool),
    ...(child && { child, state: undefined }),
    ...(tool.mcp && { mcp: tool.mcp, state: undefined }),
    ...(tool.http && { http: tool.http, state: undefined }),
    ...(tool.kind === 'skill' && { isOfSkill: true, state: undefined }),
    ...(tool.kind === 'knowledge' && {
      knowledge: knowledgeTermsOf(run, call.tool, call.arguments),
      state: undefined,
    }),
    ...(run.client && { isForClient: true }),
    callId: call.idempotencyKey ?? call.id,
    arguments: call.arguments,
    // Its row hands nothing out, so it has no doubts to put to an operator.
    idempotent: tool.idempotent || tool.kind === 'client',
    readOnly: tool.readOnly,
    schemaDigest: tool.kind ? undefined : (tool.schemaDigest ?? schemaDigestOf(tool.inputSchema)),
    leaseSeconds: tool.leaseSeconds,
    approved: call.approved,
    starters: run.head.starters,
    isInDoubt: call.inDoubtSince !== undefined,
    ...(isOwnStep(run, call.tool) &&
      run.body && { ...traitsOfStep(call.arguments), replay: replayOf(run.body) }),
  };
  const { asks, thenAsk, inDoubtSince: countedAt } = call;
  if (asks.length === 0) return commandTo('tools', sender, { type: 'tool.run', ...ref, job });
  const needsApproval = thenAsk !== undefined;
  return commandTo('ledger', sender, {
    type: 'limit.request',
    ...ref,
    job,
    asks,
    needsApproval,
    countedAt,
  });
}

function codeCommand(run: ActiveRun, sender: Sender): Outgoing[] {
  if (!run.code?.commandId) return [];
  const {
    commandId: id,
    callId,
    seed = callId,
    source,
    shownState: state,
    now,
    told,
    unsaved,
  } = run.code;
  const { timeoutSeconds, memoryMb } = codeSettingsOf(run);
  const tools = run.definition.tools.flatMap(({ name, kind, isHidden }) =>
    kind === 'code' || isHidden ? [] : name,
  );
  const command = commandTo('code', sender, {
    type: 'code.run',
    id,
    runId: run.id,
    source,
    tools,
    state,
    now,
    seed,
    timeoutSeconds,
    memoryMb,
    told,
  });
  return [withSealed(run, unsaved, command)];
}

/** Calls that share a state go to workers one at a time, in the order in which they were made. */
function holderOfState(run: ActiveRun, calls: Call[]): ((call: Call) => boolean) | undefined {
  if (!run.state || run.stopping) return undefined;
  const isForWorker = (call: Call): boolean => isOpenForWorker(run, call);
  const first = calls.find(isForWorker);
  return (call) => call !== first && isForWorker(call);
}

export function callCommands(run: ActiveRun, calls: Call[], sender: Sender): Outgoing[] {
  const isHeld = holderOfState(run, calls);
  const unjudged = unjudgedOf(run).at(-1);
  return [
    ...calls.flatMap((call) => {
      if (call.phase === 'approval')
        return call.until === undefined ? approvalCommand(run, call, sender) : [];
      if (call.phase !== 'tool' || isHeld?.(call) || isHeldForClient(run, call)) return [];
      const command = toolCommand(run, call, sender);
      return isOwnStep(run, call.tool) ? withSealedRounds(run, command) : command;
    }),
    ...codeCommand(run, sender),
    ...(unjudged
      ? [commandTo('runs', sender, { type: 'calls.judge', id: unjudged.id, runId: run.id })]
      : []),
  ];
}
