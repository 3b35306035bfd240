import type { Bodies } from '@belay/messages';
import { periodOf } from '@belay/rules';
import { thresholdsPassed } from '../budgets/thresholds.ts';
import { checkClaims, type CheckedClaim, modelDenial, toolDenial } from './assess.ts';
import { amountIn, type Request } from './claims.ts';
import type { IdleRead } from './counters.ts';
import { callsToHold } from './leases.ts';
import type { PendingDecision } from './pending-decision.ts';
import type { Hold, RequestOrigin, Share } from './state.ts';

export type PreparedRequest = Request & { idleRead: IdleRead; traceparent?: string };
type Message<Type> = Bodies['ledger'] & { type: Type };

const countersOf = ({ shares }: Hold): string[] => shares.map(({ counter }) => counter);

/** All of a request's claims are granted in one decision, or none is. */
export function onRequest(pending: PendingDecision, request: PreparedRequest): void {
  const { id, runId, traceparent } = request;
  if (pending.books.open.has(id) || pending.books.tickets.has(id)) return;
  const callback = pending.books.callbacks.get(id);
  const freed = pending.leave(id);
  const origin = { runId, traceparent, askedAt: callback?.askedAt ?? pending.now };

  const claims = checkClaims(pending.books, request, pending.now);
  const denial =
    request.type === 'hold.request' ? modelDenial(request, claims) : toolDenial(request, claims);
  // A newcomer goes behind those who wait, or small requests could starve a large one.
  const obstacle = claims.find(
    ({ fit, max, counter }) =>
      fit === 'blocked' || (!callback && max !== undefined && pending.books.lines.has(counter)),
  );
  if (!denial && obstacle) {
    const { counter, count, amount, max } = obstacle;
    pending.set(counter, count);
    pending.record({
      type: 'ticket.queued',
      id,
      ticket: { ...origin, counter, amount: String(amount), max: String(max) },
    });
    freed.push(counter);
  } else if (!denial) grant(pending, request, origin, claims);
  pending.moveLines(freed);
}

function grant(
  pending: PendingDecision,
  request: Request,
  origin: RequestOrigin,
  claims: CheckedClaim[],
): void {
  // Two limits may watch one counter, which counts the call once.
  const distinct = new Map(claims.map((checked) => [checked.counter, checked]));
  const countedAt = request.type === 'limit.request' ? request.countedAt : undefined;
  const calls = request.type === 'hold.request' ? callsToHold(request, claims, pending.now) : 1n;
  const shares = [...distinct.values()].map((checked): Share => {
    const { counter, count, amount, budget, team } = checked;
    if (countedAt === undefined)
      return Object.assign(pending.take(counter, count, amount * calls), { budget, team });
    const isStillCounted =
      periodOf(countedAt, checked) === periodOf(count.usedAt, checked) &&
      amount <= BigInt(count.spent);
    return { ...pending.take(counter, count, 0n), amount: String(isStillCounted ? amount : 0n) };
  });
  const number = pending.nextNumber;
  const grantedAt = pending.now;
  if (request.type === 'limit.request') {
    const isInherited = countedAt !== undefined;
    return pending.record({
      type: 'hold.set',
      id: request.id,
      hold: {
        ...origin,
        grantedAt,
        shares,
        kind: 'tool',
        grant: { number },
        isKept: isInherited,
        isInherited,
      },
    });
  }
  const { id, runId, call, user, labels, prices, undeclared, worstCase } = request;
  const [tokens, nanos] = [amountIn('tokens', worstCase), amountIn('usd', worstCase)];
  const lease =
    calls > 1n ? { tokens: Number(tokens * calls), nanos: String(nanos * calls) } : undefined;
  const hold: Hold = {
    runId,
    traceparent: origin.traceparent,
    askedAt: origin.askedAt,
    grantedAt,
    shares,
    kind: 'model',
    grant: { number, worstCase, prices, undeclared, lease },
    account: { runId, agent: call.agent, user, labels, grantedAt },
  };
  pending.record({ type: 'hold.set', id, hold });
}

/** A request that is repeated after its close is granted anew. No call runs under that grant, so it closes at nothing. */
export function onModelClose(
  pending: PendingDecision,
  { id, grant, ...close }: Message<'hold.close'>,
): void {
  const hold = pending.books.open.get(id);
  if (hold?.kind !== 'model') return pending.moveLines(pending.leave(id));
  if (grant > hold.grant.number) return;
  const charges = grant === hold.grant.number ? close.charges : [];
  const spend = charges.length > 0 ? { account: hold.account, charges } : undefined;
  pending.record({ type: 'hold.closed', id, spend });
  for (const share of hold.shares) {
    const before = pending.counter(share.counter);
    const { unit } = share.budget ?? share.team ?? {};
    const spent = unit ? charges.reduce((sum, charge) => sum + amountIn(unit, charge), 0n) : 0n;
    pending.adjust(share, { held: -BigInt(share.amount), spent, holders: -1 });
    for (const event of thresholdsPassed(pending, share, before, hold.runId))
      pending.record({ type: 'threshold.passed', event });
  }
  pending.moveLines(countersOf(hold));
}

export function onToolKeep(pending: PendingDecision, { id, grant }: Message<'limit.keep'>): void {
  const hold = pending.books.open.get(id);
  if (hold?.kind !== 'tool' || hold.isKept || hold.grant.number !== grant) return;
  pending.record({ type: 'hold.set', id, hold: { ...hold, isKept: true } });
  for (const share of hold.shares)
    pending.adjust(share, { held: -BigInt(share.amount), spent: BigInt(share.amount) });
  pending.moveLines(countersOf(hold));
}

export function onToolClose(
  pending: PendingDecision,
  { id, grant, isKept }: Message<'limit.close'>,
): void {
  const hold = pending.books.open.get(id);
  if (hold?.kind !== 'tool') return;
  pending.record({ type: 'hold.closed', id });
  // A grant that the call did not run under changes nothing.
  const remains = grant === hold.grant.number ? isKept : hold.isInherited;
  for (const share of hold.shares) {
    const amount = BigInt(share.amount);
    const was = hold.isKept ? amount : 0n;
    const stays = remains ? amount : 0n;
    pending.adjust(share, { held: was - amount, spent: stays - was, holders: -1 });
  }
  pending.moveLines(countersOf(hold));
}
