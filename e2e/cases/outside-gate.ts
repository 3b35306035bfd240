import { APIS, outsideAgent, pendingIn, refusalOf } from '../support/outside.ts';
import { callsThenDone, hangs, inTurn, says, speech } from '../support/provider.ts';
import { OVER_500, REFUND } from '../support/tenant.ts';
import { latch, times, until } from '../support/waiting.ts';

const refund = (amount) => ['refund', { amount }];
const amountsOf = ({ calls }) => calls.map(({ args }) => args.amount);
const NO_WAIT = { 'Belay-Wait': '0' };
const GATED = { policy: [OVER_500] };

export const approvalsOf = (t, count = 1) =>
  until(async () => {
    const items = await pendingIn(t);
    return items.length >= count && items;
  });

export function outsideGate(test) {
  describe("the gate, in an outside agent's reply,", () => {
    for (const api of APIS)
      for (const stream of [false, true])
        test(`gives edited arguments, by ${api}${stream ? ' in a stream' : ''}`, async (t, stack) => {
          const model = t.model(callsThenDone(refund(5), refund(4000)));
          const headers = { 'Belay-User': 'ann', 'Belay-Labels': 'team=desk' };
          const name = await t.agent(model, GATED);
          const agent = outsideAgent(stack, t.key, name, { api, stream, headers });
          const work = agent.work('Refund me.');
          const [approval] = await approvalsOf(t);
          await t.decide(approval, { decision: 'modify', arguments: { amount: 400 } });

          expect([await work, agent.last.text]).toEqual([[5, 400], 'done']);
          expect(await t.end({ id: agent.runId })).toMatchObject({
            id: approval.runId,
            ...{ status: 'completed', output: 'done', user: 'ann' },
            ...{ labels: { team: 'desk' }, usage: { costUsd: '0.04' } },
          });
          expect(model.requests[1].results).toEqual([
            'paid',
            expect.stringMatching(/paid.*changed.*400/),
          ]);
        });

    test('records what the client did in the audit trail, the trace and a policy test', async (t, stack) => {
      const name = await t.agent(t.model(callsThenDone(refund(300))));
      const agent = outsideAgent(stack, t.key, name);
      await agent.say();
      await agent.report(() => 'receipt 17');
      await t.audit((all) => all.length > 0, '&type=tool.finished');
      const { items } = (await t.api('GET', '/v1/audit/actions')).body;
      expect(items).toMatchObject([{ arguments: { amount: 300 }, outcome: 'succeeded' }]);
      expect(JSON.stringify(await t.events({ id: agent.runId }))).toContain('receipt 17');
      const names = (spans) => spans.map((span) => span.name.split(' ')[0]).sort();
      const { spans } = await t.trace(
        { id: agent.runId },
        (all) => all.every(({ end }) => end) && names(all).includes('invoke_agent'),
      );
      expect(names(spans)).toEqual(expect.arrayContaining(['chat', 'execute_tool']));
      await until(async () => (await t.belay.runs()).items.length === 1);
      const rule = { tool: 'refund', when: 'args.amount > 100', action: 'deny' };
      const { body } = await t.api('POST', '/v1/policy/test', { tenantRules: [rule] });
      expect(body.changes).toMatchObject([{ runId: agent.runId, tool: 'refund' }]);
    });

    test('streams text while a call waits, and never shows one that was rejected', async (t, stack) => {
      const model = t.model(
        inTurn({ text: 'One moment.', calls: [refund(4000)] }, 'No luck.', 'Bye.'),
      );
      const agent = outsideAgent(stack, t.key, await t.agent(model, GATED), { stream: true });
      let heard = '';
      const reply = agent.say('go', { onText: (text) => (heard += text) });
      const [approval] = await approvalsOf(t);
      await until(() => heard === 'One moment.');
      await t.decide(approval, { decision: 'reject', reason: 'Too much.' });
      expect(await reply).toMatchObject({ text: 'One moment.\n\nNo luck.', calls: [] });
      expect(model.requests[1].results.join()).toContain('Too much.');
    });

    test('keeps a denied call from the client, and in the history of the model', async (t, stack) => {
      const model = t.model(inTurn([refund(4000), refund(5), ['wipe', {}]], 'done'));
      await t.belay.savePolicy({ rules: [{ ...OVER_500, action: 'deny', name: 'ceiling' }] });
      const agent = outsideAgent(stack, t.key, model);
      expect(await agent.work()).toEqual([5]);
      expect(model.requests[1].results).toEqual([
        expect.stringContaining('denied'),
        'paid',
        expect.stringContaining('unknown_tool'),
      ]);
    });

    test('answers 409 until a person decides, and releases the call once', async (t, stack) => {
      const model = t.model(callsThenDone(refund(4000)));
      const agent = outsideAgent(stack, t.key, await t.agent(model, GATED), { headers: NO_WAIT });
      const pending = { status: 409, code: 'approval_pending', retryAfter: '1' };
      expect(await refusalOf(agent.say())).toMatchObject(pending);
      const { runId, history } = agent;
      expect(await refusalOf(agent.send())).toMatchObject(pending);
      const [approval, ...others] = await approvalsOf(t);
      expect([agent.runId, others, model.requests.length]).toEqual([runId, [], 1]);

      await t.decide(approval, { decision: 'approve' });
      await t.waitFor({ id: runId }, 'client');
      expect([amountsOf(await agent.send()), agent.runId]).toEqual([[4000], runId]);
      // That reply is lost, as far as Belay can tell.
      agent.history = history;
      expect(await refusalOf(agent.send())).toMatchObject(pending);
      expect([agent.runId === runId, model.requests.length]).toEqual([false, 2]);
    });

    test('sends that error as an event in a stream that has begun', async (t, stack) => {
      const model = t.model(() => ({ text: 'One moment.', calls: [refund(4000)] }));
      const name = await t.agent(model, GATED);
      for (const api of APIS) {
        const agent = outsideAgent(stack, t.key, name, { api, stream: true, headers: NO_WAIT });
        expect([api, await refusalOf(agent.say())]).toMatchObject([
          api,
          { status: undefined, code: 'approval_pending' },
        ]);
      }
    });

    test('joins no run of another key or user, and none that has a client', async (t, stack) => {
      const name = await t.agent(t.model(callsThenDone(refund(4000))), GATED);
      const other = await t.person('other', ['caller']);
      const asks = async (key, user) => {
        const headers = { ...NO_WAIT, 'Belay-User': user };
        const agent = outsideAgent(stack, key, name, { headers });
        await refusalOf(agent.say());
        return agent.runId;
      };
      const runs = [
        await asks(t.key, 'ann'),
        await asks(t.key, 'bob'),
        await asks(other.key, 'ann'),
      ];
      expect(new Set(runs).size).toBe(3);

      const twins = [0, 1].map(() => outsideAgent(stack, t.key, name));
      const replies = [twins[0].say()];
      await approvalsOf(t, 4);
      replies.push(twins[1].say());
      const approvals = await approvalsOf(t, 5);
      await Promise.all(approvals.map((one) => t.decide(one, { decision: 'approve' })));
      expect((await Promise.all(replies)).map(amountsOf)).toEqual([[4000], [4000]]);
      expect(twins[0].runId).not.toBe(twins[1].runId);
    });

    test('gives an approved call to one of many retries that race', async (t, stack) => {
      const model = t.model(callsThenDone(refund(4000)));
      const name = await t.agent(model, GATED);
      const asks = () => outsideAgent(stack, t.key, name, { headers: NO_WAIT }).say();
      await refusalOf(asks());
      const [approval] = await approvalsOf(t);
      await t.decide(approval, { decision: 'approve' });
      await t.waitFor({ id: approval.runId }, 'client');
      const outcomes = await times(4, () => asks().then(amountsOf, ({ code }) => code));
      expect(outcomes.sort()).toEqual([[4000], ...Array(3).fill('approval_pending')]);
    });

    test('lets an approval that nobody collects expire, and counts nothing for it', async (t, stack) => {
      const model = t.model(callsThenDone(refund(900)));
      const policy = [{ ...OVER_500, expiresInSeconds: 6 }];
      const limits = [{ tool: 'refund', sum: 'args.amount', max: 1000 }];
      const name = await t.agent(model, { policy, limits });
      const agent = outsideAgent(stack, t.key, name, { headers: NO_WAIT });
      await refusalOf(agent.say());
      await t.decide((await approvalsOf(t))[0], { decision: 'approve' });
      expect((await t.end({ id: agent.runId })).status).toBe('cancelled');

      const work = outsideAgent(stack, t.key, name).work();
      await t.decide((await approvalsOf(t))[0], { decision: 'approve' });
      expect(await work).toEqual([900]);
    });

    test('counts a call against limits when it is released, reported or not', async (t, stack) => {
      const model = t.model(callsThenDone(refund(499)));
      const limits = [{ tool: 'refund', sum: 'args.amount', per: 'run.user', max: 1000 }];
      const name = await t.agent(model, { limits });
      const asks = async (user) =>
        amountsOf(
          await outsideAgent(stack, t.key, name, { headers: { 'Belay-User': user } }).say(),
        );
      expect((await times(6, () => asks('ann'))).flat()).toEqual([499, 499]);
      expect(await asks('bob')).toEqual([499]);
    });

    test('bars a repeat of a tool that a rule names, and of no other', async (t, stack) => {
      const look = ['look', { amount: 1 }];
      const model = t.model(inTurn([refund(5), look], [refund(5), look], 'done'));
      const tools = [REFUND, { ...REFUND, name: 'look' }];
      const agent = outsideAgent(stack, t.key, await t.agent(model, GATED), { tools });
      expect(await agent.work()).toEqual([5, 1, 1]);
    });

    test('holds to oncePer across runs', async (t, stack) => {
      const tools = [{ name: 'refund', oncePer: 'args.amount' }];
      const name = await t.agent(t.model(callsThenDone(refund(5))), { tools });
      const paid = await times(3, () => outsideAgent(stack, t.key, name).work());
      expect(paid.flat()).toEqual([5]);
    });

    test('repeats no call when a request with results is sent again', async (t, stack) => {
      const model = t.model(inTurn([refund(5)], 'done', [refund(5)], 'done again'));
      const agent = outsideAgent(stack, t.key, await t.agent(model, GATED));
      await agent.work();
      agent.history.pop();
      expect(await agent.send()).toMatchObject({ text: 'done again', calls: [] });
    });

    test('keeps a call back while its tool is paused', async (t, stack) => {
      const name = await t.agent(t.model(callsThenDone(refund(5))), { tools: [REFUND] });
      const pause = await t.belay.pause({ tool: 'refund' });
      const hasty = outsideAgent(stack, t.key, name, { headers: NO_WAIT });
      expect(await refusalOf(hasty.say())).toMatchObject({ status: 503, code: 'paused' });
      const work = outsideAgent(stack, t.key, name).work();
      await until(async () => (await t.belay.runs({ status: 'waiting' })).items.length > 0);
      await t.api('DELETE', `/v1/pauses/${pause.id}`);
      expect(await work).toEqual([5]);
    });
  });

  describe("an outside agent's run", () => {
    test('gets 402 at a cap, which a retry does not pass', async (t, stack) => {
      const model = t.model(({ count }) => ({
        calls: [refund(count)],
        usage: { input: 300, output: 100 },
      }));
      const name = await t.agent(model, { budget: { usd: '3' } });
      const agent = outsideAgent(stack, t.key, name, { maxRetries: 2 });
      const capped = { status: 402, code: 'budget_exceeded' };
      expect(await refusalOf(agent.work())).toMatchObject(capped);
      const { length } = model.requests;
      expect(await refusalOf(agent.send())).toMatchObject(capped);
      expect([length > 0, length * 0.4 <= 3, model.requests.length]).toEqual([true, true, length]);
    });

    test("is held to the tenant's budgets under a model's own name", async (t, stack) => {
      const model = t.model(says('ok'));
      await t.belay.saveBudget('each', { usd: '0.01', scope: { user: '*' } });
      const agent = outsideAgent(stack, t.key, model, { headers: { 'Belay-User': 'ann' } });
      expect(await refusalOf(agent.say())).toMatchObject({ status: 402 });
      expect(model.requests).toEqual([]);
    });

    for (const stream of [false, true])
      test(`stops its call when the client hangs up${stream ? ' in a stream' : ''}`, async (t, stack) => {
        const model = t.model(() => ({ pieces: speech('Well', hangs()) }));
        const leaving = new AbortController();
        const agent = outsideAgent(stack, t.key, model, {
          stream,
          headers: { 'Belay-Run': 'own' },
        });
        const reply = agent.say('go', { signal: leaving.signal }).catch(() => 'left');
        await until(() => model.requests.length > 0);
        leaving.abort();
        await until(() => model.requests[0].isClosed);
        expect([await reply, (await t.end({ id: 'own' })).status]).toEqual(['left', 'cancelled']);
      });

    test('ends by itself if its client never comes back', async (t, stack) => {
      const name = await t.agent(t.model(callsThenDone(refund(5))), { maxActiveSeconds: 5 });
      const agent = outsideAgent(stack, t.key, name);
      await agent.say();
      const run = await t.end({ id: agent.runId });
      const events = await t.events(run);
      expect([run.status, events.find(({ type }) => type === 'tool.finished').data]).toMatchObject([
        'cancelled',
        { error: { code: 'outcome_unknown' } },
      ]);
      expect((await agent.report()).text).toBe('done');
    });

    test('has its first words out before its model has its last', async (t, stack) => {
      const rest = latch();
      const model = t.model(() => ({ pieces: speech('Early ', rest, 'and late') }));
      const heard = await Promise.all(
        APIS.map(async (api) => {
          const first = Promise.withResolvers();
          const agent = outsideAgent(stack, t.key, model, { api, stream: true });
          const reply = agent.say('go', { onText: first.resolve });
          return { first: await first.promise, reply };
        }),
      );
      rest.open();
      for (const { first, reply } of heard)
        expect([first, (await reply).text]).toEqual(['Early ', 'Early and late']);
    });

    test('goes on under its Belay-Run, which no other key or user can take', async (t, stack) => {
      const model = t.model(says('ok'));
      const headers = { 'Belay-Run': 'chat-1', 'Belay-User': 'ann' };
      const agent = outsideAgent(stack, t.key, model, { headers });
      await agent.say('one');
      await agent.say('two');
      expect(await t.belay.get('chat-1')).toMatchObject({
        waitingFor: [{ kind: 'client' }],
        usage: { costUsd: '0.04' },
      });
      const { key } = await t.person('other', ['caller']);
      for (const other of [
        outsideAgent(stack, key, model, { headers }),
        outsideAgent(stack, t.key, model, { headers: { ...headers, 'Belay-User': 'bob' } }),
      ])
        expect(await refusalOf(other.say())).toMatchObject({ status: 409, code: 'conflict' });

      await t.belay.cancel('chat-1');
      await t.end({ id: 'chat-1' });
      await agent.say('three');
      expect(agent.runId).toBe('chat-1:2');
    });
  });
}

export function killedOutside(test) {
  test.alone(
    "an outside agent's approval outlasts SIGKILL, and is given once",
    async (t, stack) => {
      const model = t.model(callsThenDone(refund(4000)));
      const agent = outsideAgent(stack, t.key, await t.agent(model, GATED));
      const cut = agent.say().catch(() => 'cut');
      const [approval] = await approvalsOf(t);
      await stack.crash();
      const reply = await cut.then(() =>
        agent.send({ headers: NO_WAIT }).catch(({ code }) => code),
      );
      await t.decide(approval, { decision: 'modify', arguments: { amount: 400 } });
      expect([reply, amountsOf(await agent.send())]).toEqual(['approval_pending', [400]]);
      await stack.crash();
      expect([(await agent.report()).text, agent.runId, model.requests.length]).toEqual([
        'done',
        approval.runId,
        2,
      ]);
    },
  );
}
