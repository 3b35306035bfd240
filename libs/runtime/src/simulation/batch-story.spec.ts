import 'reflect-metadata';
import { simulateBatch } from './batch-story.ts';
import { calm, faultMix } from './scenarios.ts';
import { misremembering } from './tampering.ts';
import { Dice } from './world.ts';

function scenarioOf(seed) {
  const { rates } = faultMix(new Dice(`batch ${seed}`));
  const always = { duplicate: 0.05, loss: seed % 2 === 0 ? 0.05 : 0 };
  return { ...calm, seed, replicas: 2, trouble: 0.05, rates: { ...rates, ...always } };
}

it.each([
  ['retry', ['completed', 'budget_exceeded', 'resumed']],
  ['cancel', ['completed', 'cancelled', 'resumed']],
])('loses, repeats and miscounts no input of a batch that meets a %s', async (end, wanted) => {
  const met = new Set();
  for (let seed = 1; seed <= 12; seed++) {
    for (const run of (await simulateBatch(scenarioOf(seed), end)).results)
      met.add(run.error?.code ?? run.status).add(run.resumedFrom && 'resumed');
  }
  expect([...met]).toEqual(expect.arrayContaining(wanted));
});

it("fails if a step may be taken on another revision of the batch's row", async () => {
  const sabotage = misremembering('batches', (_batch, { revision }) =>
    revision === undefined ? undefined : { revision },
  );
  const trySeeds = async () => {
    for (let seed = 1; seed <= 50; seed++)
      await simulateBatch({ ...scenarioOf(seed), sabotage }, 'retry');
  };
  await expect(trySeeds()).rejects.toThrow(/The batch's co|[Tt]he input /);
});
