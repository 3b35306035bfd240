import { verifyExport } from '@belay/audit';
import { inTurn } from '../support/provider.ts';
import { newTenant, OVER_500, REFUND, request } from '../support/tenant.ts';
import { until } from '../support/waiting.ts';

/** A run with an approval, a tool call and a repair, which has ended. */
export async function eventfulRun(t) {
  const model = t.model(inTurn([['refund', { amount: 900 }]], 'no JSON', '```json\n{}\n```'));
  const output = { schema: { type: 'object' } };
  const run = await t.start(await t.agent(model, { tools: [REFUND], policy: [OVER_500], output }));
  await t.decide((await t.pending(run))[0], { decision: 'approve' });
  await t.settle(await t.claimOne(), { result: 'paid' });
  return t.end(run);
}

/** Its spans' kinds and its records' types, once they are all there. */
export async function reportsOf(t, run) {
  const named = (spans, start) => spans.filter(({ name, end }) => end && name.startsWith(start));
  const { spans } = await t.trace(run, (all) =>
    Object.entries({ invoke_agent: 1, approval: 1, check_output: 2 }).every(
      ([start, count]) => named(all, start).length >= count,
    ),
  );
  const records = await t.audit(
    (all) =>
      ['tool.finished', 'approval.closed'].every((wanted) =>
        all.some(({ type }) => type === wanted),
      ),
    `&runId=${run.id}`,
  );
  return [
    spans.map(({ name }) => name.split(' ')[0]).sort(),
    records.map(({ type }) => type).sort(),
  ];
}

export const resultsOf = (stack, run) =>
  stack.topics.read.results.map(({ value }) => JSON.parse(value)).filter(({ id }) => id === run.id);

export const republished = (stack) =>
  until(async () => {
    const { body } = await request(stack.url, stack.adminKey, 'GET', '/v1/republishing');
    return body.finishedAt && body;
  });

export const chainOf = async (t) =>
  verifyExport((await t.api('GET', '/v1/audit/export')).text.trimEnd().split('\n'));

export function republishing(test) {
  test.alone('republishing repeats recent results, and stores nothing twice', async (_t, stack) => {
    // On the old store, an earlier test's new topics would count as a loss.
    await stack.restart(stack.newPlace());
    const t = await newTenant(stack);
    const old = await t.run(await t.agent('echo'));
    stack.aheadMs += 1000;
    const since = new Date(Date.now() + stack.aheadMs).toISOString();
    const [run, echo] = [await eventfulRun(t), await t.agent('echo')];
    const reports = await reportsOf(t, run);
    const kept = async () =>
      (await stack.stored()).filter(
        (line) => /^\{"table":"(spans|audit_contents)"/.test(line) && line.includes(run.id),
      );
    const [before, told] = [await kept(), await until(() => resultsOf(stack, run).length)];

    const ask = (body) => request(stack.url, stack.adminKey, 'POST', '/v1/republishing', body);
    expect((await ask({ since: '2999-01-01T00:00:00Z' })).text).toContain('Give a past time.');
    await ask({ since });
    expect(await republished(stack)).toMatchObject({ cause: 'operator', runs: 1, unreadable: 0 });
    await until(() => resultsOf(stack, run).length > told);
    expect(resultsOf(stack, run).at(-1)).toEqual(resultsOf(stack, run)[0]);
    // Its trace follows what was sent again, on the same partition.
    await t.trace(await t.run(echo), ([root]) => root?.end);
    expect([before.length > 0, await kept(), await reportsOf(t, run)]).toEqual([
      true,
      before,
      reports,
    ]);
    expect(resultsOf(stack, old)).toHaveLength(1);
    expect((await chainOf(t)).seq).toBe((await t.audit(() => true)).length);
    expect((await stack.command(['republish'])).output).toMatch(/^It finished .* sent 1 run /);
  });
}
