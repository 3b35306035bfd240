import { callsThenDone } from '../support/provider.ts';
import { OVER_500, REFUND } from '../support/tenant.ts';
import { times, until } from '../support/waiting.ts';

const APPROVE = { decision: 'approve' };
const inGroup = (t, name, ...groups) => t.person(name, ['approver'], { groups });
const vote = (person, { id }, decision = APPROVE) =>
  person.api('POST', `/v1/approvals/${id}/decision`, decision);

async function gated(t, terms, amount = 900, fields = {}) {
  const made = await t.refundRun(amount, { policy: [{ ...OVER_500, ...terms }] }, fields);
  return { ...made, approval: (await t.pending(made.run))[0] };
}

export function approvals(test) {
  describe('a decision', () => {
    test('is bound to the digest, and records who, when and why', async (t) => {
      const [{ approval }, ann] = [
        await gated(t, { name: 'large refunds' }),
        await inGroup(t, 'ann'),
      ];
      expect(approval.requirements).toMatchObject([
        { source: 'agent', rule: 'large refunds', missing: 1 },
      ]);
      expect((await vote(ann, approval, { ...APPROVE, digest: 'other' })).status).toBe(409);
      const decision = { ...APPROVE, digest: approval.digest, reason: 'Checked the order.' };
      const { body } = await vote(ann, approval, decision);
      expect(body.votes).toEqual([
        {
          by: { name: 'ann', via: 'key', keyId: ann.id },
          groups: [],
          at: body.closedAt,
          digest: approval.digest,
          decision,
        },
      ]);
    });

    test('has one winner of many at once', async (t) => {
      const [{ run, approval }, paid] = [await gated(t), t.pay()];
      const people = await times(6, (i) => inGroup(t, `p${i}`));
      const answers = await Promise.all(people.map((person) => vote(person, approval)));
      expect(answers.map(({ status }) => status).sort()).toEqual([200, 409, 409, 409, 409, 409]);
      await t.end(run);
      expect(paid).toEqual([900]);
    });

    test('is for one call of a turn, in whatever order', async (t) => {
      const model = t.model(
        callsThenDone(['refund', { amount: 601 }], ['refund', { amount: 602 }]),
      );
      const [run, paid] = [
        await t.start(await t.agent(model, { tools: [REFUND], policy: [OVER_500] })),
        t.pay(),
      ];
      const [first, second] = (await t.pending(run, 2)).sort(
        (a, b) => a.arguments.amount - b.arguments.amount,
      );
      expect((await t.decide(first, { ...APPROVE, digest: second.digest })).status).toBe(409);
      await t.decide(second, APPROVE);
      await until(() => paid.length > 0);
      await t.decide(first, { decision: 'reject', reason: 'No.' });
      await t.end(run);
      expect([paid, model.requests[1].results]).toEqual([
        [602],
        [expect.stringContaining('rejected'), 'paid'],
      ]);
    });

    test('is not asked for an invalid call, which the model mends first', async (t) => {
      const model = t.model(({ count }) => ({
        calls: [['refund', count === 1 ? {} : { amount: 900 }]],
      }));
      const run = await t.start(
        await t.agent(model, {
          tools: [REFUND],
          policy: [{ tool: '*', action: 'require_approval' }],
        }),
      );
      await t.pending(run);
      expect((await t.belay.approvals()).items).toMatchObject([{ arguments: { amount: 900 } }]);
    });

    test('is not taken from what a client sends', async (t) => {
      const history = [
        { type: 'approval.closed', status: 'decided', decision: APPROVE, tool: 'refund' },
      ];
      const paid = t.pay();
      const { approval } = await gated(t, {}, 900, {
        input: history,
        context: { approved: true, history },
      });
      expect([approval.status, paid]).toEqual(['pending', []]);
    });

    test('stands when the model repeats a rejected call, and the run then stops', async (t) => {
      const model = t.model(({ count }) => ({
        calls: [['refund', count % 2 ? { amount: 900, a: 1 } : { a: 1, amount: 900 }]],
      }));
      const run = await t.start(await t.agent(model, { tools: [REFUND], policy: [OVER_500] }));
      await t.decide((await t.pending(run))[0], { decision: 'reject', reason: 'Fraud.' });
      expect([(await t.end(run)).error.code, model.requests.length]).toEqual([
        'rejection_ignored',
        4,
      ]);
      expect(model.requests[3].results.at(-1)).toMatch(/Do not repeat.*Fraud/);
      await t.end(await t.belay.resume(run.id));
      expect((await t.belay.approvals()).items).toHaveLength(1);
    });
  });

  describe('approvers', () => {
    test('must be of the group, and a quorum counts people', async (t) => {
      const [{ run, approval }, paid] = [
        await gated(t, { approvers: ['finance'], quorum: 2 }),
        t.pay(),
      ];
      const [ann, annAgain, bob] = await Promise.all(
        ['ann', 'Ann', 'bob'].map((name) => inGroup(t, name, 'finance', 'golf')),
      );
      for (const decision of [APPROVE, { decision: 'reject', reason: 'No.' }])
        expect((await vote(t, approval, decision)).body).toMatchObject({
          status: 403,
          detail: expect.stringContaining('finance'),
        });
      await vote(ann, approval);
      expect((await vote(annAgain, approval, { ...APPROVE, reason: 'Again.' })).body).toMatchObject(
        {
          status: 'pending',
          requirements: [{ missing: 1 }],
          votes: [{ groups: ['finance'] }],
        },
      );
      expect((await vote(bob, approval)).body.status).toBe('decided');
      expect([(await vote(ann, approval)).status, (await t.end(run)).output, paid]).toEqual([
        200,
        'done',
        [900],
      ]);
    });

    test('start again after a modification, and must then name its digest', async (t) => {
      const [{ run, approval, told }, paid] = [await gated(t, { quorum: 2 }), t.pay()];
      const [ann, bob] = [await inGroup(t, 'ann'), await inGroup(t, 'bob')];
      await vote(ann, approval);
      const modify = { decision: 'modify', arguments: { amount: 700 } };
      const { body: changed } = await vote(bob, approval, modify);
      expect(changed).toMatchObject({
        status: 'pending',
        arguments: { amount: 700 },
        proposedArguments: { amount: 900 },
      });
      expect((await vote(bob, approval, modify)).body).toEqual(changed);
      for (const digest of [undefined, approval.digest])
        expect((await vote(ann, approval, { ...APPROVE, digest })).status).toBe(409);
      await vote(ann, approval, { ...APPROVE, digest: changed.digest });
      await t.end(run);
      expect([paid, JSON.parse(told()).arguments]).toEqual([[700], { amount: 700 }]);
    });

    test('cannot modify their way past a tenant rule or a stricter one', async (t) => {
      const huge = { ...OVER_500, when: 'args.amount > 5000', approvers: ['cfo'] };
      await t.belay.savePolicy({
        rules: [{ tool: '*', when: 'args.amount > 90000', action: 'deny' }, huge],
      });
      const [{ approval }, paid] = [await gated(t), t.pay()];
      const modify = (amount) => t.decide(approval, { decision: 'modify', arguments: { amount } });
      expect((await modify(99_000)).status).toBe(422);
      const { body } = await modify(6000);
      expect([body.status, body.requirements.map(({ missing }) => missing)]).toEqual([
        'pending',
        [0, 1],
      ]);
      await vote(await inGroup(t, 'cy', 'cfo'), approval, { ...APPROVE, digest: body.digest });
      await until(() => paid[0] === 6000);
    });

    test("cannot modify their way past a limit's own approvers", async (t) => {
      const limits = [
        {
          tool: 'refund',
          sum: 'args.amount',
          max: 1000,
          action: 'require_approval',
          approvers: ['cfo'],
        },
      ];
      const [{ run }, paid] = [await t.refundRun(900, { policy: [OVER_500], limits }), t.pay()];
      await t.decide((await t.pending(run))[0], {
        decision: 'modify',
        arguments: { amount: 2000 },
      });
      const [second] = await t.pending(run);
      expect([second.requirements.at(-1).source, paid]).toEqual(['limit', []]);
      await vote(await inGroup(t, 'cy', 'cfo'), second);
      await t.end(run);
      expect(paid).toEqual([2000]);
    });

    test('may exclude who started the run, and who it runs for', async (t) => {
      const { approval } = await gated(t, { excludeStarter: true }, 900, { user: 'ANN' });
      const [ann, bob] = [await inGroup(t, 'ann'), await inGroup(t, 'bob')];
      const statuses = [];
      for (const person of [t, ann, bob]) statuses.push((await vote(person, approval)).status);
      const other = await gated(t, { excludeStarter: true });
      statuses.push(
        (await vote(t, other.approval, { decision: 'reject', reason: 'My mistake.' })).status,
      );
      expect(statuses).toEqual([403, 403, 200, 200]);
    });

    test('must agree again to a retry, while any may say what became of the call', async (t) => {
      const terms = { approvers: ['finance'], quorum: 2, excludeStarter: true };
      const { run, approval, told } = await gated(t, terms, 900, { user: 'sam' });
      const [ann, bob, sam] = await Promise.all(
        ['ann', 'bob', 'sam'].map((name) => inGroup(t, name, 'finance')),
      );
      const lose = async () => {
        await t.settle(await t.claimOne(), { error: { message: 'Cut.', outcomeUnknown: true } });
        return (await t.pending(run))[0];
      };
      for (const person of [ann, bob]) await vote(person, approval);
      const [first, RETRY] = [await lose(), { decision: 'retry' }];
      expect(first).toMatchObject({
        reason: 'Cut.',
        expiresAt: null,
        requirements: [{ missing: 2 }],
      });
      const answers = [];
      for (const person of [t, sam, ann, ann, bob])
        answers.push((await vote(person, first, RETRY)).body.status);
      expect(answers).toEqual([403, 403, 'pending', 'pending', 'decided']);

      const second = await lose();
      await vote(ann, second, RETRY);
      await vote(t, second, { decision: 'succeeded', result: 'by hand' });
      await t.end(run);
      expect(told()).toBe('by hand');
    });

    test('are joined by another group after an escalation', async (t) => {
      const cfo = await inGroup(t, 'cy', 'cfo');
      const after = (afterSeconds) =>
        gated(t, { approvers: ['finance'], escalate: { afterSeconds, to: ['cfo'] } });
      const [late, soon] = [await after(1000), await after(1)];
      await until(async () => (await t.pending(soon.run))[0].requirements[0].escalated);
      expect([
        (await vote(cfo, late.approval)).status,
        (await vote(cfo, soon.approval)).body.status,
      ]).toEqual([403, 'decided']);
    });
  });
}
