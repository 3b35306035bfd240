import assert from 'node:assert/strict';
import { eraseUserOrder } from '@belay/bus';
import { AgentDefinition, BudgetDefinition, toNanos } from '@belay/messages';
import { Actors, unless } from './actors.ts';
import { plainRefund } from './plots/plain-refund.ts';
import { checkRuns, sumOf } from './promises.ts';
import { ADMIN, agent, REFUND_RULES, SimulatedModels, TENANT } from './refund-story.ts';
import type { Scenario } from './scenarios.ts';
import { type Account, inWorld, Stage } from './stage.ts';
import type { World } from './world.ts';

// One user asks for more than a limit and a budget allow, while an admin edits both and erases the
// user. The checks of P4 know only the first terms, so they fail if any edit grants room.

const [AMOUNT, RUNS] = [40, 8];
const USER = `user-${AMOUNT}`;
const LIMIT = { tool: 'refund', sum: 'args.amount', per: 'run.user', max: 100 };
const BUDGET = { usd: '1.5', scope: { user: '*' }, thresholds: [20] };

const agentWith = (limit: object): AgentDefinition =>
  AgentDefinition.parse({ ...agent, limits: [{ ...LIMIT, ...limit }] });
const budgetWith = (changes: object): BudgetDefinition =>
  BudgetDefinition.parse({ ...BUDGET, ...changes });

/** Those that keep the count, and those that must be refused. The first run has been counted by then. */
function editsIn({ world, fleet }: Stage): (() => Promise<unknown>)[] {
  const saveAgent = (limit: object, percent?: number) => () =>
    fleet.call('orchestrator', ({ agents }) => agents.save(ADMIN, agentWith(limit), { percent }));
  const saveBudget = (changes: object) => () =>
    fleet.call('ledger', ({ budgets }) => budgets.save(ADMIN, 'each', budgetWith(changes)));
  return [
    saveAgent({ tool: 'ref*' }),
    saveAgent({ tool: '*und', name: 'refunds' }, 50),
    saveAgent({ tool: 'r?fund', max: 90 }),
    saveAgent({ period: 'day' }),
    saveAgent({ per: 'run.id' }),
    () => fleet.call('orchestrator', ({ agents }) => agents.rollBack(ADMIN, agent.name, 1)),
    saveBudget({ usd: world.pick(['1.2', '1.4']) }),
    saveBudget({ scope: { user: USER } }),
    saveBudget({ period: 'day' }),
    () => fleet.call('ledger', ({ durable }) => durable.send([eraseUserOrder(TENANT, USER)])),
  ];
}

/** A deleted budget caps nothing, so this is done while no run is open. */
async function makeAgain({ fleet }: Stage): Promise<void> {
  await fleet.call('ledger', ({ budgets }) => budgets.delete(ADMIN, 'each'));
  await fleet.call('ledger', ({ budgets }) => budgets.save(ADMIN, 'each', budgetWith({})));
}

/** Runs the story on the real machines. It throws, naming the seed, if an edit grants room or loses a sum. */
export function simulateEdits(scenario: Scenario): Promise<Account> {
  const terms = { ...REFUND_RULES, agent: agentWith({}), budgets: { each: budgetWith({}) } };
  const stageIn = (world: World): Stage =>
    new Stage(
      world,
      scenario,
      terms,
      (witness) => new SimulatedModels(world, scenario.trouble, witness, plainRefund),
    );

  return inWorld(scenario, stageIn, async (stage) => {
    const { world, fleet } = stage;
    const actors = new Actors(stage);
    const read = () => fleet.call('ledger', ({ budgets }) => budgets.get(TENANT, 'each', USER));
    await stage.saveTerms();
    for (const role of [actors.worker(), actors.operator()]) role.catch(world.fail);
    const later = (task: () => Promise<unknown>): Promise<unknown> =>
      world.sleep(world.random() * 20_000).then(task);

    let count = 0;
    const customer = (): Promise<void> => actors.customer(`run-${count++}`, AMOUNT);
    for (; Number((await read()).spentUsd) === 0; await world.sleep(1000))
      if (stage.history.results.size === count) await customer();
    await Promise.all([
      ...Array.from({ length: RUNS }, () => later(customer)),
      ...editsIn(stage).map((edit) => later(edit).catch(unless('validation_failed'))),
    ]);
    await stage.ends(count);
    await stage.rest();
    await makeAgain(stage);
    await Promise.all([customer(), customer()]);
    await stage.ends(count);
    const account = await stage.rest();

    await checkRuns(fleet, account.results, stage.history);
    const cost = sumOf(account.results.map(({ usage }) => usage.costUsd));
    assert.equal(
      toNanos((await read()).spentUsd),
      cost,
      'P4: an edit changed what the user has spent',
    );
    const { total } = await fleet.call('ledger', ({ spend }) =>
      spend.report(TENANT, { groupBy: 'user', timeZone: 'UTC', limit: 10 }),
    );
    assert.equal(toNanos(total.costUsd), cost, 'P7: an erasure changed the sums');
    return account;
  });
}
