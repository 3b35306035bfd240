import 'reflect-metadata';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Config, PriceList } from '@belay/config';
import { deriveId, Durable, systemClock } from '@belay/durable';
import { BudgetDefinition } from '@belay/messages';
import { digest, SqliteFile, sqliteItems, SqliteStore, Store } from '@belay/store';
import { createLog } from '@belay/telemetry';
import { BudgetEvents } from '../budgets/budget-events.ts';
import { Budgets } from '../budgets/budgets.ts';
import { LedgerConsumer } from '../holds/ledger.consumer.ts';
import { Ledger } from '../holds/ledger.ts';
import { IdleCounters } from '../holds/idle-counters.ts';
import { SpendProjection } from '../spend/spend-projection.ts';
import { SpendReport } from '../spend/spend-report.ts';
import { UserErasures } from './user-erasures.ts';

const [tenant, ANN, NOW] = ['t', 'ann@example.com', Date.UTC(2026, 0, 1, 12, 30)];
const ALIAS = expect.stringMatching(/^erased:[0-9a-f]{32}$/);
const PLAIN = { hash: digest(ANN).slice(0, 32), limit: deriveId('limit', ANN) };
const config = Config.of({ models: { model: { provider: 'scripted' } } });
const admin = { tenant, actor: { name: 'admin', via: 'key' } };
const chargeOf = (outputTokens) => ({ model: 'model', inputTokens: 0, outputTokens, nanos: '0' });

let folder, file, store, durables;
beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), 'belay-ledger-'));
  file = join(folder, 'belay.db');
  [store, durables] = [new Store(new SqliteStore(new SqliteFile(file))), []];
});
afterEach(async () => {
  await Promise.all(durables.map((durable) => durable.stop()));
  await store.close();
  rmSync(folder, { recursive: true });
});

/** A new process on the same store. */
async function start() {
  const [inbox, sent] = [[], []];
  const send = async (messages) =>
    messages.forEach((one) => (one.topic === 'ledger' ? inbox.push(one) : sent.push(one.body)));
  const [clock, log] = [{ ...systemClock, now: () => NOW }, createLog('test', 'silent')];
  const durable = new Durable({ store, clock, send, log, sweepEveryMs: 1e6 });
  durables.push(durable);
  const [idleCounters, events] = [new IdleCounters(durable), new BudgetEvents(durable)];
  const ledger = new Ledger(durable, config, await PriceList.load(config), idleCounters);
  const projection = new SpendProjection(durable, ledger);
  const erasures = new UserErasures(durable, ledger, idleCounters, projection, events);
  const consumer = new LedgerConsumer(ledger, events, erasures);
  const budgets = new Budgets(durable, config, ledger, idleCounters);

  /** Gives its last answer. Each of the ledger's own comes twice. */
  async function hear(body, steps = Infinity) {
    await consumer.onMessages([{ tenant, id: body.type, body }]);
    for (let i = 0; i < steps && inbox.length > 0; i++) {
      const batch = inbox.splice(0);
      await consumer.onMessages([...batch, ...batch]);
    }
    return sent.findLast(({ type }) => /^(model|tool)\.|^erased$/.test(type));
  }
  const hold = (id, user, tokens) =>
    hear({
      ...{ type: 'hold.request', id, runId: id, user, labels: { customer: user, team: 'a' } },
      ...{ inputTokenBound: 0, cap: {}, spent: chargeOf(0) },
      call: { agent: 'refund', models: ['model'], maxOutputTokens: tokens },
    });
  const close = ({ id, grant }) =>
    hear({
      ...{ type: 'hold.close', id, runId: id },
      ...{ grant: grant.number, charges: [chargeOf(grant.worstCase.outputTokens)] },
    });
  return {
    ...{ hear, hold, close, budgets, events },
    spend: async (...args) => close(await hold(...args)),
    save: (name, terms) => budgets.save(admin, name, BudgetDefinition.parse(terms)),
    erase: (steps) => hear({ type: 'user.erase', user: ANN, runId: 'run' }, steps),
    async report(query) {
      const all = { groupBy: 'user', timeZone: 'UTC', limit: 9, ...query };
      const { items } = await new SpendReport(ledger, projection).report(tenant, all);
      return items.map(({ key, outputTokens }) => [key, outputTokens]);
    },
    give: (id, amount) =>
      hear({
        ...{ type: 'limit.request', id, runId: id, job: { tool: 'refund' }, needsApproval: false },
        asks: [{ counter: PLAIN.limit, amount, max: '10', period: 'total', action: 'deny' }],
      }),
  };
}

async function homesOf(...texts) {
  const homes = new Set();
  for await (const item of sqliteItems(file)) {
    if (texts.some((text) => JSON.stringify(item).includes(text)))
      homes.add(item.journal ?? item.table ?? 'blobs');
  }
  return [...homes].sort();
}

