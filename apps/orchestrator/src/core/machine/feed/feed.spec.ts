import 'reflect-metadata';
import { merge, recordsOf } from './feed.ts';

const span = (spanId, end, attributes = {}) => ({ spanId, end, attributes });
const feed = (spans, records = []) => ({
  topic: 'traces',
  body: { runId: 'run', spans, contents: [], records },
});

it('joins the reports of several events, and leaves out what a later one replaces', () => {
  const leadsToChild = span('call', null, { 'belay.run.child_id': 'first try' });
  const merged = merge([
    { topic: 'listings', id: 'started' },
    feed([span('run', null), span('turn', null), leadsToChild], ['decided']),
    { topic: 'notices' },
    feed([span('turn', 5), span('call', 5)], ['finished']),
    { topic: 'listings', id: 'waiting' },
  ]);
  expect(merged).toEqual([
    { topic: 'notices' },
    { topic: 'listings', id: 'waiting' },
    feed(
      [span('run', null), leadsToChild, span('turn', 5), span('call', 5)],
      ['decided', 'finished'],
    ),
  ]);
});

// A journal's events are published again after an upgrade, and the trail knows a repeat by its id alone.
it('gives the audit record of an event the id that every release gives it', () => {
  const run = { head: { agent: 'refund' } };
  const event = { type: 'run.ended', ending: { status: 'cancelled' } };
  const at = { tenant: 'acme', id: 'run-1', seq: 3, now: 1_700_000_000_000 };
  expect(recordsOf({ ...at, event, before: run, after: run })).toMatchObject([
    { id: '18bcfe56800fe89a39192d3f5141273e' },
  ]);
});
