import { Belay, defineAgent, tool } from '@belay/sdk';
import { z } from 'zod';
import { text } from '../support/mcp-server.ts';
import { callsThenDone, inTurn, says } from '../support/provider.ts';
import { OVER_500, REFUND } from '../support/tenant.ts';
import { times, until } from '../support/waiting.ts';

const PAY = ['refund', { amount: 80 }];
const codesIn = (model) =>
  model.requests.at(-1).results.map((one) => /already_done|tool_failed/.exec(one)?.[0] ?? one);

/** Gives a maker of programs, each with a client of its own, and closes them after `use`. */
async function withPrograms(t, stack, use) {
  const programs = [];
  function program() {
    const notices = [];
    const onNotice = (notice) => notices.push(notice);
    const belay = new Belay({ url: stack.url, key: t.key, onNotice, worker: { onError() {} } });
    return programs[programs.push(Object.assign(belay, { notices })) - 1];
  }
  await use(program).finally(() => Promise.all(programs.map((one) => one.close())));
}

export function effects(test) {
  describe('a call that the model repeats', () => {
    test('is paid once, in one turn or a later one', async (t) => {
      const model = t.model(inTurn([PAY, PAY], [PAY], 'done'));
      const paid = t.pay();
      const { toolCalls } = await t.belay.run(await t.agent(model, { tools: [REFUND] }), 'go');
      expect([paid, codesIn(model)]).toEqual([[80], ['paid', 'already_done', 'already_done']]);
      expect(toolCalls.map(({ status }) => status)).toEqual(['succeeded', 'repeated', 'repeated']);
    });

    test('has the first key if the tool is idempotent, and a new one if it is repeatable', async (t) => {
      const keys = { idempotent: new Set(), repeatable: new Set() };
      const tools = Object.keys(keys).map((name) =>
        tool({
          name,
          [name]: true,
          input: z.object({}),
          run: (_, call) => void keys[name].add(call.idempotencyKey),
        }),
      );
      t.serve(tools);
      const both = tools.map(({ definition }) => [definition.name, {}]);
      const model = t.model(inTurn([...both, ...both], both, 'done'));
      await t.run(await t.agent(model, { tools }));
      expect([keys.idempotent.size, keys.repeatable.size, codesIn(model)]).toEqual([
        1,
        3,
        Array(6).fill('null'),
      ]);
    });

    test('is paid once by a team, whoever asks first and in whatever words', async (t) => {
      const paid = t.pay();
      const [clerk, other] = await times(2, () =>
        t.agent(t.model(callsThenDone(PAY)), { tools: [REFUND] }),
      );
      const asks = (delegate, input) => [[delegate, { input }]];
      for (const turns of [
        [asks(clerk, 'Refund it.'), asks(clerk, 'Please refund it.')],
        [asks(clerk, 'Refund it.'), asks(other, 'Refund it.')],
        [[PAY], asks(clerk, 'Refund it.')],
        [asks(clerk, 'Refund it.'), [PAY]],
      ]) {
        const lead = await t.agent(t.model(inTurn(...turns, 'done')), {
          delegates: [clerk, other],
          tools: [REFUND],
        });
        expect([(await t.run(lead)).status, paid.splice(0)]).toEqual(['completed', [80]]);
      }
    });

    test("is new if another agent's tool only has the same name", async (t) => {
      const paid = t.pay();
      const clerk = await t.agent(t.model(callsThenDone(PAY)), {
        tools: [{ ...REFUND, description: 'Of expenses.' }],
      });
      const lead = t.model(inTurn([PAY], [[clerk, { input: 'go' }]], 'done'));
      await t.run(await t.agent(lead, { delegates: [clerk], tools: [REFUND] }));
      expect(paid).toEqual([80, 80]);
    });

    test('is not sent to an MCP server again after isError, unless that only reads', async (t, stack) => {
      const shop = stack.mcp.hinted;
      shop.onCall = () => ({ ...text('The mail failed.'), isError: true });
      const calls = [
        [`${shop.name}.refund`, { amount: 80 }],
        [`${shop.name}.ask`, {}],
      ];
      const model = t.model(inTurn(calls, calls, 'done'));
      await t.run(await t.agent(model, { mcp: [shop.name] }));
      expect(shop.calls.map(({ name }) => name).sort()).toEqual(['ask', 'ask', 'refund']);
      expect(codesIn(model)).toEqual(['tool_failed', 'tool_failed', 'already_done', 'tool_failed']);
    });
  });

  describe('a deploy that changes a schema while a call waits', () => {
    const gated = (model, input, paid) =>
      defineAgent({
        name: 'deployed',
        models: [model.name],
        tools: [tool({ name: 'refund', input, run: (args) => paid.push(args) })],
        policy: [{ tool: '*', action: 'require_approval' }],
      });
    const [OLD, NEW] = [{ amount: z.number() }, { cents: z.number().default(200_000) }].map(
      (shape) => z.object(shape),
    );

    test.overTime('pays nothing else, and tells the model why', (t, stack, clock) =>
      withPrograms(t, stack, async (program) => {
        const [model, paid] = [t.model(callsThenDone(PAY)), []];
        const old = program();
        const run = await old.start(gated(model, OLD, paid), 'go');
        const [approval] = await t.pending(run);
        await old.close();
        await program().serve(gated(model, NEW, paid));
        await t.decide(approval, { decision: 'approve' });
        await until(async () => (await clock.advance(1000), (await t.belay.get(run)).endedAt));
        expect([paid, model.requests[1].results[0]]).toEqual([
          [],
          expect.stringMatching(/No worker can serve.*drop amount/),
        ]);
      }),
    );

    test('leaves the call to a worker that has the old one', (t, stack) =>
      withPrograms(t, stack, async (program) => {
        const [model, paid] = [t.model(callsThenDone(PAY)), []];
        const [old, changed] = [OLD, NEW].map((input) => gated(model, input, paid));
        const run = await t.start((await t.belay.saveAgent(old)).name);
        await t.decide((await t.pending(run))[0], { decision: 'approve' });
        const [first, second] = [changed, old].map(({ tools }) =>
          program().worker({ tools, start: false, onError() {} }),
        );
        const counts = [
          await first.runOnce({ waitSeconds: 60 }),
          await first.runOnce(),
          await second.runOnce(),
        ];
        await t.end(run);
        expect([counts, paid]).toEqual([[1, 0, 1], [{ amount: 80 }]]);
      }));
  });

  describe('two agents with a tool of one name', () => {
    const queued = (t, count) =>
      until(async () => (await t.belay.servedTools()).items[0]?.queued === count);

    test('are each served by their own program', (t, stack) =>
      withPrograms(t, stack, async (program) => {
        const model = t.model(({ results: [told] }) =>
          told ? { text: told } : { calls: [['look', {}]] },
        );
        const outputs = ['hr', 'shop'].map((name) => {
          const look = tool({ name: 'look', input: z.object({}), run: () => name });
          const [belay, agent] = [
            program(),
            defineAgent({ name, models: [model.name], tools: [look] }),
          ];
          return times(6, async () => (await belay.run(agent, 'go')).output);
        });
        expect(await Promise.all(outputs)).toEqual([Array(6).fill('hr'), Array(6).fill('shop')]);
      }));

    test("are kept apart by a claim's agents and by its key's, past the other's backlog", async (t) => {
      const model = t.model(callsThenDone(PAY));
      for (const name of ['hr', 'shop-1']) await t.agent(model, { name, tools: [REFUND] });
      await times(3, () => t.start('hr'));
      await queued(t, 3);
      await times(2, () => t.start('shop-1'));
      await queued(t, 5);
      const held = await t.person('shop', ['worker'], { agents: ['shop-*'] });
      const claim = (more) =>
        held.api('POST', '/v1/tool-calls/claim', { tools: ['refund'], ...more });
      const agentsOf = (calls) => calls.map(({ agent }) => agent);
      expect((await claim({ agents: ['hr'] })).status).toBe(403);
      expect(agentsOf((await claim()).body.items)).toEqual(['shop-1']);
      expect(agentsOf(await t.claim({ agents: ['shop-1'], max: 1 }))).toEqual(['shop-1']);
      expect((await claim({ max: 10 })).body.items).toEqual([]);
      expect(agentsOf(await t.claim())).toEqual(['hr', 'hr', 'hr']);
    });
  });

  describe('a claim whose answer was lost', () => {
    test('is not given its call again after a cancel', async (t) => {
      const { run } = await t.refundRun(80);
      const call = await t.claimOne({ claimId: 'lost' });
      await t.belay.cancel(run);
      await until(async () => !(await t.heartbeat(call)));
      expect(await t.claim({ claimId: 'lost' })).toEqual([]);
    });

    test('is given it again only once a pause is lifted', async (t) => {
      await t.refundRun(80, { tools: [{ ...REFUND, leaseSeconds: 600 }] });
      const call = await t.claimOne({ claimId: 'lost' });
      const pause = await t.belay.pause({ tool: 'refund' });
      expect(await t.claim({ claimId: 'lost' })).toEqual([]);
      await t.belay.lift(pause.id);
      expect(await t.claim({ claimId: 'lost' })).toEqual([call]);
    });
  });

  describe('a caller', () => {
    test('cannot go back to a version with no rule, by its number or by a resume', async (t) => {
      const model = t.model(callsThenDone(['refund', { amount: 4000 }]));
      const agent = await t.agent(model, { tools: [REFUND], maxTurns: 1 });
      const failed = await t.run(agent);
      await t.agent(model, { name: agent, tools: [REFUND], policy: [OVER_500] });
      const { api } = await t.person('shop', ['caller']);
      const start = (more) => api('POST', '/v1/runs', { agent, input: 'go', ...more });
      const held = { agents: { [agent]: { version: 1, revision: 1 } } };
      const answers = [
        await start({ agentVersion: 1 }),
        await start({ held }),
        await start({ agentVersion: 2 }),
      ];
      expect(answers.map(({ body }) => body.errors?.[0].path ?? body.agentVersion)).toEqual([
        'agentVersion',
        'held',
        2,
      ]);
      expect((await api('POST', `/v1/runs/${failed.id}/resume`)).body.detail).toMatch(
        'only a developer',
      );
    });

    test('can lower maxTurns, and cannot raise it', async (t) => {
      const { belay } = await t.person('shop', ['caller']);
      const turns = [1, 50].map(async (maxTurns) => {
        const model = t.model(() => ({ calls: [['nothing', {}]] }));
        await t.end(await belay.start(await t.agent(model, { maxTurns: 3 }), 'go', { maxTurns }));
        return model.requests.length;
      });
      expect(await Promise.all(turns)).toEqual([1, 3]);
    });
  });

  describe('a program on a server', () => {
    const saying = (t, instructions, more) =>
      defineAgent({ name: 'support', models: [t.model(says(instructions)).name], ...more });

    test('runs its draft, changes nothing for others, and gives way to an apply', (t, stack) =>
      withPrograms(t, stack, async (program) => {
        const [production, laptop] = [program(), program()];
        const [released, draft] = [saying(t, 'released'), saying(t, 'draft')];
        const outputs = async () => [
          (await production.run(released, 'go')).output,
          (await laptop.run(draft, 'go')).output,
          (await t.run('support')).output,
        ];
        expect(await outputs()).toEqual(['released', 'draft', 'released']);
        expect(laptop.notices).toEqual([]);
        await t.belay.saveAgent(saying(t, 'applied'));
        expect(await outputs()).toEqual(['applied', 'applied', 'applied']);
        expect(laptop.notices).toEqual([
          expect.stringMatching('as version 3, and not as version 2'),
        ]);
      }));

    test('keeps its stubbed tool to its own runs, under the live definition too', (t, stack) =>
      withPrograms(t, stack, async (program) => {
        const model = t.model(({ results: [told] }) => (told ? { text: told } : { calls: [PAY] }));
        const [real, stubbed] = ['real', 'stub'].map((result) => {
          const refund = tool({
            name: 'refund',
            input: z.object({ amount: z.number() }),
            run: () => result,
          });
          return defineAgent({ name: 'support', models: [model.name], tools: [refund] });
        });
        await program().serve(real);
        const [laptop, outputs] = [program(), []];
        for (let i = 0; i < 4; i++)
          outputs.push((await laptop.run(stubbed, 'go')).output, (await t.run('support')).output);
        expect(outputs).toEqual(Array(4).fill(['stub', 'real']).flat());
      }));

    test('serves the runs that an earlier start of it left open', (t, stack) =>
      withPrograms(t, stack, async (program) => {
        const [model, paid] = [t.model(callsThenDone(PAY)), []];
        const refund = tool({
          name: 'refund',
          input: z.object({ amount: z.number() }),
          run: ({ amount }) => paid.push(amount),
        });
        const policy = [{ tool: 'refund', action: 'require_approval' }];
        const [live, changed] = ['One.', 'Two.'].map((instructions) =>
          defineAgent({
            name: 'support',
            instructions,
            models: [model.name],
            tools: [refund],
            policy,
          }),
        );
        const first = program();
        const [named, other] = [
          await first.start(live, 'go', { id: 'mine' }),
          await first.start(live, 'go'),
        ];
        await first.close();
        const onApproval = () => ({ decision: 'approve' });
        await program().run(changed, 'go', { id: named.id, onApproval });
        const restarted = program();
        await restarted.run(live, 'go', { onApproval });
        await restarted.result(other, { onApproval });
        expect(paid).toEqual([80, 80, 80]);
      }));

    test("runs its draft of a delegate, whose tools get none of production's calls", (t, stack) =>
      withPrograms(t, stack, async (program) => {
        const clerk = t.model(({ results: [told] }) => (told ? { text: told } : { calls: [PAY] }));
        const lead = t.model(({ results: [told] }) =>
          told ? { text: told } : { calls: [['clerk', { input: 'go' }]] },
        );
        const teamOf = (instructions) => {
          const refund = tool({
            name: 'refund',
            input: z.object({ amount: z.number() }),
            run: () => instructions,
          });
          const delegates = [
            defineAgent({ name: 'clerk', instructions, models: [clerk.name], tools: [refund] }),
          ];
          return defineAgent({ name: 'lead', models: [lead.name], delegates });
        };
        const production = program();
        await production.serve(teamOf('released'));
        await production.close();
        const waiting = await t.start('lead');
        await until(async () => (await t.belay.servedTools()).items[0]?.queued);
        expect((await program().run(teamOf('draft'), 'go')).output).toBe('draft');
        expect(clerk.requests.at(-1).messages[0].content).toBe('draft');
        await program().serve(teamOf('released'));
        expect((await t.end(waiting)).output).toBe('released');
      }));
  });
}
