import { defineWorkflow, tool, ToolError } from '@belay/sdk';
import { z } from 'zod';
import { callsThenDone, inTurn, says } from '../support/provider.ts';
import { OVER_500, REFUND } from '../support/tenant.ts';
import { times, until } from '../support/waiting.ts';
import { PHONE } from './browser.ts';

const AMOUNT = z.object({ amount: z.number() });
const head = (page) => page.locator('.page-head');

export function truly(test) {
  describe('a screen says what is so', () => {
    test('of a long inbox, which stays live and keeps its place', async (page, t) => {
      const flow = await t.workflow([{ tool: 'refund', arguments: { amount: '{{ input }}' } }], {
        tools: [REFUND],
        policy: [OVER_500],
      });
      await times(55, (i) => t.start(flow, { input: 1000 + i, user: `user-${i}` }));
      await page.enter(t.key, '/approvals');
      await page.sees(/^55$/, page.getByRole('navigation', { name: 'Sections' }));
      await page.press('Show more');
      await t.start(flow, { input: 7777, user: 'zoe' });
      await page.getByRole('link', { name: /7777/ }).click();
      await page.sees('zoe', page.card('refund'));
      expect(await page.locator('.inbox-list').evaluate((list) => list.scrollTop)).toBeGreaterThan(
        1000,
      );

      await page.setViewportSize(PHONE.viewport);
      await page.follow('← All approvals');
      await page.getByRole('link', { name: /7777/ }).click();
      await page.follow('← All approvals');
      await until(() => page.evaluate('scrollY > 1000'));
      await page.getByLabel('Search').fill('zoe');
      await page.keyboard.press('Enter');
      await until(async () => (await page.locator('.inbox li').count()) === 1);
      await t.belay.cancelAll({ all: true });
    });

    test('of votes, and of a pause over the call', async (page, t) => {
      const { run } = await t.refundRun(
        900,
        { policy: [{ ...OVER_500, quorum: 3 }] },
        { user: 'cy' },
      );
      const [{ id }] = await t.pending(run);
      const [ana, ben] = await Promise.all(
        ['ana', 'ben'].map((name) => t.person(name, ['approver'])),
      );
      await ana.belay.decide(id, { decision: 'approve' });
      await ben.belay.decide(id, { decision: 'modify', arguments: { amount: 800 } });
      await ben.belay.pause({ tool: 'refund' });
      await page.enter(ana.key, `/approvals/${id}`);
      await page.sees(/cancelled vote to approve by ana/);
      await page.sees('ben has paused the tool refund');
      await page.press('Edit');
      await page.press('Approve with changes');
      await page.sees('needs 1 more');
      expect(await page.flaws()).toEqual([]);
      await page.visit('/');
      await page.sees('Paused: the tool refund');
      expect(await page.getByRole('button', { name: 'Lift' }).count()).toBe(0);
    });

    test("of a workflow's steps, and of a resumption", async (page, t) => {
      let isOpen = false;
      function run({ amount }) {
        if (amount === 2 && !isOpen) throw new ToolError('The bank is closed.');
        return 'paid';
      }
      t.serve([tool({ name: 'refund', input: AMOUNT, run })]);
      const pay = { id: 'pay', tool: 'refund', arguments: { amount: '{{ item }}' } };
      const steps = [
        { id: 'list', value: [1, 3, 2] },
        { map: '{{ previous }}', concurrency: 1, steps: [pay] },
        { id: 'last', value: 1 },
      ];
      const failed = await t.run(await t.workflow(steps, { tools: [REFUND] }));
      await page.enter(t.key, `/runs/${failed.id}`);
      await page.sees(/succeeded × 2\s*tool failed × 1/);
      expect(await page.locator('.node:not(.reached)').allInnerTexts()).toEqual([
        expect.stringMatching(/value: last\s+1$/),
      ]);
      isOpen = true;
      await page.act('Resume');
      await page.sees('completed', head(page));
      await page.goBack();
      await page.sees('Resumed as');
      expect(await page.getByRole('button', { name: 'Resume' }).count()).toBe(0);
      expect(await page.flaws()).toEqual([]);

      const broken = await t.run(await t.workflow([{ value: '{{ input.missing.key }}' }]));
      await page.visit(`/runs/${broken.id}`);
      await page.sees('An expression of this workflow has failed');
      expect(await page.getByRole('button', { name: 'Resume' }).count()).toBe(0);
    });

    test('of an open run: its cost, its line, its worker and its end', async (page, t) => {
      const model = t.model(callsThenDone(['refund', { amount: 5 }]));
      const child = await t.agent(model, { tools: [REFUND] });
      const run = await t.start(await t.workflow([{ agent: child }]), { threadId: 'one' });
      const queued = await t.start(await t.agent('echo'), { threadId: 'one' });
      const { runId } = await t.waitFor(run, 'child');
      await t.waitFor({ id: runId }, 'tool');
      const cost = `[title="$${(await t.belay.get(runId)).usage.costUsd}"]`;
      await page.enter(t.key, '/runs');
      const rowOf = (id) => page.locator('tr', { has: page.locator(`a[title="${id}"]`) });
      await page.sees('queued', rowOf(queued.id));
      await page.sees('child', rowOf(runId));
      await rowOf(run.id).locator(cost).waitFor();
      expect(await page.flaws()).toEqual([]);
      await page.visit('/threads/one');
      await page.sees('queued', page.locator('.message').last());
      await page.visit(`/runs/${runId}`);
      await page.sees('No worker has asked for refund lately.');
      const call = await t.claimOne();
      await page.visit(`/runs/${run.id}`);
      await page.locator('.facts').locator(cost).waitFor();
      await page.act('Cancel run');
      await page.sees('cancelling', head(page));
      await t.settle(call, { result: 'paid' });
      await page.sees('cancelled', head(page));
    });

    test('of an async workflow, whose call finishes later and whose code changes', async (page, t) => {
      const tokens = [];
      const run = (_args, { token, later }) => (
        tokens.push(token),
        later({ timeoutSeconds: 3600 })
      );
      const refund = tool({ name: 'refund', input: AMOUNT, run });
      const flowOf = (amount) =>
        defineWorkflow({ name: 'flow', tools: [refund] }, async (flow) => {
          await flow.step('look it up', () => 'found');
          return flow.tool(refund, { amount });
        });
      await t.belay.saveAgent(flowOf(5));
      const worker = t.serve(flowOf(5).tools);
      const started = await t.start('flow');
      await page.enter(t.key, `/runs/${started.id}`);
      await page.sees('Its worker has begun it.');
      expect(await page.locator('.call > .row').allInnerTexts()).toEqual([
        expect.stringMatching(/look it up\s+succeeded$/),
        expect.stringMatching(/^refund\s+finishes later$/),
      ]);
      await page.sees('execute_tool flow_step: look it up');
      await worker.stop();
      t.serve(flowOf(6).tools, { onError: () => undefined });
      await t.belay.finishCall(tokens[0], { result: 'paid' });
      await page.sees('It waits for a worker with the code that it began with.');
      expect(await page.flaws()).toEqual([]);
      t.serve(flowOf(5).tools);
      await page.sees('completed', head(page));
    });

    test('of what a fork took over, and of a changed call in the audit', async (page, t) => {
      t.pay();
      const model = t.model(callsThenDone(['refund', { amount: 700 }]));
      const run = await t.start(await t.agent(model, { tools: [REFUND], policy: [OVER_500] }));
      await t.decide((await t.pending(run))[0], { decision: 'modify', arguments: { amount: 100 } });
      await t.end(run);
      const { id } = (await t.api('POST', `/v1/runs/${run.id}/fork`, {})).body;
      await page.enter(t.key, `/runs/${id}`);
      await page.sees('which was made with other arguments');
      expect(await page.locator('ins').innerText()).toBe('100');
      await page.visit('/audit?max=100');
      await page.sees('changed', page.locator('tbody'));
      expect([await page.locator('tbody tr').count(), await page.flaws()]).toEqual([1, []]);
    });

    test(
      'of spend over years, of a cap on each user, and of a key that expires',
      async (page, t) => {
        const agent = await t.agent(t.model(says('Hello.')));
        await t.belay.saveBudget('each', {
          usd: '50',
          tokens: 100_000,
          period: 'month',
          scope: { user: '*' },
        });
        for (const user of ['ana', 'ben', 'ben']) await t.run(agent, { user });
        const { spentTokens } = await t.settled('each', { user: 'ben' });
        await t.belay.saveBudget('each', {
          usd: '50',
          tokens: spentTokens,
          period: 'month',
          scope: { user: '*' },
        });
        await t.run(agent, { user: 'ben' });
        await page.enter(t.key, '/spend?by=user&since=2020-01-01');
        await page.sees('Fullest: ben');
        await page.card('Spend by month').locator('.chart i').waitFor();
        await page.sees('ana', page.card('Where it went'));
        expect(await page.card('Where it went').locator('tbody a').allInnerTexts()).toEqual([
          'ben',
          'ana',
        ]);
        expect(await page.flaws()).toEqual([]);
        await page.follow('each');
        await page.sees('100%', page.card('Fullest users'));
        await page.sees('for the user "ben"', page.card('Runs that it refused'));
        expect(await page.flaws()).toEqual([]);

        await page.visit('/keys');
        await page.press('Revoke');
        await page.sees("No other admin's key is listed");
        await page.press('Back');
        await page.press('New key');
        await page.getByLabel('Name', { exact: true }).fill('vera');
        await page.getByLabel('viewer:').check();
        await page.getByLabel('Expires').fill('2090-06-01');
        await page.press('Make the key');
        await page.locator('time[datetime="2090-06-01T18:29:59.999Z"]').waitFor();
      },
      { timezoneId: 'Asia/Kolkata' },
    );

    test("of a playground, which stubs a team's tools and keeps its edits", async (page, t) => {
      const model = t.model(inTurn([['refund', { amount: 5 }]], 'Paid.'));
      const flow = await t.workflow([{ agent: await t.agent(model, { tools: [REFUND] }) }]);
      await page.enter(t.key, `/agents/${flow}?tab=playground`);
      await page.getByLabel('Input', { exact: true }).fill('Refund me.');
      await page.getByLabel('What refund gives').fill('as if');
      await page.press('Run');
      await until(() => model.requests.at(-1)?.results[0] === 'as if');
      await page.card('Trial').getByRole('link').first().click();
      await page.card('Waterfall').waitFor();
      await page.goBack();
      await page.sees('Output', page.card('Trial'));
      expect(await page.getByLabel('What refund gives').inputValue()).toBe('as if');
    });
  });
}
