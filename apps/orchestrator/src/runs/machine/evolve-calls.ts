import { digestOf } from '@belay/rules';
import { READ_TOOL } from '../presenting.ts';
import type { CallEvent } from './events.ts';
import { toolResultText } from './prompts.ts';
import { type ActiveRun, type Arguments, type Call, callsOf, type Trail } from './state.ts';
import { append } from './transcript.ts';

export const NO_TRAIL: Trail = {
  proposed: null,
  rules: [],
  approvers: [],
  approvals: 0,
  isModified: false,
};

export const callDigestOf = (tool: string, args: unknown): string => digestOf([tool, args]);

export function afterCallEvent(run: ActiveRun, event: CallEvent): Partial<ActiveRun> {
  const call = callsOf(run).find(({ id }) => id === event.callId) as Call;
  const calls = callsOf(run).map((one) => (one === call ? evolveCall(call, event) : one));
  const excerpts =
    'source' in event && event.source
      ? { ...run.excerpts, [call.ref]: event.source }
      : run.excerpts;
  return { ...withCalls(run, calls), excerpts, ...lessonsOf(run, call, event) };
}

/** What the run keeps of a call beyond its turn. */
function lessonsOf(run: ActiveRun, call: Call, event: CallEvent): Partial<ActiveRun> {
  if (event.type !== 'tool.finished') return {};
  if (event.state) return { state: event.state };
  if (event.error?.code === 'outcome_unknown') {
    const unknownCalls = [
      ...(run.remains?.unknownCalls ?? []),
      { callId: call.id, tool: call.tool },
    ];
    return { remains: { unknownCalls } };
  }
  if (event.error?.code !== 'rejected') return {};
  if (event.ruling) return { repeatsOfRejected: run.repeatsOfRejected + 1 };
  return {
    rejections: {
      ...run.rejections,
      [callDigestOf(call.tool, call.trail.proposed)]: event.error.message,
    },
  };
}

export function trailAfter({ trail, phase }: Call, event: CallEvent): Trail {
  const { ruling } = event;
  const given =
    'order' in event ? event.order.arguments : 'arguments' in event ? event.arguments : null;
  const closed = event.type === 'approval.closed' ? event : undefined;
  const names = 'approvers' in event ? (event.approvers ?? []) : [];
  const rules = ruling?.rules ?? closed?.requirements.map(({ rule }) => rule) ?? [];
  return {
    proposed: ruling && phase === 'proposed' && trail.approvals === 0 ? given : trail.proposed,
    rules: [...new Set([...trail.rules, ...rules])],
    approvers: [...new Set([...trail.approvers, ...names])],
    approvals: trail.approvals + Number(event.type === 'approval.requested'),
    isModified: trail.isModified || closed?.decision?.decision === 'modify',
  };
}

export function changedArgumentsOf(call: Call): Arguments | undefined {
  return call.phase === 'tool' && call.trail.isModified ? call.arguments : undefined;
}

function evolveCall(call: Call, event: CallEvent): Call {
  const head = { id: call.id, ref: call.ref, tool: call.tool, trail: trailAfter(call, event) };
  switch (event.type) {
    case 'approval.requested':
      return {
        ...head,
        phase: 'approval',
        approvalId: event.approvalId,
        arguments: event.arguments,
        by: event.by,
      };
    case 'approval.closed':
      return { ...head, phase: 'proposed' };
    case 'tool.requested':
      return { ...head, phase: 'tool', ...event.order, notices: 0 };
    case 'tool.noticed':
      return call.phase === 'tool'
        ? { ...call, notices: event.number, notice: event.notice }
        : call;
    case 'tool.finished': {
      const {
        told: text = toolResultText(event, changedArgumentsOf(call)),
        isExcerpt,
        activeMs,
      } = event;
      const isError = Boolean(event.error ?? event.withheld);
      return { ...head, trail: NO_TRAIL, phase: 'done', text, isError, isExcerpt, activeMs };
    }
  }
}

/** Results enter the transcript together and in the model's order, however they arrived. */
function withCalls(run: ActiveRun, calls: Call[]): Partial<ActiveRun> {
  if (!calls.every((call) => call.phase === 'done')) return { step: { at: 'tools', calls } };
  const isOffered = Object.keys(run.excerpts).some((ref) =>
    calls.every((call) => call.ref !== ref),
  );
  const offering = isOffered ? undefined : calls.find(({ isExcerpt }) => isExcerpt);
  const results = calls.map(({ ref, text, isError }) => ({
    ...(ref === offering?.ref && { offers: READ_TOOL }),
    role: 'tool' as const,
    ref,
    text,
    isError,
  }));
  // Calls that share a state run in turn. Others run side by side, and take as long as the slowest.
  const together = (a: number, b: number): number => (run.state ? a + b : Math.max(a, b));
  return {
    step: { at: 'between' },
    transcript: append(run.transcript, results),
    activeMs: run.activeMs + calls.map(({ activeMs }) => activeMs).reduce(together, 0),
  };
}
