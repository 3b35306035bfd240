import { tool } from '@belay/sdk';
import { z } from 'zod';
import { FORMATS } from '../support/model-kinds.ts';
import { inTurn, says } from '../support/provider.ts';

const OVERFLOW = {
  status: 400,
  body: { error: { message: 'prompt is too long', code: 'context_length_exceeded' } },
};
const long = (mark) => `<${mark}>`.padEnd(1000, '.');
/** Which of the long texts a request holds. */
const marksIn = ({ messages, input }) =>
  JSON.stringify(messages ?? input)
    .match(/(?<=<)\w\d*(?=>)/g)
    ?.join() ?? '';

async function chat(t, agent, count) {
  let run;
  for (let i = 1; i <= count; i++)
    run = await t.run(agent, { threadId: 't', input: long(`m${i}`) });
  return run;
}

function servePages(t) {
  const page = tool({
    name: 'page',
    input: z.object({ n: z.number() }),
    run: ({ n }) => long(`p${n}`),
  });
  t.serve([page]);
  return [page];
}

export function compaction(test) {
  describe('a long thread', () => {
    test('drops its oldest whole turns past the threshold, and they stay dropped', async (t) => {
      const model = t.model(says('ok'));
      await chat(t, await t.agent(model, { compaction: { mode: 'drop', afterTokens: 1200 } }), 8);
      expect(model.requests.map(marksIn)).toEqual([
        'm1',
        'm1,m2',
        'm1,m2,m3',
        'm1,m2,m3,m4',
        'm4,m5',
        'm4,m5,m6',
        'm4,m5,m6,m7',
        'm7,m8',
      ]);
      expect(model.requests[4].messages.map(({ role }) => role)).toEqual([
        'user',
        'assistant',
        'user',
      ]);
    });

    test("keeps a plan's present step in sight", async (t) => {
      const page = (n) => [['page', { n }]];
      const plan = JSON.stringify({ steps: ['Look', 'Read on'] });
      const model = t.model(
        inTurn(plan, 'Looked.', page(1), page(2), page(3), page(4), 'Read.', 'done'),
      );
      const compaction = { mode: 'drop', afterTokens: 1000 };
      await t.run(
        await t.agent(model, { strategy: 'plan-execute', tools: servePages(t), compaction }),
      );
      const prompt = JSON.stringify(model.requests[6].messages);
      expect(prompt.match(/Looked|no other: Read on/g)).toEqual(['no other: Read on']);
    });

    test('sums them up, each summary building on the last, and pays for that', async (t) => {
      const [model, summarizer] = [
        t.model(says('ok')),
        t.model(({ count }) => ({ text: `<s${count}>` })),
      ];
      const settings = { afterTokens: 1200, models: [summarizer.name], summaryTokens: 50 };
      const agent = await t.agent(model, { maxTurns: 1, compaction: settings });
      const run = await chat(t, agent, 8);
      expect(summarizer.requests.map(marksIn)).toEqual(['m1,m2,m3,m5', 's1,m4,m5,m6,m7,m8']);
      expect(model.requests.slice(4).map(marksIn)).toEqual([
        's1,m4,m5',
        's1,m4,m5,m6',
        's1,m4,m5,m6,m7',
        's2,m8',
      ]);
      expect([summarizer.requests[0].max_tokens, run.usage.costUsd]).toEqual([50, '0.04']);

      for (const mark of ['m9', 'n0', 'n1'])
        await t.run(agent, { threadId: 't', input: long(mark) });
      const capped = await t.run(agent, {
        threadId: 't',
        input: long('n2'),
        budget: { tokens: 100 },
      });
      expect([capped.error.code, summarizer.requests.length]).toEqual(['budget_exceeded', 2]);
    });

    test('compacts and tries again on an overflow, and drops what is too long to sum up', async (t) => {
      let room = Infinity;
      const model = t.model((request) =>
        marksIn(request).split(',').length > room ? OVERFLOW : { text: 'ok' },
      );
      const agent = await t.agent(model);
      await chat(t, agent, 4);
      room = 2;
      const run = await t.run(agent, { threadId: 't', input: long('x') });
      expect([run.output, model.requests.slice(4).map(marksIn)]).toEqual([
        'ok',
        ['m1,m2,m3,m4,x', 'm1,m2,x', 'm3,m4,x', 'm3,x', 'm4,x'],
      ]);
      room = 0;
      expect((await t.run(agent, { threadId: 't' })).error.code).toBe('model_request_rejected');
    });

    for (const [mode, budget] of [
      ['summarize', { usd: '9' }],
      ['drop', { tokens: 6000 }],
    ])
      test(`never outgrows the cap of its runs, in the mode ${mode}`, async (t) => {
        const model = t.model(({ messages }) => ({
          text: /You shorten/.test(messages[0].content) ? '<s>' : 'ok',
        }));
        const agent = await t.agent(model, {
          budget,
          ...(mode === 'drop' && { compaction: { mode } }),
        });
        const errors = [];
        for (let i = 1; i <= 16; i++)
          errors.push((await t.run(agent, { threadId: 't', input: long(`m${i}`) })).error);
        expect(errors).toEqual(Array(16).fill(null));
        expect(marksIn(model.requests.at(-1))).toMatch(
          mode === 'drop' ? /^(m1\d,)+m16$/ : /^s,(m\d+,)+m16$/,
        );
      });

    for (const kind of FORMATS)
      test(`compacts within one run, with every call beside its result, for ${kind}`, async (t) => {
        const model = t.model(
          ({ count }) =>
            count < 9 ? { calls: [['page', { n: count }]], thinking: 'Hm.' } : { text: 'ok' },
          kind,
        );
        const agent = await t.agent(model, {
          tools: servePages(t),
          maxTurns: 20,
          compaction: { mode: 'drop', afterTokens: 1800 },
        });
        expect((await t.run(agent, { threadId: 't', input: '<t>' })).output).toBe('ok');
        await t.run(agent, { threadId: 't', input: '<u>' });
        expect(marksIn(model.requests[8])).toMatch(/^t,(p[4-7],)*p8$/);
        expect(marksIn(model.requests[9])).toMatch(/^(t,(p[4-7],)*p8,)?u$/);
      });
  });

  describe('variables', () => {
    const greeting = {
      instructions: 'Greet {{name}} in {{ language }}.',
      variables: { name: null, language: 'English' },
    };

    test('fill the instructions once, as text', async (t) => {
      const model = t.model(says('ok'));
      await t.run(await t.agent(model, greeting), { variables: { name: '{{language}} $& Ana' } });
      await t.run(await t.agent(model, { instructions: 'Write {{braces}}.' }));
      await t.run(await t.agent(model, { ...greeting, pii: true }), {
        variables: { name: 'ana@example.com' },
      });
      expect(model.requests.map(({ messages }) => messages[0].content)).toEqual([
        'Greet {{language}} $& Ana in English.',
        'Write {{braces}}.',
        expect.stringMatching(/^Greet \[EMAIL_\w+] in/),
      ]);
    });

    test('are checked when the agent is saved and when it is started', async (t) => {
      const agent = await t.agent('echo', greeting);
      const { body } = await t.api('POST', '/v1/runs', {
        agent,
        input: 'go',
        variables: { langauge: 'de' },
      });
      expect(body.errors).toEqual([
        {
          path: 'variables.langauge',
          message: 'The agent does not declare it. Did you mean "language"?',
        },
        { path: 'variables.name', message: 'It has no default. Give it.' },
      ]);
      expect(await t.faultsOf({ models: ['echo'], ...greeting, instructions: '{{nmae}}' })).toEqual(
        [{ path: 'instructions', message: 'Declare "nmae" under variables. Did you mean "name"?' }],
      );
    });
  });
}
