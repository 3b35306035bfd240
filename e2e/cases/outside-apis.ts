import { pdf, png } from '../support/files.ts';
import { APIS, KIND_OF, outsideAgent, refusalOf, sdkFor } from '../support/outside.ts';
import { BREAK, callsThenDone, inTurn, says, speech } from '../support/provider.ts';
import { request } from '../support/tenant.ts';
import { latch, until } from '../support/waiting.ts';
import { served } from '../support/workflows.ts';

const refund = (amount) => ['refund', { amount }];
const sentTo = (model, index = -1) => JSON.stringify({ ...model.requests.at(index), headers: {} });
const [IMAGE, PAPER] = [png(3), pdf('Invoice')].map((bytes) => bytes.toString('base64'));
const [IMAGE_URL, PAPER_URL] = [
  `data:image/png;base64,${IMAGE}`,
  `data:application/pdf;base64,${PAPER}`,
];
const SCHEMA = {
  type: 'object',
  properties: { team: { type: 'string' } },
  required: ['team'],
  additionalProperties: false,
};
const CACHED = { cache_control: { type: 'ephemeral' } };

/** The same wishes, as each API has them. */
const IN = {
  chat: {
    files: [
      { type: 'text', text: 'See.' },
      { type: 'image_url', image_url: { url: IMAGE_URL } },
      { type: 'file', file: { filename: 'a.pdf', file_data: PAPER_URL } },
    ],
    choice: { type: 'function', function: { name: 'refund' } },
    format: {
      response_format: { type: 'json_schema', json_schema: { name: 'o', schema: SCHEMA } },
    },
    hosted: { web_search_options: {} },
    cut: 'length',
    usage: {
      prompt_tokens: 30,
      completion_tokens: 7,
      prompt_tokens_details: { cached_tokens: 20 },
    },
  },
  responses: {
    files: [
      { type: 'input_text', text: 'See.' },
      { type: 'input_image', image_url: IMAGE_URL },
      { type: 'input_file', filename: 'a.pdf', file_data: PAPER_URL },
    ],
    choice: { type: 'function', name: 'refund' },
    format: { text: { format: { type: 'json_schema', name: 'o', schema: SCHEMA } } },
    hosted: { tools: [{ type: 'web_search' }] },
    cut: 'incomplete',
    usage: { input_tokens: 30, output_tokens: 7, input_tokens_details: { cached_tokens: 20 } },
  },
  messages: {
    files: [
      { type: 'text', text: 'See.' },
      { type: 'image', source: { type: 'base64', media_type: 'image/png', data: IMAGE } },
      { type: 'document', source: { type: 'base64', media_type: 'application/pdf', data: PAPER } },
    ],
    choice: { type: 'tool', name: 'refund' },
    format: { output_config: { format: { type: 'json_schema', schema: SCHEMA } } },
    hosted: { tools: [{ type: 'web_search_20250305', name: 'web_search' }] },
    cut: 'max_tokens',
    usage: { input_tokens: 10, output_tokens: 7, cache_read_input_tokens: 20 },
  },
};

