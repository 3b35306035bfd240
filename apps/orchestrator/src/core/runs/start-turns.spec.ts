import 'reflect-metadata';
import { StartTurns } from './start-turns.ts';

/** The pause after a start of `noisy`, whose turns have queued for so many milliseconds each. */
async function pauseAfter(queuedMs, others, writeMs = 0) {
  let steady = 100_000;
  const pauses = [];
  const clock = { now: () => 100_000, steady: () => steady, after: (ms) => pauses.push(ms) };
  const peek = ({ id }) => ({ lastHeardAt: clock.now() - 500 - queuedMs[id] });
  const turns = new StartTurns({ clock }, { host: { peek } });
  for (const tenant of others) await turns.take(tenant, async () => undefined);
  const answerOf = (_ms, runId) => ({ type: 'model.finished', runId, activeMs: 500 });
  turns.noteDelays(queuedMs.map(answerOf).map((body) => ({ tenant: 'noisy', body })));
  await turns.take('noisy', async () => (steady += writeMs));
  return pauses;
}

it.each([
  ['alone', [400], [], []],
  ['beside another', [40], ['quiet'], [20]],
  ['whose turns queue briefly', [30], ['quiet'], []],
  ['with one turn that did not queue', [400, 0], ['quiet'], []],
  ['that wait a minute for a model', [60_000], ['quiet'], [1940]],
  ['with no answer yet, whose start is stored slowly', [], ['quiet'], [140], 100],
  ['whose start is stored slowly, alone', [], [], [], 100],
])('paces the starts of a tenant %s', async (_when, ...[queuedMs, others, pauses, writeMs]) =>
  expect(await pauseAfter(queuedMs, others, writeMs)).toEqual(pauses),
);
