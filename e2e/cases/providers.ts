import { writeFileSync } from 'node:fs';
import { FORMATS, VENDOR_KINDS } from '../support/model-kinds.ts';
import { callsThenDone, PROVIDER_KEY, says } from '../support/provider.ts';
import { REFUND } from '../support/tenant.ts';

const WHOLE = FORMATS.map((format) => `whole-${format}`);
const refund = (amount) => ['refund', { amount }];
const VERDICT = {
  type: 'object',
  required: ['refunded'],
  properties: { refunded: { type: 'boolean' } },
};
const IN_PROMPT = 'Give your final answer as JSON alone';

const nativeSchemaOf = (request) =>
  (request.response_format?.json_schema ?? request.text?.format ?? request.output_config?.format)
    ?.schema;

export function providers(test) {
  describe('providers', () => {
    for (const kind of ['plain', ...WHOLE, ...VENDOR_KINDS, 'openai-chat']) {
      test(`${kind} thinks, makes parallel calls and answers`, async (t) => {
        const script = callsThenDone(refund(1), refund(22));
        const model = t.model((request) => ({ ...script(request), thinking: 'Hm, yes.' }), kind);
        const paid = t.pay();
        const run = await t.run(await t.agent(model, { instructions: 'Pay.', tools: [REFUND] }));
        expect([run.output, run.usage, paid.sort()]).toEqual([
          'done',
          { inputTokens: 20, outputTokens: 20, costUsd: '0.04' },
          [1, 22],
        ]);
        expect(model.requests.map(({ results }) => results)).toEqual([[], ['paid', 'paid']]);
      });
    }

    for (const kind of [...FORMATS, ...WHOLE.slice(1), 'gemini']) {
      test(`${kind} counts cached and reasoning tokens once`, async (t) => {
        const usage = { input: 1000, cached: 900, written: 40, output: 50, reasoning: 30 };
        const run = await t.run(await t.agent(t.model(() => ({ text: 'hi', usage }), kind)));
        expect(run.usage).toEqual({
          inputTokens: 1000,
          cachedInputTokens: 900,
          cacheWriteTokens: 40,
          outputTokens: 50,
          reasoningTokens: 30,
          // 60 plain, 900 read at a tenth, 40 written at 1.25, and 50 out.
          costUsd: '0.25',
        });
      });
    }

    for (const format of FORMATS) {
      test(`${format} is charged an estimate for a stream without usage`, async (t) => {
        const model = t.model(() => ({ text: 'hi', usage: null }), format);
        const { usage } = await t.run(await t.agent(model));
        expect(usage.estimatedUsd).toBe(usage.costUsd);
        expect(Number(usage.costUsd)).toBeGreaterThan(0.1);
      });

      test(`${format} takes a generated schema, and the gate still checks all of it`, async (t) => {
        const properties = {
          'filter[name]': { type: 'string', pattern: '^(?!admin)' },
          amount: { type: 'integer', maximum: 2 ** 63 },
          tags: { type: 'array' },
        };
        const Refund = { type: 'object', properties, required: ['filter[name]'] };
        const inputSchema = { $ref: '#/$defs/Refund', $defs: { Refund } };
        const model = t.model((seen) => {
          const [tool] = seen.tools;
          const [key] = (tool.input_schema ?? (tool.function ?? tool).parameters).required;
          return callsThenDone(
            ['refund', { [key]: 'admin', amount: 1 }],
            ['refund', { [key]: 'ann', amount: 2 }],
          )(seen);
        }, format);
        const run = t.run(await t.agent(model, { tools: [{ ...REFUND, inputSchema }] }));
        const call = await t.claimOne();
        await t.settle(call, { result: 'paid' });
        expect(call.arguments).toEqual({ 'filter[name]': 'ann', amount: 2 });
        expect((await run).output).toBe('done');
      });

      test(`${format} sends the operator's settings`, async (t) => {
        const model = t.model(says('hi'), `tuned-${format}`);
        await t.run(await t.agent(model));
        const [sent] = model.requests;
        expect(sent).toMatchObject({
          headers: { 'x-team': 'refunds', 'x-secret': PROVIDER_KEY },
          service_tier: 'flex',
        });
        expect(sent.temperature).toBe(format === 'anthropic' ? undefined : 0.2);
        expect(sent.reasoning_effort ?? (sent.reasoning ?? sent.output_config).effort).toBe('low');
      });

      test(`${format} tells a refusal and a cut answer from a whole one`, async (t) => {
        const endOf = async (reply) => t.run(await t.agent(t.model(() => reply, format)));
        expect((await endOf({ finish: 'refused' })).error.code).toBe('model_refused');
        expect(await endOf({ text: 'Half a', finish: 'cut' })).toMatchObject({
          output: 'Half a',
          truncated: true,
        });
      });
    }

    test('reads an old function_call, object arguments and cached tokens counted apart', async (t) => {
      const message = { function_call: { name: 'refund', arguments: { amount: 5 } } };
      const usage = {
        prompt_tokens: 100,
        completion_tokens: 0,
        prompt_tokens_details: { cached_tokens: 900 },
      };
      const body = { choices: [{ message, finish_reason: 'function_call' }], usage };
      const model = t.model(({ count }) =>
        count === 1 ? { status: 200, body } : { text: 'done' },
      );
      const paid = t.pay();
      const run = await t.run(await t.agent(model, { tools: [REFUND] }));
      expect([paid, run.usage]).toMatchObject([[5], { inputTokens: 1010, costUsd: '0.21' }]);
    });

    test('rounds no long id in arguments that come as an object', async (t) => {
      const input = { amount: JSON.rawJSON('7234567890123456789') };
      const call = { index: 0, function: { name: 'refund', arguments: input } };
      const content = [{ type: 'tool_use', id: 'a', name: 'refund', input }];
      const replies = {
        plain: {
          events: [{ choices: [{ delta: { tool_calls: [call] }, finish_reason: 'stop' }] }],
        },
        'whole-anthropic': { status: 200, body: { content, stop_reason: 'tool_use' } },
      };
      const paid = t.pay();
      for (const [kind, reply] of Object.entries(replies)) {
        const model = t.model(
          ({ results }) => (results.length ? { text: results[0] } : reply),
          kind,
        );
        const { output } = await t.run(await t.agent(model, { tools: [REFUND] }));
        expect([output, paid]).toEqual([expect.stringContaining('Send it as a string'), []]);
      }
    });

    test('speaks Responses to Azure, unless the address names a deployment', async (t) => {
      const models = ['azure-v1', 'azure'].map((kind) => t.model(says('hi'), kind));
      for (const model of models) expect((await t.run(await t.agent(model))).output).toBe('hi');
      expect(models.map(({ requests }) => 'input' in requests[0])).toEqual([true, false]);
    });

    test('goes on with a turn that Anthropic paused', async (t) => {
      const replies = [{ text: 'Searching.', finish: 'paused' }, { text: 'Found.' }];
      const model = t.model(({ count }) => replies[count - 1], 'anthropic');
      expect((await t.run(await t.agent(model))).output).toContain('Found.');
      expect(model.requests[1].messages.at(-1).role).toBe('assistant');
    });

    test('asks Anthropic to cache only where a later turn may read it', async (t) => {
      const model = t.model(says('hi'), 'anthropic');
      for (const tools of [[REFUND], []]) await t.run(await t.agent(model, { tools }));
      expect(model.requests.map((sent) => sent.cache_control?.type)).toEqual([
        'ephemeral',
        undefined,
      ]);
    });

    test('takes a default price from the library', async (t) => {
      const usage = { input: 1000, cached: 400, output: 100 };
      const model = t.model(() => ({ text: 'hi', usage }), 'listed', 'gpt-4o-2024-08-06');
      const run = await t.run(await t.agent(model, { budget: { usd: '1' } }));
      // $2.50 in, $1.25 cached and $10 out, for a million.
      expect(run.usage.costUsd).toBe('0.003');
    });

    for (const [kind, id, tier, asked, costUsd] of [
      ['listed', 'gpt-6-luna', 'priority', 'default', '0.0003'],
      ['listed-chat', 'gpt-6-sol', 'flex', 'default', '0.0015'],
      ['listed-anthropic', 'claude-sonnet-4-6', 'us', undefined, '0.00495'],
      ['listed-anthropic', 'claude-haiku-4-5', undefined, undefined, '0.0015'],
    ])
      test(`charges ${id} at the tier that its reply names`, async (t) => {
        const usage = { input: 1000, output: 100 };
        const model = t.model(() => ({ text: 'hi', usage, tier }), kind, id);
        const run = await t.run(await t.agent(model));
        expect([run.usage.costUsd, model.requests[0].service_tier]).toEqual([costUsd, asked]);
      });

    test('reads a new key from its file without a restart', async (t, { keyFile }) => {
      let valid = 'first-key';
      const model = t.model(
        ({ headers }) =>
          headers.authorization === `Bearer ${valid}` ? { text: valid } : { status: 401 },
        'rotating',
      );
      const agent = await t.agent(model);
      expect((await t.run(agent)).output).toBe('first-key');
      valid = 'second-key';
      writeFileSync(keyFile, '\uFEFFsecond-key\r\n');
      expect((await t.run(agent)).output).toBe('second-key');
    });
  });

  describe('reasoning', () => {
    const SIGNS = {
      anthropic: /"redacted_thinking"/,
      openai: /"encrypted_content"/,
      gemini: /"thought_signature":"[\da-f]{64}"/,
      openrouter: /"reasoning_details"/,
    };
    const vendors = Object.keys(SIGNS);
    const pairs = vendors.flatMap((a) => [...vendors, 'mistral'].map((b) => [a, b]));

    for (const [a, b] of pairs) {
      test(`of ${a} is kept from another ${b} model, and returned to its issuer`, async (t) => {
        const turn = ({ results }) =>
          results.length < 2
            ? { thinking: 'Hm, yes.', calls: [refund(results.length)] }
            : { text: 'done' };
        const first = t.model((seen) => (seen.count === 2 ? { status: 503 } : turn(seen)), a);
        const second = t.model(turn, b);
        const paid = t.pay();
        const run = await t.run(await t.agent([first, second], { tools: [REFUND] }));
        expect([run.output, paid, second.requests.length]).toEqual(['done', [0, 1], 1]);

        const historyOf = ({ messages, input }) => JSON.stringify(messages ?? input);
        expect(historyOf(second.requests[0])).not.toMatch(SIGNS[a]);
        expect(historyOf(first.requests[2]).split(SIGNS[a])).toHaveLength(2);
      });
    }

    test('is dropped when its issuer no longer takes it', async (t) => {
      const body = { error: { message: 'Invalid `signature` in `thinking` block' } };
      const replies = [
        { thinking: 'Hm.', calls: [refund(1)] },
        { status: 400, body },
        { text: 'ok' },
      ];
      const model = t.model(({ count }) => replies[count - 1], 'anthropic');
      t.pay();
      const run = await t.run(await t.agent(model, { tools: [REFUND] }));
      expect([run.output, run.usage.costUsd]).toEqual(['ok', '0.04']);
      expect(JSON.stringify(model.requests[2].messages)).not.toContain('thinking');
    });
  });

  describe('structured output', () => {
    async function sentFor(t, kind, schema, definition) {
      const model = t.model(says('{"refunded":true}'), kind);
      const run = await t.run(await t.agent(model, { output: { schema }, ...definition }));
      expect(run.output).toEqual({ refunded: true });
      const [sent] = model.requests;
      return { native: nativeSchemaOf(sent), inPrompt: JSON.stringify(sent).includes(IN_PROMPT) };
    }
    const closed = { ...VERDICT, additionalProperties: false };

    for (const kind of ['openai', 'openai-chat', 'azure', 'anthropic']) {
      test(`is native on ${kind}`, async (t) => {
        expect(await sentFor(t, kind, VERDICT)).toEqual({ native: closed, inPrompt: false });
      });
    }

    test('goes into the prompt of a model without it', async (t) => {
      expect(await sentFor(t, 'plain', VERDICT)).toEqual({ inPrompt: true });
    });

    test('does not tie a local model to a grammar that leaves it no tool call', async (t) => {
      expect(await sentFor(t, 'ollama', VERDICT)).toEqual({ native: closed, inPrompt: true });
      expect(await sentFor(t, 'ollama', VERDICT, { tools: [REFUND] })).toEqual({ inPrompt: true });
    });

    test('goes into the prompt where the provider cannot express the schema', async (t) => {
      const schema = { allOf: [VERDICT] };
      expect(await sentFor(t, 'anthropic', schema)).toEqual({ inPrompt: true });
    });

    for (const kind of ['openai', 'anthropic']) {
      test(`goes into the prompt for a repair, when ${kind} has ignored it`, async (t) => {
        const isTold = (sent) => JSON.stringify(sent).includes(IN_PROMPT);
        const model = t.model(
          (sent) => ({ thinking: 'Hm.', text: isTold(sent) ? '{"refunded":true}' : 'Yes.' }),
          kind,
        );
        const run = await t.run(await t.agent(model, { output: { schema: VERDICT } }));
        expect([run.output, model.requests.length]).toEqual([{ refunded: true }, 2]);
      });
    }

    test('falls back to the prompt when the model refuses it', async (t) => {
      const body = { error: { message: "'response_format' is not supported with this model." } };
      const model = t.model(
        (sent) => (nativeSchemaOf(sent) ? { status: 400, body } : { text: '{"refunded":true}' }),
        'openai-chat',
      );
      const run = await t.run(await t.agent(model, { output: { schema: VERDICT } }));
      expect([run.output, run.usage.costUsd]).toEqual([{ refunded: true }, '0.02']);
      expect(model.requests[1].messages[0].content).toContain(IN_PROMPT);
    });
  });
}
