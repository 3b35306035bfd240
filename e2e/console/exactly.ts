import { callsThenDone } from '../support/provider.ts';
import { OVER_500, REFUND } from '../support/tenant.ts';

const REFERENCE = '12345678901234567891';
const TEXT_OR_NULL = { anyOf: [{ type: 'string' }, { type: 'null' }] };
const LETTER = {
  name: 'refund',
  inputSchema: {
    type: 'object',
    properties: {
      amount: { type: 'number' },
      coupon: TEXT_OR_NULL,
      word: TEXT_OR_NULL,
      letter: { type: 'string' },
      orders: { type: 'array' },
    },
  },
};

export function exactly(test) {
  describe('what is sent', () => {
    test('is the edit as it was typed, or nothing', async (page, t) => {
      const proposed = { amount: 900, coupon: 'A', word: 'B', letter: 'Dear Ana,\r\nNo.\r\nBob' };
      const model = t.model(callsThenDone(['refund', proposed]));
      const run = await t.start(await t.agent(model, { tools: [LETTER], policy: [OVER_500] }));
      await page.enter(t.key, `/approvals/${(await t.pending(run))[0].id}`);
      await page.press('Edit');
      await page.getByLabel('coupon').fill('null');
      await page.getByLabel('word').fill('"null"');
      await page.getByLabel('letter').fill('Dear Ana,\nYes.\nSorry.\nBob');
      await page.getByLabel('orders').fill(`[${REFERENCE}]`);
      await page.press('Approve with changes');
      expect(await page.getByRole('alert').innerText()).toContain(`${REFERENCE} would lose digits`);
      await page.getByLabel('orders').fill(`["${REFERENCE}"]`);
      await page.press('Approve with changes');
      expect((await t.claimOne()).arguments).toEqual({
        amount: 900,
        coupon: null,
        word: 'null',
        letter: 'Dear Ana,\r\nYes.\r\nSorry.\r\nBob',
        orders: [REFERENCE],
      });
    });

    test("is every digit of a lost result's reference", async (page, t) => {
      const { run, told } = await t.refundRun(5);
      await t.settle(await t.claimOne(), { error: { message: 'Cut off.', outcomeUnknown: true } });
      await page.enter(t.key, `/approvals/${(await t.pending(run))[0].id}`);
      await page.act('It took effect', { Result: REFERENCE }, 'Record it');
      await t.end(run);
      expect(told()).toBe(REFERENCE);
    });

    test('is a name from the list, a pattern, or another that was confirmed', async (page, t) => {
      await t.agent('echo', { name: 'ops', tools: [REFUND] });
      await page.enter(t.key);
      const dialog = page.getByRole('dialog');
      const choose = (label, option) =>
        dialog.getByLabel(label, { exact: true }).selectOption({ label: option });
      await page.press('Pause');
      await choose('Tool', 'refund');
      await choose('Agent', 'Another name or pattern…');
      await page.getByLabel("The agent's name").fill('Ops');
      await page.sees('No agent matches Ops');
      await page.press('Pause', dialog);
      expect([page.writes, await page.violations()]).toEqual([[], []]);
      await page.getByLabel("The agent's name").fill('op*');
      await page.press('Pause', dialog);
      await page.sees('Paused: the tool refund of the agent op*.');

      await page.visit('/spend');
      await page.press('New budget');
      await page.getByLabel('Name', { exact: true }).fill('next');
      await page.getByLabel('Cap in dollars').fill('5');
      await choose('Agent', 'Another name…');
      await page.getByLabel("The agent's name").fill('Ops');
      await page.getByLabel('No agent matches Ops').check();
      await page.press('Save');
      await page.sees('Ops', page.card('Budgets').getByRole('table'));

      await page.visit('/keys');
      await page.press('New key');
      await dialog.getByLabel('Name', { exact: true }).fill('shop');
      await page.getByLabel('caller:').check();
      await page.getByLabel('ops', { exact: true }).check();
      await page.getByLabel('Other agents').fill('o?s');
      await page.press('Make the key');
      await page.sees('ops, o?s', page.getByRole('row', { name: /^shop/ }));
    });
  });
}
