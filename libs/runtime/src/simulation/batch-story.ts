import assert from 'node:assert/strict';
import { type Batch, type BatchResult, type Run, toNanos } from '@belay/messages';
import type { Batches } from '@belay/orchestrator';
import { Actors } from './actors.ts';
import type { Witness } from './invariants/facts.ts';
import { checkBooks } from './ledger-promises.ts';
import { plainRefund } from './plots/plain-refund.ts';
import { checkRuns, sumOf } from './promises.ts';
import { ADMIN, agent, REFUND_RULES, SimulatedModels } from './refund-story.ts';
import type { Scenario } from './scenarios.ts';
import { type Account, inWorld, Stage } from './stage.ts';
import type { World } from './world.ts';

// The refund story as one batch. It comes in two pages, meets its cap, and is retried or cancelled.

const ID = 'refunds';
const INPUTS = [900, 40, 40, 900, 40, 40].map((amount, index) => ({ runId: `${index}`, amount }));
/** The first is too low for all inputs. */
const CAPS = ['1.30', '9.00'] as const;
const terms = { ...REFUND_RULES, agent, budgets: {} };

const indexOf = ({ labels }: Run): number => Number(labels['belay.index']);

function checkBatch({ counts, usage, status }: Batch, results: BatchResult[], runs: Run[]): void {
  for (const { index, runId, status: its } of results) {
    const own = runs.filter((run) => indexOf(run) === index);
    const last = own.filter(({ id }) => own.every(({ resumedFrom }) => resumedFrom !== id));
    assert.ok(last.length <= 1, `The input ${index} has two lines of runs`);
    assert.equal(runId, last[0]?.id ?? null, `The result of the input ${index} is not its latest`);
    const isCalledOff = status === 'cancelled' && its === 'cancelled';
    assert.ok(
      its === last[0]?.status || (isCalledOff && last[0]?.status !== 'completed'),
      `The input ${index} is ${its}, and its run is not`,
    );
  }
  const count = (wanted: string): number => results.filter((one) => one.status === wanted).length;
  assert.deepEqual(
    [counts.open, counts.completed, counts.failed, counts.cancelled ?? 0],
    [0, count('completed'), count('failed'), count('cancelled')],
    "The batch's counts are not those of its results",
  );
  const spent = sumOf(runs.map((run) => run.usage.costUsd));
  assert.equal(toNanos(usage.costUsd), spent, "The batch's cost is not that of its runs");
}

/** Runs the story on the real machines. It throws, naming the seed, if an input is lost, repeated or miscounted. */
export function simulateBatch(scenario: Scenario, end: 'retry' | 'cancel'): Promise<Account> {
  let [cap, billed] = [toNanos(CAPS[0]), 0n];
  function stageIn(world: World): Stage {
    const firstRuns = new Map<string, string>();
    // A model knows a run by its input, which was written before the run had an id.
    const billing =
      (witness: Witness): Witness =>
      (fact) => {
        if (fact.type !== 'billed') return witness(fact);
        if ((billed += fact.nanos) > cap)
          world.fail(new Error("P4: the provider billed more than the batch's cap"));
        return witness({ ...fact, runId: firstRuns.get(fact.runId) ?? '' });
      };
    const stage = new Stage(
      world,
      scenario,
      terms,
      (witness) => new SimulatedModels(world, scenario.trouble, billing(witness), plainRefund),
    );
    stage.alsoTell((fact) => {
      if (fact.type === 'run' && fact.event.type === 'run.started' && !fact.event.head.resumedFrom)
        firstRuns.set(`${fact.event.head.batch?.index}`, fact.runId);
    });
    return stage;
  }

  return inWorld(scenario, stageIn, async (stage) => {
    const { world, fleet, history } = stage;
    const ask = <Answer>(request: (batches: Batches) => Promise<Answer>): Promise<Answer> =>
      fleet.call('orchestrator', ({ batches }) => request(batches));
    const read = (): Promise<Batch> => ask((batches) => batches.get(ADMIN, ID));
    async function untilNoneIsOpen(): Promise<void> {
      while ((await read()).counts.open > 0) await world.sleep(3000);
    }
    async function send(cut: number): Promise<void> {
      const first = {
        id: ID,
        agent: agent.name,
        inputs: INPUTS.slice(0, cut),
        total: INPUTS.length,
      };
      await ask((batches) =>
        batches.start(ADMIN, { ...first, concurrency: 2, budget: { usd: CAPS[0] } }),
      );
      await ask((batches) => batches.add(ADMIN, ID, { offset: cut, inputs: INPUTS.slice(cut) }));
    }

    await stage.saveTerms();
    const actors = new Actors(stage);
    for (const role of [actors.worker(), actors.operator()]) role.catch(world.fail);
    await Promise.all([send(4), send(4)]);
    await world.sleep(world.random() * 25_000);
    if (end === 'cancel') {
      if (world.chance(0.5)) await untilNoneIsOpen();
      await ask((batches) => batches.retry(ADMIN, ID, {}));
      await world.sleep(world.random() * 500);
      await ask((batches) => batches.cancel(ADMIN, ID));
    } else {
      if (world.chance(0.5)) await untilNoneIsOpen();
      cap = toNanos(CAPS[1]);
      await ask((batches) => batches.retry(ADMIN, ID, { budget: { usd: CAPS[1] } }));
      await send(2);
    }
    await untilNoneIsOpen();

    const account = await stage.rest();
    const batch = await read();
    const { items } = await ask((batches) => batches.results(ADMIN, ID, { limit: 100 }));
    checkBatch(batch, items, account.results);
    await checkRuns(fleet, account.results, history);
    await checkBooks(fleet, account);
    return account;
  });
}
