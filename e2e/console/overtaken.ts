import { OVER_500 } from '../support/tenant.ts';
import { PHONE } from './browser.ts';

const NIGHTLY = { input: 'Go.', cron: '0 3 1 1 *' };

async function openApproval(page, t) {
  const { run } = await t.refundRun(4000, { policy: [OVER_500] });
  const [{ id }] = await t.pending(run);
  const ana = await t.person('ana', ['approver']);
  await page.visit(`/approvals/${id}`);
  await page.sees('pending', page.card('refund'));
  return () => ana.api('POST', `/v1/approvals/${id}/decision`, { decision: 'approve' });
}

export function overtaken(test) {
  describe('an action that somebody has overtaken', () => {
    test(
      'says who decided the call, and keeps what was typed',
      async (page, t) => {
        await page.enter(t.key);
        const refusal = 'Your decision was not recorded. ana has already approved this call.';
        for (const [open, submit] of [
          ['Reject', 'Reject'],
          ['Edit', 'Approve with changes'],
        ]) {
          const anaApproves = await openApproval(page, t);
          await page.press(open);
          await page.getByLabel('Reason').fill('No receipt.');
          await anaApproves();
          await page.refresh();
          // The conversation beside it may hear of the decision first.
          await page.sees('by ana', page.card('refund'));
          await page.press(submit);
          await page.sees(refusal);
          expect(await page.getByLabel('Reason').inputValue()).toBe('No receipt.');
          await page.press('Back');
        }

        const anaApproves = await openApproval(page, t);
        await page.route('**/decision', (route) => anaApproves().then(() => route.continue()));
        await page.press('Approve');
        await page.sees(refusal, page.locator('.notices'));
        expect([await page.violations(), await page.overflow()]).toEqual([[], undefined]);
      },
      PHONE,
    );

    test('keeps half an answer, and does not claim to have cancelled', async (page, t) => {
      const run = await t.start(await t.workflow([{ ask: 'Which size?' }]));
      const { questionId } = await t.waitFor(run, 'question');
      await page.enter(t.key, `/runs/${run.id}`);
      await page.getByLabel('Answer').fill('large');
      await page.press('Cancel run');
      await t.api('POST', `/v1/runs/${run.id}/answers`, { questionId, answer: 'small' });
      await page.sees('completed', page.locator('.page-head'));
      await page.press('Cancel run', page.getByRole('dialog'));
      await page.sees('Nothing was cancelled. The run had already completed.');
      await page.keyboard.press('Escape');
      await page.sees('This question is no longer open.');
      expect(await page.getByLabel('Answer').inputValue()).toBe('large');
    });

    test('does not turn Pause into Resume, or pass off a skipped run', async (page, t) => {
      const agent = await t.workflow([{ ask: 'Shall I?' }]);
      await t.belay.saveSchedule('nightly', { agent, ...NIGHTLY });
      await page.enter(t.key, '/schedules');
      const dialog = page.getByRole('dialog');
      await page.act('Run now');
      await page.press('Run now');
      await page.press('Run now', dialog);
      await page.sees('No run was started. An earlier run is still open.', dialog);
      expect(await page.locator('.notices').innerText()).toBe('');
      await page.press('Back');

      await page.press('Pause');
      await (
        await t.person('ana', ['developer'])
      ).belay.pauseSchedule('nightly', { reason: 'Audit' });
      await page.refresh();
      await page.sees('Audit', page.locator('table'));
      await page.press('Pause', dialog);
      await page.sees('ana has already paused it', dialog);
      expect((await t.api('GET', '/v1/schedules/nightly')).body.status).toBe('paused');
    });

    test("does not undo a change to a budget, or move a budget's count", async (page, t) => {
      const terms = { period: 'total', scope: { agent: await t.agent('echo') } };
      await t.belay.saveBudget('cap', { ...terms, usd: '5' });
      await page.enter(t.key, '/spend');
      await page.press('Edit');
      await page.getByLabel('Cap in tokens').fill('900000');
      await t.belay.saveBudget('cap', { ...terms, usd: '50' });
      await t.run(terms.scope.agent);
      await page.refresh();
      await page.sees('$50.00');
      await page.press('Save');
      await page.sees('Somebody has changed or deleted this budget');
      expect(await page.getByLabel('Cap in tokens').inputValue()).toBe('900000');
      await page.press('Back');

      await page.press('Edit');
      await page.sees('It has counted spend, so these stay.');
      await page.getByLabel('Cap in tokens').fill('900000');
      await page.press('Save');
      await page.sees('900,000 tokens');
      await page.press('New budget');
      await page.getByLabel('Name', { exact: true }).fill('cap');
      await page.getByLabel('Cap in dollars').fill('1');
      await page.press('Save');
      await page.sees('A budget has it already');
      expect(await t.belay.budget('cap')).toMatchObject({ ...terms, usd: '50', tokens: 900000 });
    });
  });
}