it('takes a name out of everything, and keeps the sums and the counts', async () => {
  const first = await start();
  await first.save('each', { tokens: 100, scope: { user: '*' }, thresholds: [10] });
  await first.save('hers', { tokens: 90, scope: { user: ANN } });
  await first.spend('a', ANN, 30);
  const open = await first.hold('open', ANN, 20);
  // Enough for a snapshot, and for several steps.
  for (let i = 0; i < 210; i++) await first.spend(`b${i}`, 'bob', i === 0 ? 7 : 0);
  await first.report();
  expect(await homesOf(ANN)).toEqual(['budget_events', 'ledgers', 'ledgers_snapshots', 'spend']);

  // One process dies after a step, and another goes on.
  await first.erase(1);
  const next = await start();
  await next.close(open);
  expect(await next.hear({ type: 'erase.step', step: 2 })).toMatchObject({
    type: 'erased',
    runId: 'run',
  });
  expect(await homesOf(ANN, PLAIN.hash)).toEqual([]);

  await store.table('ledgers_snapshots').remove([{ tenant, id: 'ledger' }]);
  const replayed = await start();
  const cutHour = { from: '2026-01-01T12:01:00Z' };
  for (const query of [{}, cutHour, { groupBy: 'label:customer' }])
    expect(await replayed.report(query)).toEqual([
      ['bob', 7],
      [ALIAS, 50],
    ]);
  expect((await replayed.events.list(tenant, 'each', { limit: 9 })).items).toMatchObject([
    { data: { user: ALIAS } },
  ]);
  expect([
    await replayed.budgets.get(tenant, 'each', ANN),
    await replayed.budgets.get(tenant, 'hers'),
  ]).toMatchObject([{ spentTokens: 50 }, { spentTokens: 50, scope: { user: ALIAS } }]);
  expect((await replayed.hold('again', ANN, 45)).error.message).toContain('"hers" is 90 tokens');
  expect((await replayed.save('hers', { tokens: 95, scope: { user: ANN } })).spentTokens).toBe(50);
});

it('tells of a threshold that an open hold passes after the erasure', async () => {
  const ledger = await start();
  await ledger.save('each', { tokens: 100, scope: { user: '*' } });
  const open = await ledger.hold('open', ANN, 90);
  await ledger.erase();
  await ledger.close(open);
  const { items } = await ledger.events.list(tenant, 'each', { limit: 9 });
  expect([items, await homesOf(ANN)]).toMatchObject([[{ data: { user: ALIAS } }], []]);
});

/** A charge, and a user's counters of a budget and a limit, as format 1 left them. */
async function storeFormat1(where) {
  const counter = (spent) => ({ spent, held: '0', holders: 0, round: 0, usedAt: NOW, changes: 2 });
  const counters = {
    [`budget.1.tokens.${PLAIN.hash}`]: counter('60'),
    [PLAIN.limit]: counter('8'),
  };
  const budget = { ...BudgetDefinition.parse({ tokens: 100, scope: { user: '*' } }), number: 1 };
  const account = { runId: 'r', agent: 'refund', user: ANN, labels: {}, grantedAt: NOW };
  const events = [
    { type: 'budget.saved', name: 'each', budget, by: admin.actor },
    { type: 'hold.closed', id: 'old', spend: { account, charge: chargeOf(60) } },
    ...Object.entries(counters).map(([key, counter]) => ({ type: 'counter.set', key, counter })),
    ...(where === 'rows' ? [{ type: 'counters.shelved', keys: Object.keys(counters) }] : []),
  ];
  const bodyOf = (fields) => ({ tenant, version: 1, body: JSON.stringify({ v: 1, ...fields }) });
  await store
    .journal('ledgers')
    .append([{ id: 'ledger', ...bodyOf({ at: NOW, before: 0, events }) }]);
  if (where === 'rows')
    await store
      .table('counters')
      .put(Object.entries(counters).map(([id, state]) => ({ id, ...bodyOf({ state }) })));
}

it.each(['books', 'rows'])(
  'goes on from what format 1 left in the %s, erased or not',
  async (where) => {
    await storeFormat1(where);
    async function expectCounts(ledger, id) {
      expect((await ledger.budgets.get(tenant, 'each', ANN)).spentTokens).toBe(60);
      expect((await ledger.hold(id, ANN, 41)).type).toBe('model.deny');
      expect((await ledger.give(id, '3')).type).toBe('tool.deny');
    }
    const ledger = await start();
    await expectCounts(ledger, 'before');
    await ledger.erase();
    expect(await homesOf(ANN, PLAIN.hash, PLAIN.limit)).toEqual([]);
    await expectCounts(await start(), 'after');
    expect(await ledger.report()).toEqual([[ALIAS, 60]]);
  },
);