export function outsideApis(test) {
  for (const api of APIS) {
    describe(`an outside agent that speaks ${api}`, () => {
      for (const to of APIS)
        for (const stream of [false, true])
          test(`reaches a model of ${to}${stream ? ', in a stream' : ''}`, async (t, stack) => {
            const usage = { input: 30, cached: 20, output: 7 };
            const calls = [refund(1), refund(2)];
            const first = { thinking: 'Let me see.', text: '{"team":"none"}', calls, usage };
            const model = t.model(inTurn(first, '{"team":"billing"}'), KIND_OF[to]);
            const { files, choice, format } = IN[api];
            const settings = { api, stream, system: 'Be brief.', ...format };
            const agent = outsideAgent(stack, t.key, model, settings);
            const reply = await agent.say(files, { tool_choice: choice });
            expect(reply).toMatchObject({
              text: first.text,
              calls: [{ args: { amount: 1 } }, { args: { amount: 2 } }],
              raw: { usage: IN[api].usage },
            });
            expect(model.requests[0].tool_choice).toEqual(IN[to].choice);
            for (const part of ['Be brief.', 'See.', IMAGE, PAPER, '"team"'])
              expect(sentTo(model)).toContain(part);

            const { text } = await agent.report(({ args }) => `paid ${args.amount}`);
            expect([text, model.requests[1].results]).toEqual([
              '{"team":"billing"}',
              ['paid 1', 'paid 2'],
            ]);
            // The model gets its reasoning back, whether or not the client could read it.
            expect(sentTo(model)).toMatch(/Let me see|encrypted_content":"/);
            expect(/e see\.|encrypted_content/.test(JSON.stringify(reply.echo))).toBe(api === to);
          });

      test('has its signed reasoning taken in a later run', async (t, stack) => {
        const model = t.model(() => ({ thinking: 'Hmm.', text: 'ok' }), KIND_OF[api]);
        const agent = outsideAgent(stack, t.key, model, { api, tools: [] });
        await agent.say('one');
        await agent.say('two');
        expect(model.requests.length).toBe(2);
        // Only Anthropic reads the reasoning of earlier turns.
        if (api === 'messages') expect(sentTo(model)).toContain('"signature"');
      });

      test('sends a field that Belay does not know to its own API alone', async (t, stack) => {
        const other = APIS.find((one) => one !== api);
        const down = t.model(() => ({ status: 503 }), KIND_OF[other]);
        const model = t.model(says('ok'), KIND_OF[api]);
        const agent = outsideAgent(stack, t.key, await t.agent([down, model]), { api });
        expect((await agent.say('go', { new_knob: 3 })).text).toBe('ok');
        expect([down.requests[0].new_knob, model.requests[0].new_knob]).toEqual([undefined, 3]);
      });

      test("gets its vendor's errors, with Belay's codes", async (t, stack) => {
        const model = t.model(says('ok'), KIND_OF[api]);
        const refusal = (key, name, more) =>
          refusalOf(outsideAgent(stack, key, name, { api }).say('go', more));
        const { key: viewer } = await t.person('viewer', ['viewer']);
        const { key: narrow } = await t.person('narrow', ['caller'], { agents: ['other'] });
        expect([
          await refusal('wrong', model),
          await refusal(viewer, model),
          await refusal(narrow, model),
          await refusal(t.key, 'ecko'),
          await refusal(t.key, model, IN[api].hosted),
          await refusal(t.key, model, { service_tier: 'priority' }),
          await refusal(t.key, model, { headers: { 'Belay-Wait': 'long' } }),
        ]).toMatchObject([
          { status: 401, code: 'unauthenticated' },
          { status: 403, code: 'forbidden' },
          { status: 403, code: 'forbidden' },
          { status: 404, message: expect.stringContaining('"echo"') },
          { status: 400, message: expect.stringMatching(/web_search.*outside\.allow/) },
          { status: 400, message: expect.stringContaining('service_tier') },
          { status: 400, message: expect.stringContaining('Belay-Wait') },
        ]);
        expect(model.requests).toEqual([]);
      });

      test('is refused a request with no messages', async (t, stack) => {
        const model = t.model(says('ok'));
        const refusal = await refusalOf(outsideAgent(stack, t.key, model, { api }).send());
        expect([refusal.code, model.requests]).toEqual(['validation_failed', []]);
      });

      test('is told of an answer that was cut off', async (t, stack) => {
        const model = t.model(() => ({ text: 'So fa', finish: 'cut' }));
        const reply = await outsideAgent(stack, t.key, model, { api }).say();
        expect([reply.text, reply.ending, model.requests.length]).toEqual([
          'So fa',
          IN[api].cut,
          1,
        ]);
      });
    });
  }

  describe('an outside agent', () => {
    test('has each message stored once, though it trims and rewrites them', async (t, stack) => {
      const model = t.model(says('ok'));
      const agent = outsideAgent(stack, t.key, model, { headers: { 'Belay-Run': 'own' } });
      const contents = () => model.requests.at(-1).messages.map(({ content }) => content);
      for (const text of ['one', 'two', 'three']) await agent.say(text);
      agent.history.splice(0, 2, { role: 'user', content: 'In short: 1.' });
      await agent.say('four');
      expect(contents()).toEqual(['In short: 1.', 'two', 'ok', 'three', 'ok', 'four']);
      const requests = (await t.events({ id: 'own' })).filter((e) => e.type === 'client.requested');
      expect(requests.map(({ data }) => data.newMessages)).toEqual([1, 1, 1, 2]);
      const { body } = await t.api('GET', '/v1/runs/own/model-request?call=4');
      expect(body.prompt.entries.slice(1).map(({ text }) => text)).toEqual(contents());
    });

    test('goes on from previous_response_id, and only from its own', async (t, stack) => {
      const model = t.model(inTurn([refund(5)], 'Paid.', 'Welcome.'));
      const agent = outsideAgent(stack, t.key, model, { api: 'responses' });
      const after = () => ((agent.history = []), { previous_response_id: agent.last.raw.id });
      await agent.say('Refund me.');
      await agent.report(undefined, after());
      const previous = after();
      expect((await agent.say('Thanks.', previous)).text).toBe('Welcome.');
      expect(model.requests[2].messages.map(({ content }) => content)).toEqual([
        'Refund me.',
        null,
        'paid',
        'Paid.',
        'Thanks.',
      ]);
      const headers = { 'Belay-User': 'bob' };
      const other = outsideAgent(stack, t.key, model, { api: 'responses', headers });
      expect(await refusalOf(other.say('And?', previous))).toMatchObject({ status: 404 });
    });

    test('keeps its cache marks, which may move on', async (t, stack) => {
      const model = t.model(callsThenDone(refund(5)), 'anthropic');
      const system = [{ type: 'text', text: 'Rules.', ...CACHED }];
      const agent = outsideAgent(stack, t.key, model, { api: 'messages', system });
      await agent.say([{ type: 'text', text: 'go', ...CACHED }]);
      agent.history[0].content = [{ type: 'text', text: 'go' }];
      await agent.report();
      const marks = model.requests.map((sent) => [
        sent.system,
        sent.messages[0].content[0].cache_control,
        sent.cache_control,
      ]);
      expect(marks).toEqual([
        [system, CACHED.cache_control, undefined],
        [system, undefined, undefined],
      ]);
    });

    for (const stream of [false, true])
      test(`has personal data masked for the model alone${stream ? ', in a stream' : ''}`, async (t, stack) => {
        const model = t.model(({ messages, results }) => {
          const [mail] = /\[EMAIL_\w+]|$/.exec(
            messages.find(({ role }) => role === 'user').content,
          );
          return results.length > 0
            ? { text: `Sent to ${mail}.` }
            : { calls: [['refund', { amount: 5, to: mail }]] };
        });
        const agent = outsideAgent(stack, t.key, await t.agent(model, { pii: true }), { stream });
        const { calls } = await agent.say('I am ann@example.com.');
        const { text } = await agent.report(() => 'Copy to bob@example.com.');
        expect([calls[0].args.to, text]).toEqual(['ann@example.com', 'Sent to ann@example.com.']);
        await agent.say('Thanks.');
        expect([0, 1, 2].map((i) => sentTo(model, i)).join()).not.toContain('@example.com');
      });

    test("gets only an answer that meets its agent's contract", async (t, stack) => {
      const model = t.model(inTurn('{"crew":1}', '```json\n{"team":"billing"}\n```'));
      const name = await t.agent(model, { output: { schema: SCHEMA } });
      const { text } = await outsideAgent(stack, t.key, name, { stream: true }).say();
      expect(JSON.parse(text)).toEqual({ team: 'billing' });

      const never = await t.agent(t.model(says('No.')), { output: { schema: SCHEMA } });
      expect(await refusalOf(outsideAgent(stack, t.key, never).say())).toMatchObject({
        status: 422,
        code: 'contract_violated',
      });
    });

    test('gets no doubled text when a model fails in the middle', async (t, stack) => {
      const heard = latch();
      const failing = t.model(() => ({ pieces: speech('Half of', heard, BREAK.reset) }));
      const name = await t.agent([failing, t.model(says('All anew.'))]);
      const agent = outsideAgent(stack, t.key, name, { stream: true });
      let text = '';
      const refusal = refusalOf(agent.say('go', { onText: (more) => (text += more) }));
      await until(() => text);
      heard.open();
      expect([(await refusal).code, text]).toEqual(['models_unavailable', 'Half of']);
    });

    test('is told why a provider refused, or that none answers', async (t, stack) => {
      const picky = t.model(() => ({ status: 400, body: { error: { message: 'No such knob.' } } }));
      expect(await refusalOf(outsideAgent(stack, t.key, picky).say())).toMatchObject({
        status: 400,
        message: expect.stringContaining('No such knob.'),
      });
      const down = await t.agent(
        t.model(() => ({ status: 503 })),
        { waitForModelsSeconds: 0 },
      );
      expect(await refusalOf(outsideAgent(stack, t.key, down).say())).toMatchObject({
        status: 503,
        code: 'models_unavailable',
      });
    });

    test('gets vectors in order, as one run with one bill', async (t, stack) => {
      const { embeddings } = sdkFor('chat', stack.url, t.key);
      const input = Array.from({ length: 200 }, (_, i) => (i % 2 ? 'dog' : 'money'));
      const { data: all, response } = await embeddings
        .create({ model: 'vectors', input })
        .withResponse();
      const one = await embeddings.create({
        model: 'vectors',
        input: 'pooch',
        encoding_format: 'float',
      });
      const vectors = all.data.map(({ embedding }) => [...embedding]);
      expect([vectors.length, vectors[199], all.usage.total_tokens]).toEqual([
        200,
        one.data[0].embedding,
        200,
      ]);
      expect(vectors[198]).not.toEqual(vectors[199]);
      expect((await t.end({ id: response.headers.get('belay-run') })).usage.costUsd).toBe('0.20');
    });

    test('lists what its key may name, and counts tokens', async (t, stack) => {
      await Promise.all(['mine', 'other'].map((name) => t.agent('echo', { name })));
      const { key } = await t.person('narrow', ['caller'], { agents: ['mine', 'echo'] });
      const { data } = await sdkFor('chat', stack.url, key).models.list();
      expect(data.map(({ id }) => id)).toEqual(['mine', 'echo']);
      const messages = [{ role: 'user', content: 'word '.repeat(1000) }];
      const counted = await sdkFor('messages', stack.url, key).messages.countTokens({
        model: 'mine',
        messages,
      });
      expect(counted.input_tokens).toBeGreaterThan(1000);
      expect(counted.input_tokens).toBeLessThan(2000);
    });

    test('is told of a schema that nothing could pass, before a model is paid', async (t, stack) => {
      const model = t.model(callsThenDone(refund(5)));
      const withSchema = (inputSchema) =>
        outsideAgent(stack, t.key, model, { tools: [{ name: 'refund', inputSchema }] });
      const schema = { type: 'object', properties: { amount: { type: 'float' } } };
      const response_format = { type: 'json_schema', json_schema: { name: 'o', schema } };
      expect([
        await refusalOf(withSchema(schema).say()),
        await refusalOf(outsideAgent(stack, t.key, model, { response_format }).say()),
        model.requests,
      ]).toMatchObject([
        { status: 400, message: expect.stringMatching(/"refund".*properties\.amount\.type/) },
        { status: 400, message: expect.stringMatching(/response_format.*amount\.type/) },
        [],
      ]);
      const old = { $schema: 'http://json-schema.org/draft-04/schema#', type: 'object' };
      expect(await withSchema(old).work()).toEqual([5]);
    });

    test('is told the right base URL', async (t, stack) => {
      for (const api of APIS)
        for (const path of ['', '/v1', '/openai', '/anthropic/v1']) {
          const agent = outsideAgent(stack, t.key, 'echo', { api });
          agent.sdk.baseURL = stack.url + path;
          const right = api === 'messages' ? 'with /anthropic as' : 'with /openai/v1 as';
          expect(await refusalOf(agent.say())).toMatchObject({
            status: 404,
            message: expect.stringContaining(right),
          });
        }
    });

    test('is told that an async workflow is no model', async (t, stack) => {
      const { name } = await served(t, {}, async () => 'done');
      expect(await refusalOf(outsideAgent(stack, t.key, name).say())).toMatchObject({
        message: expect.stringContaining('is a workflow'),
      });
    });

    test('has a proxy pass its stream on at once', async (t, stack) => {
      const { data, response } = await sdkFor('chat', stack.url, t.key)
        .chat.completions.create({
          model: 'echo',
          messages: [{ role: 'user', content: 'Hi.' }],
          stream: true,
        })
        .withResponse();
      data.controller.abort();
      expect(response.headers.get('x-accel-buffering')).toBe('no');
    });

    test('is pointed from a wrong model to the agents', async (t, stack) => {
      await t.agent('echo', { name: 'support' });
      const told = async (name) =>
        (await refusalOf(outsideAgent(stack, t.key, name).say())).message;
      expect([await told('suport'), await told('gpt-4o')]).toEqual([
        expect.stringContaining('Did you mean "support"?'),
        expect.stringContaining('Use one of: support.'),
      ]);
    });

    test("thinks within its agent's limit on output", async (t, stack) => {
      const model = t.model(says('ok'), 'anthropic');
      const name = await t.agent(model, { maxOutputTokens: 4000 });
      const agent = outsideAgent(stack, t.key, name, { api: 'messages', max_tokens: 16_000 });
      for (const budget_tokens of [10_000, 3500])
        await agent.say('go', { thinking: { type: 'enabled', budget_tokens } });
      expect(model.requests.map((sent) => [sent.max_tokens, sent.thinking.budget_tokens])).toEqual([
        [4000, 3000],
        [4000, 3500],
      ]);
    });

    test("gets a vendor's error for a wrong path or a broken body", async (t, stack) => {
      const send = (...args) => request(stack.url, t.key, 'POST', ...args);
      expect([
        await send('/openai/chat/completions', {}),
        await send('/anthropic/v1/messages', '{"model":'),
        await send('/openai/v1/chat/completions', { model: 'echo', messages: [{ role: 'bot' }] }),
      ]).toMatchObject([
        { status: 404, body: { error: { code: 'not_found' } } },
        { status: 400, body: { type: 'error', error: { type: 'invalid_request_error' } } },
        { status: 400, body: { error: { param: 'messages[0].role' } } },
      ]);
    });
  });
}
