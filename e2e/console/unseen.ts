import { OVER_500 } from '../support/tenant.ts';
import { PHONE } from './browser.ts';

const approveOn = (page) => page.getByRole('button', { name: 'Approve', exact: true });

async function middleOf(locator) {
  const { x, y, width, height } = await locator.boundingBox();
  return [x + width / 2, y + height / 2];
}

async function asking(t, rule = OVER_500) {
  const { run } = await t.refundRun(4000, { policy: [rule] });
  return (await t.pending(run))[0];
}

export function unseen(test) {
  describe('a call that was not seen', () => {
    test(
      'is not approved by the second tap on its row, or on a dialog above it',
      async (page, t) => {
        await asking(t);
        await page.enter(t.key, '/approvals');
        const row = page.getByRole('link', { name: /^refund/ });
        await row.waitFor();
        await page.atOnce(async () => {
          await row.tap();
          await page.touchscreen.tap(...(await middleOf(approveOn(page))));
        });
        await approveOn(page).click({ trial: true });
        await page.press('Reject');
        await page.atOnce(async () => {
          await page.press('Back');
          await page.locator('dialog').waitFor({ state: 'detached' });
          await page.touchscreen.tap(...(await middleOf(approveOn(page))));
        });
        await page.press('Edit');
        expect(page.writes).toEqual([]);
        await page.press('Back');
        await page.press('Approve');
        expect((await t.claimOne()).arguments).toEqual({ amount: 4000 });
      },
      PHONE,
    );

    test('is not decided by Enter in a field, a held key or a double click', async (page, t) => {
      await page.enter(t.key, `/approvals/${(await asking(t)).id}`);
      await page.press('Edit');
      const submit = page.getByRole('button', { name: 'Approve with changes' });
      await page.getByLabel('amount').fill('40');
      await submit.click({ trial: true });
      await page.keyboard.down('Enter');
      await submit.focus();
      await page.keyboard.down('Enter');
      await page.keyboard.up('Enter');
      await page.mouse.move(...(await middleOf(submit)));
      await page.mouse.down({ clickCount: 2 });
      await page.mouse.up({ clickCount: 2 });
      await page.getByLabel('amount').fill('400');
      await submit.click({ trial: true });
      await submit.press('Enter');
      expect([(await t.claimOne()).arguments, page.writes.length]).toEqual([{ amount: 400 }, 1]);
    });

    test('is not approved when it changes or moves under the pointer', async (page, t) => {
      const approval = await asking(t, { ...OVER_500, quorum: 3 });
      const [ana, bob] = await Promise.all(
        ['ana', 'bob'].map((name) => t.person(name, ['approver'])),
      );
      await page.enter(t.key, `/approvals/${approval.id}`);
      for (const [person, decision] of [
        [ana, { decision: 'approve', reason: 'It has a receipt.' }],
        [bob, { decision: 'modify', arguments: { amount: 4999 }, reason: 'With postage.' }],
      ]) {
        await approveOn(page).click({ trial: true });
        await page.atOnce(async () => {
          await person.api('POST', `/v1/approvals/${approval.id}/decision`, decision);
          await page.refresh();
          await page.sees(decision.reason);
          await page.mouse.click(...(await middleOf(approveOn(page))));
          await approveOn(page).press('Enter');
        });
      }
      await approveOn(page).click({ trial: true });
      expect(page.writes).toEqual([]);
      await page.press('Approve');
      await page.sees('You have voted. refund still waits for others.');
    });
  });
}
