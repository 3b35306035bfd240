import { commandTo, type Outgoing, spansTo } from '@belay/bus';
import type { Machine, Moment } from '@belay/durable';
import { type Bodies, type Charge, type Grant, type HoldRequest, toUsd } from '@belay/messages';
import { ATTRIBUTE, placeSpan, spanAt } from '@belay/telemetry';
import { Map as PersistentMap } from 'immutable';
import { denialOf, type Prices, worstCaseOf } from './assess.ts';

const OVERDUE_MS = 60_000;
const CHECK_EVERY_MS = 30_000;

/** Whose spend it is, and when it counts. */
export interface Account {
  runId: string;
  agent: string;
  user: string | null;
  grantedAt: number;
}

interface Hold extends Account {
  grant: Grant;
  traceparent?: string;
}

/** A tenant's open holds. Closed ones are forgotten, so the state does not grow with history. */
export interface Holds {
  grants: number;
  open: PersistentMap<string, Hold>;
}

type PricedRequest = HoldRequest & { prices: Prices; traceparent?: string };
export type LedgerInput = PricedRequest | Exclude<Bodies['ledger'], HoldRequest>;

export type LedgerEvent =
  | { type: 'hold.granted'; id: string; hold: Hold }
  | { type: 'hold.closed'; id: string; account: Account; charge: Charge | null };

const NO_HOLDS: Holds = { grants: 0, open: PersistentMap() };

export const ledgerMachine: Machine<Holds, LedgerInput, LedgerEvent> = {
  name: 'ledgers',
  format: 1,

  decide({ grants, open } = NO_HOLDS, input, { now }) {
    if (input.type === 'tick') return [];
    const { id } = input;
    const held = open.get(id);

    if (input.type === 'hold.close') {
      if (!held) return [];
      const { grant, traceparent, ...account } = held;
      // A request repeated after its close is granted anew. The router does not call again, and
      // reports the first grant, so the second hold closes at nothing.
      const charge = input.billed?.grant === grant.number ? input.billed.charge : null;
      return [{ type: 'hold.closed', id, account, charge }];
    }

    const { runId, agent, user, prices, traceparent } = input;
    if (held || denialOf(input, prices)) return [];
    const grant = { number: grants + 1, worstCase: worstCaseOf(input, prices), prices };
    return [
      {
        type: 'hold.granted',
        id,
        hold: { runId, agent, user, grantedAt: now, grant, traceparent },
      },
    ];
  },

  evolve: ({ grants, open } = NO_HOLDS, event) =>
    event.type === 'hold.granted'
      ? { grants: event.hold.grant.number, open: open.set(event.id, event.hold) }
      : { grants, open: open.delete(event.id) },

  // The prompt passes through and is not stored, so a call is sent only in reply to its request.
  owed: () => [],

  reply({ open } = NO_HOLDS, input, at) {
    if (input.type === 'hold.request') return passOn(input, open.get(input.id), at);
    if (input.type !== 'tick') return [];
    return [...open]
      .filter(([, { grantedAt }]) => at.now - grantedAt >= OVERDUE_MS)
      .map(([id, { runId, traceparent }]) =>
        commandTo(
          'models',
          { tenant: at.tenant, traceparent },
          { type: 'model.inquire', id, runId },
        ),
      );
  },

  dueAt: ({ open }, now) => (open.isEmpty() ? null : now + CHECK_EVERY_MS),
};

/** A denial goes to the router too: the call's row there decides between it and an earlier grant. */
function passOn(
  request: PricedRequest,
  hold: Hold | undefined,
  { tenant, now }: Moment,
): Outgoing[] {
  const { id, runId, call, prices, traceparent } = request;
  const sender = { tenant, traceparent };
  const error = hold ? undefined : denialOf(request, prices);
  const at = hold?.grantedAt ?? now;
  const span = spanAt(placeSpan(traceparent, `hold ${id}`), 'budget-ledger', {
    name: 'hold',
    start: at,
    end: at,
    attributes: {
      [ATTRIBUTE.outcome]: hold ? 'granted' : 'denied',
      [ATTRIBUTE.heldUsd]: hold && toUsd(hold.grant.worstCase.nanos),
      [ATTRIBUTE.error]: error?.code,
    },
  });
  const messages = [spansTo({ tenant, runId }, [span])];
  if (hold)
    messages.push(
      commandTo('models', sender, { type: 'model.call', id, runId, call, grant: hold.grant }),
    );
  if (error) messages.push(commandTo('models', sender, { type: 'model.deny', id, runId, error }));
  return messages;
}

export function reviveHolds(json: unknown): Holds {
  const { grants, open } = json as { grants: number; open: Record<string, Hold> };
  return { grants, open: PersistentMap(open) };
}
