import type { Bodies } from '@belay/messages';
import { periodOf } from '@belay/rules';
import { thresholdsPassed } from '../budgets/thresholds.ts';
import { modelDenial, type Standing, standingsOf, toolDenial } from './assess.ts';
import { amountIn, type Request } from './claims.ts';
import type { Unshelved } from './counters.ts';
import type { Draft } from './draft.ts';
import { callsToHold } from './leases.ts';
import type { Asker, Hold, Share } from './state.ts';

export type PreparedRequest = Request & { unshelved: Unshelved; traceparent?: string };
type Message<Type> = Bodies['ledger'] & { type: Type };

const countersOf = ({ shares }: Hold): string[] => shares.map(({ counter }) => counter);

/** All of a request's claims are granted in one decision, or none is. */
export function onRequest(draft: Draft, request: PreparedRequest): void {
  const { id, runId, traceparent } = request;
  if (draft.books.open.has(id) || draft.books.tickets.has(id)) return;
  const callback = draft.books.callbacks.get(id);
  const freed = draft.leave(id);
  const asker = { runId, traceparent, askedAt: callback?.askedAt ?? draft.now };

  const standings = standingsOf(draft.books, request, draft.now);
  const denial =
    request.type === 'hold.request'
      ? modelDenial(request, standings)
      : toolDenial(request, standings);
  // A newcomer goes behind those who wait, or small requests could starve a large one.
  const obstacle = standings.find(
    ({ fit, max, counter }) =>
      fit === 'blocked' || (!callback && max !== undefined && draft.books.lines.has(counter)),
  );
  if (!denial && obstacle) {
    const { counter, count, amount, max } = obstacle;
    draft.set(counter, count);
    draft.record({
      type: 'ticket.queued',
      id,
      ticket: { ...asker, counter, amount: String(amount), max: String(max) },
    });
    freed.push(counter);
  } else if (!denial) grant(draft, request, asker, standings);
  draft.moveLines(freed);
}

function grant(draft: Draft, request: Request, asker: Asker, standings: Standing[]): void {
  // Two limits may watch one counter, which counts the call once.
  const distinct = new Map(standings.map((standing) => [standing.counter, standing]));
  const countedAt = request.type === 'limit.request' ? request.countedAt : undefined;
  const calls = request.type === 'hold.request' ? callsToHold(request, standings, draft.now) : 1n;
  const shares = [...distinct.values()].map((standing): Share => {
    const { counter, count, amount, budget, team } = standing;
    if (countedAt === undefined)
      return Object.assign(draft.take(counter, count, amount * calls), { budget, team });
    const isStillCounted =
      periodOf(countedAt, standing) === periodOf(count.usedAt, standing) &&
      amount <= BigInt(count.spent);
    return { ...draft.take(counter, count, 0n), amount: String(isStillCounted ? amount : 0n) };
  });
  const number = draft.nextNumber;
  const grantedAt = draft.now;
  if (request.type === 'limit.request') {
    const isInherited = countedAt !== undefined;
    return draft.record({
      type: 'hold.set',
      id: request.id,
      hold: {
        ...asker,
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
    traceparent: asker.traceparent,
    askedAt: asker.askedAt,
    grantedAt,
    shares,
    kind: 'model',
    grant: { number, worstCase, prices, undeclared, lease },
    account: { runId, agent: call.agent, user, labels, grantedAt },
  };
  draft.record({ type: 'hold.set', id, hold });
}

/** A request that is repeated after its close is granted anew. No call runs under that grant, so it closes at nothing. */
export function onModelClose(draft: Draft, { id, grant, ...close }: Message<'hold.close'>): void {
  const hold = draft.books.open.get(id);
  if (hold?.kind !== 'model') return draft.moveLines(draft.leave(id));
  if (grant > hold.grant.number) return;
  const charges = grant === hold.grant.number ? close.charges : [];
  const spend = charges.length > 0 ? { account: hold.account, charges } : undefined;
  draft.record({ type: 'hold.closed', id, spend });
  for (const share of hold.shares) {
    const before = draft.counter(share.counter);
    const { unit } = share.budget ?? share.team ?? {};
    const spent = unit ? charges.reduce((sum, charge) => sum + amountIn(unit, charge), 0n) : 0n;
    draft.adjust(share, { held: -BigInt(share.amount), spent, holders: -1 });
    for (const event of thresholdsPassed(draft, share, before, hold.runId))
      draft.record({ type: 'threshold.passed', event });
  }
  draft.moveLines(countersOf(hold));
}

export function onToolKeep(draft: Draft, { id, grant }: Message<'limit.keep'>): void {
  const hold = draft.books.open.get(id);
  if (hold?.kind !== 'tool' || hold.isKept || hold.grant.number !== grant) return;
  draft.record({ type: 'hold.set', id, hold: { ...hold, isKept: true } });
  for (const share of hold.shares)
    draft.adjust(share, { held: -BigInt(share.amount), spent: BigInt(share.amount) });
  draft.moveLines(countersOf(hold));
}

export function onToolClose(draft: Draft, { id, grant, isKept }: Message<'limit.close'>): void {
  const hold = draft.books.open.get(id);
  if (hold?.kind !== 'tool') return;
  draft.record({ type: 'hold.closed', id });
  // A grant that the call did not run under changes nothing.
  const remains = grant === hold.grant.number ? isKept : hold.isInherited;
  for (const share of hold.shares) {
    const amount = BigInt(share.amount);
    const was = hold.isKept ? amount : 0n;
    const stays = remains ? amount : 0n;
    draft.adjust(share, { held: was - amount, spent: stays - was, holders: -1 });
  }
  draft.moveLines(countersOf(hold));
}
