import { commandTo, type Outgoing, spansTo } from '@belay/bus';
import type { Moment } from '@belay/durable';
import { askerOf } from '@belay/messages';
import { ATTRIBUTE, placeSpan, spanAt } from '@belay/telemetry';
import { checkClaims, modelDenial, toolDenial } from './assess.ts';
import type { PreparedRequest } from './decide-holds.ts';
import { excessOf } from './excess.ts';
import type { Books } from './state.ts';

const OVERDUE_MS = 60_000;

export function owed({ callbacks, notices }: Books, tenant: string): Outgoing[] {
  return [
    ...[...callbacks].map(([id, { runId, traceparent, number }]) =>
      commandTo(askerOf(id), { tenant, traceparent }, { type: 'hold.ready', id, runId, number }),
    ),
    ...[...notices].map(([id, event]) =>
      commandTo(
        'ledger',
        { tenant },
        { type: 'threshold.passed', id, runId: event.data.runId, event },
      ),
    ),
  ];
}

/** No timeout frees a hold. Whoever knows what it has cost is asked, when that is overdue. */
export function inquiries({ open }: Books, { tenant, now }: Moment): Outgoing[] {
  return [...open]
    .filter(([, { grantedAt }]) => now - grantedAt >= OVERDUE_MS)
    .map(([id, { kind, runId, traceparent, grant }]) => {
      const sender = { tenant, traceparent };
      if (kind === 'tool') return commandTo('tools', sender, { type: 'tool.inquire', id, runId });
      return askerOf(id) === 'runs'
        ? commandTo('runs', sender, { type: 'hold.inquire', id, runId, grant: grant.number })
        : commandTo('models', sender, { type: 'model.inquire', id, runId });
    });
}

/**
 * The prompt or job passes through and is not stored, so it is sent only in reply to its request.
 * A denial goes the same way: the call's row decides between it and an earlier grant.
 */
export function passOn(
  books: Books,
  request: PreparedRequest,
  { tenant, now }: Moment,
): Outgoing[] {
  const { id, runId, traceparent } = request;
  if (books.tickets.has(id) || books.callbacks.has(id)) return [];
  const hold = books.open.get(id);
  const claims = hold ? [] : checkClaims(books, request, now);
  const sender = { tenant, traceparent };
  const withSpan = (
    command: Outgoing,
    name: string,
    outcome: string,
    attributes = {},
  ): Outgoing[] => {
    const span = spanAt(placeSpan(traceparent, `hold ${id}`), 'budget-ledger', {
      name,
      start: hold?.askedAt ?? now,
      end: hold?.grantedAt ?? now,
      attributes: { [ATTRIBUTE.outcome]: outcome, ...attributes },
    });
    return [spansTo({ tenant, runId }, [span]), command];
  };

  if (request.type === 'limit.request') {
    const name = `limit ${request.job.tool}`;
    const outcome = hold ? undefined : toolDenial(request, claims);
    if (outcome)
      return withSpan(
        commandTo('tools', sender, { type: 'tool.deny', id, runId, outcome }),
        name,
        outcome.kind,
      );
    const run = { type: 'tool.run', id, runId, job: request.job } as const;
    return hold
      ? withSpan(commandTo('tools', sender, { ...run, grant: hold.grant.number }), name, 'granted')
      : [];
  }
  if (hold?.kind === 'model') {
    const grant = { ...hold.grant, grantedAt: hold.grantedAt };
    const { call } = request;
    return [commandTo('models', sender, { type: 'model.call', id, runId, call, grant })];
  }
  const error = modelDenial(request, claims);
  if (!error) return [];
  const excessTokens = error.code === 'budget_exceeded' ? excessOf(request, claims) : undefined;
  return withSpan(
    commandTo('models', sender, { type: 'model.deny', id, runId, error, excessTokens }),
    'hold',
    'denied',
    {
      [ATTRIBUTE.error]: error.code,
    },
  );
}
