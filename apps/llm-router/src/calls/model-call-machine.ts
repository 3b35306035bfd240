import { commandTo, type Outgoing } from '@belay/bus';
import type { Erase, Moment, RowMachine } from '@belay/durable';
import { askerOf, type CallHold, type Charge, type Grant } from '@belay/messages';
import type { ModelCommand, ModelOutcome, TimedAttempt } from '@belay/messages';
import { idsOfRun } from '@belay/telemetry';
import { chargeOfLoss } from '../chain/charges.ts';
import type { Call, CallResult, CallRow, ClaimedCall } from './state.ts';

export type CallCommand = Exclude<ModelCommand, { type: 'router.lost' }>;
type Command = CallCommand & {
  owner: string;
  claim: number;
  isQueued: boolean;
  traceparent?: string;
};

export type CallInput =
  | Command
  | Erase
  | { type: 'risk'; charge: Charge | null; passed: TimedAttempt[] }
  /** Its owner no longer has it, and was last heard of then. */
  | { type: 'lapse'; heardAt: number };

const INTERRUPTED = { outcome: { kind: 'interrupted' }, charge: null, activeMs: 0 } as const;

/** Whatever reaches this row first decides whether the call is made, and it is made once. */
export const modelCallMachine: RowMachine<CallRow, CallInput> = {
  name: 'model_calls',
  format: 2,
  migrations: {
    1: ({ state: { grant, ...row } }: { state: { grant: number | null; startedAt?: number } }) => ({
      state: { ...row, claimedAt: row.startedAt, hold: grant === null ? undefined : { grant } },
    }),
  },

  decide(row, input, at) {
    if (!row) return 'runId' in input ? [created(input, at)] : [];
    if (input.type === 'erase')
      return [closed(row, { ...INTERRUPTED, attempts: [], charge: chargeOf(row) })];
    if (row.result) return [];
    switch (input.type) {
      case 'risk':
        return [{ ...row, startedAt: at.now, chargeIfLost: input.charge, passed: input.passed }];
      case 'model.withdraw':
        return row.isWithdrawn ? [] : [{ ...row, isWithdrawn: true }];
      case 'lapse':
        return [closed(row, lapsed(row, input.heardAt))];
      default:
        return [];
    }
  },

  // It is wanted again only for a repeat, a withdrawal or a second model.
  isOver: () => true,
  about: idsOfRun,
  owed: (row) => (row.result ? [answerOf(row, row.result)] : []),
  reply(row, input) {
    if (!row || !('runId' in input)) return [];
    const answers = row.result ? [answerOf(row, row.result)] : [];
    const unused = input.type === 'model.call' && holdOf(input.grant)?.grant;
    if (!unused || unused === row.hold?.grant) return answers;
    const close = { id: row.id, runId: row.runId, grant: unused, charges: [] };
    return [...answers, commandTo('ledger', row, { type: 'hold.close', ...close })];
  },
  dueAt: () => null,
};

export function answerOf(call: Call, { isLapsed, ...result }: CallResult): Outgoing {
  const { id, runId, hold } = call;
  const answer = commandTo(askerOf(id), call, {
    type: 'model.finished',
    id,
    runId,
    hold,
    ...result,
  });
  // Its owner may have sent the real answer, which has been paid for.
  return isLapsed ? { ...answer, id: `lapsed/${id}`, yieldsTo: answer.id } : answer;
}

const chargeOf = (row: CallRow): Charge | null =>
  row.result ? row.result.charge : row.chargeIfLost;

function holdOf({ number, grantedAt, lease, worstCase, prices }: Grant): CallHold | undefined {
  if (grantedAt === undefined) return undefined;
  const { nanos } = lease ?? worstCase;
  return {
    grant: number,
    grantedAt: grantedAt || undefined,
    nanos,
    lease: lease && { ...lease, prices },
  };
}

function created(command: Command, { tenant, now }: Moment): CallRow {
  const { id, runId, traceparent, owner, claim } = command;
  const call = { tenant, id, runId, traceparent };
  if (command.type === 'model.call') {
    const chargeIfLost = command.isQueued ? null : chargeOfLoss(command, 0);
    return { ...call, hold: holdOf(command.grant), owner, claim, claimedAt: now, chargeIfLost };
  }
  // A denial, a withdrawal or the ledger's inquiry came first. The row now fences the call.
  const outcome: ModelOutcome =
    command.type === 'model.deny'
      ? { kind: 'failed', error: command.error, excessTokens: command.excessTokens }
      : INTERRUPTED.outcome;
  return { ...call, result: { ...INTERRUPTED, outcome, attempts: [] } };
}

function closed({ tenant, id, runId, traceparent, hold }: Call, result: CallResult): CallRow {
  return { tenant, id, runId, traceparent, hold, result };
}

function lapsed(row: ClaimedCall, heardAt: number): CallResult {
  const { claimedAt, startedAt: start = claimedAt, chargeIfLost: charge, passed = [] } = row;
  if (!charge) return { ...INTERRUPTED, attempts: [], isLapsed: true };
  const end = Math.max(start, heardAt);
  const detail = 'The router stopped during the call, or its answer was lost.';
  const lost = { model: charge.model, result: 'lost', detail, start, end } as const;
  // Never zero, so that a call that kills its router each time still runs out of time.
  const activeMs = Math.max(end - start, 1000);
  return { ...INTERRUPTED, attempts: [...passed, lost], charge, activeMs, isLapsed: true };
}
