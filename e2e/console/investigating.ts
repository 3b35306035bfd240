import { readFileSync } from 'node:fs';
import { inTurn } from '../support/provider.ts';
import { REFUND } from '../support/tenant.ts';
import { until } from '../support/waiting.ts';

const MARKUP = '<img src=x class=planted>';

export function investigating(test) {
  test("from an order to its run, its request, its thread and its user's erasure", async (page, t) => {
    t.pay();
    await t.belay.saveBudget('each', { usd: '5', period: 'month', scope: { user: '*' } });
    const model = t.model(
      inTurn('Which order?', [['refund', { amount: 5, order: 'A-900' }]], `Paid. ${MARKUP}`),
    );
    const agent = await t.agent(model, {
      name: 'support',
      tools: [REFUND],
      instructions: 'Be kind.',
    });
    const user = `ana/?# ${MARKUP}`;
    await t.run(agent, { input: 'I want my money.', threadId: 'talk', user });
    await t.run(agent, { input: 'The teapot.', threadId: 'talk', user });
    await t.run(await t.agent('echo'), { input: 'Where is A-9001?' });
    await until(async () => (await t.belay.runCounts()).byStatus.completed === 3);

    await page.enter(t.key);
    await page.keyboard.type('/A-900\n');
    await page.sees('partial match', page.locator('tbody tr').last());
    await page.locator('tbody tr').first().getByText('The teapot.').click();
    await page.sees('Output');
    await page.getByRole('link', { name: 'Request' }).last().click();
    await page.sees('Be kind.', page.card('What the model read'));
    const [file] = await Promise.all([page.waitForEvent('download'), page.press('Download')]);
    expect(JSON.parse(readFileSync(await file.path(), 'utf8')).messages).toEqual(
      model.requests.at(-1).messages,
    );
    expect(await page.flaws()).toEqual([]);

    await page.follow('Its run');
    await page.follow('talk');
    await page.sees('Which order?');
    expect(await page.locator('.message > .text').allInnerTexts()).toEqual([
      'I want my money.',
      'Which order?',
      'The teapot.',
      `Paid. ${MARKUP}`,
    ]);
    expect(await page.flaws()).toEqual([]);

    await page.goBack();
    await page.follow(user);
    await page.sees('I want my money.', page.card('Threads'));
    await page.sees('of $5.00', page.card('Caps'));
    expect([await page.locator('.planted').count(), await page.flaws()]).toEqual([0, []]);
    await page.press('Erase');
    await page.getByLabel('I know').check();
    await page.press('Erase for good');
    await page.sees('with 2 runs');
    await until(async () => (await t.belay.runs({ search: 'teapot' })).items.length === 0);
    await page.refresh();
    await page.sees('No run is stored for this user');
  });
}
