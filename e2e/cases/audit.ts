import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { verifyExport } from '@belay/audit';
import { contractStep } from '@belay/sdk';
import { parse } from 'csv-parse/sync';
import { CLI } from '../support/processes.ts';
import { callsThenDone } from '../support/provider.ts';
import { OVER_500, REFUND } from '../support/tenant.ts';
import { until } from '../support/waiting.ts';

const exported = async (t, query = '') =>
  (await t.api('GET', `/v1/audit/export${query}`)).text.trim().split('\n');
const has =
  (type, count = 1) =>
  (records) =>
    records.filter((record) => record.type === type).length >= count;

const belay = (...args) =>
  new Promise((resolve) =>
    execFile(process.execPath, [CLI, ...args], (error, out, err) =>
      resolve({ code: error?.code ?? 0, text: out + err }),
    ),
  );

export function audit(test) {
  describe('the audit trail', () => {
    test('holds every admin change, with who made it', async (t) => {
      const dev = await t.person('dev', ['developer']);
      for (const instructions of ['one', 'two'])
        await dev.belay.saveAgent({ name: 'a', models: ['echo'], instructions });
      await dev.belay.rollBack('a');
      await t.belay.saveBudget('b', { usd: '1' });
      await t.belay.deleteBudget('b');
      const [pause] = await Promise.all([
        dev.belay.pause({ agent: 'a' }),
        t.belay.savePolicy({ models: ['other*'] }),
      ]);
      await dev.belay.cancel((await t.start('a')).id);
      await t.belay.lift(pause.id);
      await dev.belay.resume((await t.run('a')).id);
      await t.belay.revokeKey(dev.id);

      const expected = [
        ...['tenant.created', 'key.created'].map((type) => `${type} operator`),
        ...[
          'key.created',
          'budget.saved',
          'budget.deleted',
          'policy.saved',
          'pause.lifted',
          'key.revoked',
        ].map((type) => `${type} admin`),
        ...[
          'agent.saved',
          'agent.saved',
          'agent.rolled_out',
          'agent.rolled_out',
          'pause.set',
          'run.cancelled',
          'run.resumed',
        ].map((type) => `${type} dev`),
      ];
      const records = await t.audit(({ length }) => length >= expected.length);
      expect(records.map(({ type, actor }) => `${type} ${actor.name}`).sort()).toEqual(
        expected.sort(),
      );
      expect(JSON.stringify(records)).not.toMatch(/belay_|"hash"/);
    });

    test('gives finance a row for each call, as JSON and as CSV', async (t) => {
      const calls = [5, 900, 901, 9999, 'lots'].map((amount) => ['refund', { amount }]);
      const policy = [
        { name: 'absurd', tool: '*', when: 'args.amount > 5000', action: 'deny' },
        { ...OVER_500, name: 'large' },
      ];
      const run = await t.start(
        await t.agent(t.model(callsThenDone(...calls)), { tools: [REFUND], policy }),
        { user: '=cmd()' },
      );
      const [ann] = [await t.person('ann', ['approver']), t.pay()];
      for (const { id, arguments: args } of await t.pending(run, 2))
        await ann.belay.decide(
          id,
          args.amount === 900
            ? { decision: 'modify', arguments: { amount: 600 }, reason: 'Partly.' }
            : { decision: 'reject', reason: 'No.' },
        );
      await t.end(run);

      const records = await t.audit(
        (all) => has('tool.finished', 5)(all) && has('approval.closed', 2)(all),
        `&runId=${run.id}`,
      );
      expect(
        records
          .filter(({ type }) => type === 'policy.decided')
          .map(({ data }) => data.action)
          .sort(),
      ).toEqual(['allow', 'deny', 'invalid', 'require_approval', 'require_approval']);
      expect(records).toContainEqual(
        expect.objectContaining({
          type: 'approval.voted',
          actor: expect.objectContaining({ name: 'ann' }),
          data: expect.objectContaining({ reason: 'Partly.' }),
        }),
      );

      const { items } = await t.belay.actions({ tool: 'refund' });
      const rows = items.map((row) => [
        row.proposedArguments.amount,
        row.arguments?.amount,
        row.rules.join(),
        row.approvers.join(),
        row.outcome,
      ]);
      expect(rows.sort()).toEqual([
        [5, 5, '', '', 'succeeded'],
        [900, 600, 'large', 'ann', 'succeeded'],
        [901, undefined, 'large', 'ann', 'rejected'],
        [9999, undefined, 'absurd', '', 'denied'],
        ['lots', undefined, '', '', 'invalid_arguments'],
      ]);
      const csv = parse((await t.api('GET', '/v1/audit/actions?format=csv')).text, {
        bom: true,
        columns: true,
      });
      expect([
        csv.length,
        csv.find(({ arguments: args }) => args === '{"amount":600}'),
      ]).toMatchObject([5, { user: "'=cmd()", approvers: 'ann' }]);
      for (const query of [{ agent: 'other' }, { to: '2001-01-01' }, { from: '2999-01-01' }])
        expect((await t.belay.actions(query)).items).toEqual([]);
    });

    test('names the limit that denied a call, and who resolved a lost one', async (t) => {
      const definition = { name: 'one', limits: [{ name: 'single', tool: 'refund', max: 1 }] };
      const { run } = await t.refundRun(5, definition);
      await t.settle(await t.claimOne(), { error: { message: 'Cut.', outcomeUnknown: true } });
      await t.decide((await t.pending(run))[0], { decision: 'succeeded', result: 'paid' });
      await t.end(run);
      await t.end((await t.refundRun(6, definition)).run);
      await t.audit(has('tool.finished', 2));
      expect((await t.belay.actions()).items).toMatchObject([
        { outcome: 'succeeded', approvers: ['admin'] },
        { outcome: 'limit_exceeded', rules: ['single'], arguments: null },
      ]);
    });

    test('is checked offline by belay audit verify', async (t, stack) => {
      t.pay();
      await t.end((await t.refundRun(77, {}, { user: 'a\u2028b\u2029c' })).run);
      const lines = await until(async () => {
        const all = await exported(t);
        return all.some((line) => line.includes('tool.finished')) && all;
      });
      const { publicKey } = (await t.api('GET', '/v1/audit/key')).body;
      const verify = (content, ...flags) => {
        writeFileSync(join(stack.folder, t.id), content);
        return belay('audit', 'verify', join(stack.folder, t.id), '--key', publicKey, ...flags);
      };
      const intact = await verify(`\ufeff${lines.join('\r\n')}\r\n\r\n`);
      expect(intact).toMatchObject({ code: 0, text: expect.stringContaining('is intact') });
      expect(await verify(lines.join('\n').replace('amount\\":77', 'amount\\":7'))).toMatchObject({
        code: 1,
        text: expect.stringMatching(/NOT intact.*was edited/),
      });

      const [, seq, hash] = /--after (\d+):(\w+)/.exec(intact.text);
      await t.belay.saveBudget('later', { usd: '1' });
      const next = await until(async () => {
        const all = await exported(t, `?after=${seq}`);
        return all.some((line) => line.includes('budget.saved')) && all;
      });
      expect(JSON.parse(next[0]).after).toBe(Number(seq));
      expect((await verify(next.join('\n'), '--after', `${seq}:${hash}`)).code).toBe(0);
    });

    test('records the rule that stops a custom step or a context block', async (t) => {
      const rules = [
        { name: 'no-review', tool: 'review', action: 'deny' },
        { name: 'ask-first', tool: 'clock', action: 'require_approval' },
      ];
      await t.belay.savePolicy({ rules });
      t.serve(
        ['review', 'clock'].map((name) => contractStep({ name, run: () => ({ action: 'pass' }) })),
      );
      await t.run(
        await t.agent('echo', { input: { processors: [{ type: 'custom', tool: 'review' }] } }),
        { input: 'hi' },
      );
      await t.run(await t.agent('echo', { contextBlocks: [{ name: 'now', tool: 'clock' }] }));
      expect(await t.audit(has('policy.decided', 2), '&type=policy.decided')).toMatchObject([
        {
          data: {
            tool: 'review',
            action: 'deny',
            rules: ['no-review'],
            arguments: { stage: 'input', value: 'hi' },
          },
        },
        { data: { tool: 'clock', action: 'require_approval', rules: ['ask-first'] } },
      ]);
    });

    test('erases the records that come after the erasure of their run', async (t) => {
      const { run } = await t.refundRun(535353);
      expect((await t.api('POST', '/v1/audit/erase', { runId: run.id })).status).toBe(200);
      t.pay();
      await t.end(run);
      const lines = await until(async () => {
        const all = await exported(t);
        return all.filter((line) => /"digest":"\w+"}$/.test(line)).length === 2 && all;
      });
      expect(lines.join()).not.toMatch('535353');
      await until(
        async () => (await verifyExport(await exported(t)).catch(() => ({}))).erased === 2,
      );
    });

    test("still verifies once a run's content is erased", async (t) => {
      t.pay();
      const { id: runId } = await t.end((await t.refundRun(424242)).run);
      await until(
        async () => (await exported(t)).filter((line) => line.includes('424242')).length === 2,
      );
      expect((await t.api('POST', '/v1/audit/erase', { runId })).body).toEqual({ erased: 2 });
      const lines = await exported(t);
      expect(lines.join()).not.toMatch('424242');
      expect([(await verifyExport(lines)).erased, (await t.belay.actions()).items]).toEqual([
        2,
        [],
      ]);
    });
  });
}
