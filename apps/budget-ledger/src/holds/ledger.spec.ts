import 'reflect-metadata';
import { Config, PriceList } from '@belay/config';
import { Durable, systemClock } from '@belay/durable';
import { SqliteFile, SqliteStore, Store } from '@belay/store';
import { createLog } from '@belay/telemetry';
import { SpendProjection } from '../spend/spend-projection.ts';
import { SpendReport } from '../spend/spend-report.ts';
import { Ledger } from './ledger.ts';
import { IdleCounters } from './idle-counters.ts';

const tenant = 't';
const config = Config.of({ models: { model: { provider: 'scripted' } } });
const messageOf = (body) => ({ tenant, id: `${body.type}/${body.id}`, body });

const request = (id, changes) =>
  messageOf({
    type: 'hold.request',
    id,
    runId: `run-${id}`,
    user: null,
    labels: {},
    inputTokenBound: 100,
    cap: { usd: '1' },
    spent: { inputTokens: 0, outputTokens: 0, nanos: '0' },
    call: { agent: 'refund', models: ['model'], maxOutputTokens: 10 },
    ...changes,
  });

const close = (id, grant, outputTokens) =>
  messageOf({
    type: 'hold.close',
    id,
    runId: `run-${id}`,
    grant,
    charges: [{ model: 'model', inputTokens: 0, outputTokens, nanos: '0' }],
  });

let store, durables;
beforeEach(() => {
  [store, durables] = [new Store(new SqliteStore(new SqliteFile(':memory:'))), []];
});
afterEach(() => Promise.all(durables.map((durable) => durable.stop())));

async function replica() {
  const sent = [];
  const send = async (messages) => void sent.push(...messages.map(({ body }) => body));
  const log = createLog('test', 'silent');
  const durable = new Durable({ store, clock: systemClock, send, log, sweepEveryMs: 1e6 });
  durables.push(durable);
  const ledger = new Ledger(
    durable,
    config,
    await PriceList.load(config),
    new IdleCounters(durable),
  );
  return { sent, ledger, spend: new SpendProjection(durable, ledger) };
}

it('puts aside only the hold that cannot be decided, and grants the rest of its group', async () => {
  const { ledger, sent } = await replica();
  const bad = request('b', { spent: { inputTokens: 0, outputTokens: 0, nanos: 'many' } });
  const refusals = await ledger.onMessages([request('a'), bad, request('c')]);
  expect(refusals.map(({ message }) => message.id)).toEqual([bad.id]);
  expect([...(await ledger.booksOf(tenant)).open.keys()].sort()).toEqual(['a', 'c']);
  expect(sent.filter(({ type }) => type === 'model.call').map(({ id }) => id)).toEqual(['a', 'c']);
});

it("sums another replica's charges that lie between its own", async () => {
  const [one, other] = [await replica(), await replica()];
  await one.ledger.onMessages([request('a'), request('b'), request('c')]);
  await one.ledger.onMessages([close('a', 1, 1)]);
  await other.ledger.onMessages([close('b', 2, 10)]);
  await one.ledger.onMessages([close('c', 3, 100)]);

  await one.spend.catchUp(tenant, one.ledger.takeServed().get(tenant));
  let outputTokens = 0;
  for await (const { tally } of one.spend.bucketsIn(tenant, 0, Infinity))
    outputTokens += tally.outputTokens;
  expect(outputTokens).toBe(111);
});

it.each(['key', 'cost'])('pages by %s through an empty label and a missing one', async (order) => {
  const { ledger, spend } = await replica();
  await ledger.onMessages([request('a'), request('b', { labels: { team: '' } })]);
  await ledger.onMessages([close('a', 1, 1), close('b', 2, 1)]);

  const report = new SpendReport(ledger, spend);
  const query = { groupBy: 'label:team', timeZone: 'UTC', order, limit: 1 };
  const first = await report.report(tenant, query);
  const second = await report.report(tenant, { ...query, after: first.next });
  expect([...first.items, ...second.items].map(({ key }) => key)).toEqual([null, '']);
});
