import type { Belay, Page, Run } from '@belay/sdk';
import { type Business, dollars } from '../business/business.ts';
import { BUDGET } from '../business/orders.ts';
import type { Brokers } from '../stack/brokers.ts';
import type { Member } from '../stack/member.ts';
import { sleep, within } from '../waiting.ts';
import { type Ending, endingOf, type Evidence, type RunSeen, type Witness } from './evidence.ts';
import { paidOut } from './judge.ts';

/** For what trails the runs. The list may take 5 minutes to ask about a run whose end it missed. */
const TRAILING_LIMIT_MS = 330_000;
const ASK_EVERY_MS = 1000;
const READERS = 20;
const STATUSES = ['completed', 'failed', 'cancelled'] as const;
/** The approver says yes to it, whatever its total. */
const LAST_ORDER = 'B-1';

type Told = [order: string, ending: Ending][];

export interface Sources {
  business: Business;
  members: Member[];
  brokers: Brokers | undefined;
}

async function allOf<Item>(read: (after?: string) => Promise<Page<Item>>): Promise<Item[]> {
  let { items, next } = await read();
  while (next) {
    const page = await read(next);
    [items, next] = [items.concat(page.items), page.next];
  }
  return items;
}

async function listed(belay: Belay): Promise<Told> {
  const runs = await allOf((after) => belay.runs({ after, limit: 1000 }));
  return runs.filter(({ endedAt }) => endedAt).map((run) => [run.id, endingOf(run)]);
}

/** The orders that the shop paid, and of which the audit trail has no refund. */
async function unaudited({ business: { belay, shop } }: Sources): Promise<string[]> {
  let missing: string[] = [];
  await within(
    TRAILING_LIMIT_MS,
    async () => {
      const records = await allOf((after) =>
        belay.audit({ type: 'tool.finished', after, limit: 1000 }),
      );
      const known = new Set(
        records.map(({ runId, data }) => data.tool === 'issue_refund' && runId),
      );
      missing = shop.payments.flatMap(({ order, isPaid }) =>
        isPaid && !known.has(order) ? order : [],
      );
      return missing.length === 0;
    },
    ASK_EVERY_MS,
  );
  return missing;
}

async function readEvents(belay: Belay, runs: RunSeen[]): Promise<void> {
  const queue = runs.values();
  const read = async (): Promise<void> => {
    for (const { order, endings } of queue) {
      const { items } = await belay.events(order, { limit: 1000 });
      endings.events = items.flatMap(({ type, data }) =>
        STATUSES.filter((status) => type === `run.${status}`).map((status) =>
          endingOf({ ...data, status }),
        ),
      );
    }
  };
  await Promise.all(Array.from({ length: READERS }, read));
}

/** Asks again until the witness knows of every run, or the time is up. */
async function hear(witness: Witness, runs: RunSeen[], ask: () => Promise<Told>): Promise<void> {
  await within(
    TRAILING_LIMIT_MS,
    async () => {
      const byOrder = new Map(runs.map(({ order }) => [order, [] as Ending[]]));
      for (const [order, ending] of await ask()) byOrder.get(order)?.push(ending);
      for (const { order, endings } of runs) endings[witness] = byOrder.get(order) ?? [];
      return [...byOrder.values()].every((told) => told.length > 0);
    },
    ASK_EVERY_MS,
  );
}

async function hearResults(brokers: Brokers, runs: RunSeen[]): Promise<void> {
  const values: string[] = [];
  const reader = await brokers.follow('belay.results', values);
  await hear('results', runs, async () =>
    values.map((value) => JSON.parse(value) as Run).map((run) => [run.id, endingOf(run)]),
  );
  await reader.stop();
}

async function settledBudget(belay: Belay): Promise<Evidence['budget']> {
  await within(TRAILING_LIMIT_MS, async () => (await belay.budget(BUDGET)).heldTokens === 0);
  const { spentUsd, heldUsd } = await belay.budget(BUDGET);
  const cents = (usd: string): number => Math.round(Number(usd) * 100);
  return { spentCents: cents(spentUsd), heldCents: cents(heldUsd) };
}

/** No route shows what a limit holds, so one more refund asks for all the room that should be left. */
async function isRoomFree({ belay, caps, shop, customers }: Business): Promise<boolean> {
  const room = caps.refunds - paidOut(shop);
  if (room <= 0) return true;
  await belay.saveBudget(BUDGET, { usd: dollars(2 * caps.modelCents + 100) });
  shop.totals.set(LAST_ORDER, room);
  await Promise.race([customers.ask(LAST_ORDER), sleep(TRAILING_LIMIT_MS)]);
  return paidOut(shop) === caps.refunds;
}

export async function gather(sources: Sources): Promise<Evidence> {
  const { business, members, brokers } = sources;
  const { belay, caps, customers, provider, shop, approver } = business;
  const runs = [...customers.runs];
  const ended = runs.filter(({ endings }) => endings.customer);
  const [budget, unauditedPayments] = await Promise.all([
    settledBudget(belay),
    unaudited(sources),
    readEvents(belay, ended),
    hear('list', ended, () => listed(belay)),
    brokers && hearResults(brokers, ended),
  ]);
  return {
    caps,
    runs,
    budget,
    unauditedPayments,
    modelCalls: [...provider.calls],
    payments: [...shop.payments],
    consents: approver.consents,
    forgottenDecisions: [...approver.forgotten],
    isRoomFree: await isRoomFree(business),
    crashes: members.flatMap(({ name, crashes }) => crashes.map((crash) => `${name} ${crash}`)),
  };
}
