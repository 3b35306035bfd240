import { tool, ToolError } from '@belay/sdk';
import { z } from 'zod';
import { callsThenDone, says, speech } from '../support/provider.ts';
import { latch, until } from '../support/waiting.ts';

const VALUES = [
  'jane.doe@example.com',
  '+49 30 901820',
  '4111 1111 1111 1111',
  'DE89 3704 0044 0532 0130 00',
  '536-90-4399',
  '203.0.113.7',
];
const sentTo = (model) => JSON.stringify(model.requests.map(({ messages }) => messages));
const inputOf = ({ messages }) => messages.find(({ role }) => role === 'user').content;
const MAIL = { name: 'mail', inputSchema: { properties: { to: { pattern: '@' } } } };

export function pii(test) {
  describe('pii', () => {
    test('reaches tools and approvers, and no provider or span', async (t) => {
      const got = [];
      t.serve([
        tool({
          name: 'mail',
          input: z.looseObject({}),
          run: (args) => (got.push(args), { sent: args }),
        }),
      ]);
      const model = t.model((request) => {
        const [to] = /\[EMAIL_\w+\]/.exec(inputOf(request));
        return request.results.length > 0
          ? { text: `Sent to ${to}.` }
          : { calls: [['mail', { to, text: inputOf(request) }]] };
      });
      const policy = [
        { tool: 'mail', when: 'args.to.endsWith("@example.com")', action: 'require_approval' },
      ];
      const input = `Order 4000123456: ${VALUES.join(', ')}`;
      const run = await t.start(await t.agent(model, { pii: true, tools: [MAIL], policy }), {
        input,
      });
      const [approval] = await t.pending(run);
      await t.decide(approval, { decision: 'approve', digest: approval.digest });
      const { output } = await t.end(run);

      expect([approval.arguments, got]).toEqual([
        { to: VALUES[0], text: input },
        [{ to: VALUES[0], text: input }],
      ]);
      const trace = await t.trace(run, (spans) => spans.every(({ end }) => end));
      for (const value of VALUES)
        expect(sentTo(model) + JSON.stringify(trace)).not.toContain(value);
      expect([sentTo(model), output]).toEqual([
        expect.stringContaining('Order 4000123456'),
        `Sent to ${VALUES[0]}.`,
      ]);
    });

    test('restores a placeholder that the model altered, or refuses the call', async (t) => {
      const got = [];
      t.serve([tool({ name: 'mail', input: z.looseObject({}), run: (args) => got.push(args) })]);
      const model = t.model((request) => {
        const [name] = /EMAIL_\w+/.exec(inputOf(request));
        const to = [name.slice(0, -2), `<${name.toLowerCase()}>`][request.results.length];
        return to ? { calls: [['mail', { to }]] } : { text: 'Sent.' };
      });
      const agent = await t.agent(model, { pii: true, tools: [{ name: 'mail' }] });
      await t.end(await t.start(agent, { input: VALUES[0] }));

      expect(got).toEqual([{ to: VALUES[0] }]);
      expect(sentTo(model)).toContain('is not a whole placeholder');
    });

    test("is kept out of errors, an approver's words, fields and excerpts", async (t) => {
      const padding = 'x '.repeat(145);
      const results = {
        1: { customer: { name: 'Jane Doe' }, owner: 'Jane Doe' },
        2: `${padding}${VALUES[0]} ${padding}`,
      };
      const run = ({ n }) => results[n] ?? Promise.reject(new ToolError(`No card ${VALUES[2]}.`));
      t.serve([tool({ name: 'mail', input: z.looseObject({}), run })]);
      const model = t.model(
        callsThenDone(...[1, 2, 3, 4, 5].map((n) => ['mail', { n }]), [
          'mail',
          { to: '[EMAIL_aaaaaaaaaa]' },
        ]),
      );
      const policy = [{ tool: 'mail', when: 'args.n > 3', action: 'require_approval' }];
      const definition = {
        pii: { fields: ['$..name'] },
        tools: [MAIL],
        policy,
        toolResults: { maxCharacters: 300 },
      };
      const started = await t.start(await t.agent(model, definition));
      for (const approval of await t.pending(started, 2))
        await t.decide(
          approval,
          approval.arguments.n === 4
            ? { decision: 'reject', reason: `Call ${VALUES[1]}.` }
            : { decision: 'modify', arguments: { n: 1, to: VALUES[0] } },
        );
      await t.end(started);
      expect(sentTo(model)).not.toMatch(/jane|4111|901820/i);
      expect(model.requests[1].results).toEqual(
        [/FIELD_/, /EMAIL_/, /CARD_/, /PHONE_/, /EMAIL_/, /stands for nothing/].map((pattern) =>
          expect.stringMatching(pattern),
        ),
      );
    });

    test('is masked in a long result as in a short one, or the result is withheld', async (t) => {
      const record = { name: 'Jane Roe', billedTo: 'Jane Roe', mobilePhone: '4155552671' };
      const results = [{ ...record, pad: 'x'.repeat(1_000_000) }, '0 1 '.repeat(240_000)];
      t.serve([tool({ name: 'mail', input: z.looseObject({}), run: ({ n }) => results[n] })]);
      const model = t.model(callsThenDone(['mail', { n: 0 }], ['mail', { n: 1 }]));
      const pii = { mode: 'mask', fields: ['$.name'] };
      await t.run(
        await t.agent(model, { pii, tools: [MAIL], toolResults: { maxCharacters: 960_000 } }),
      );
      const [long, numbers] = model.requests[1].results.map((text) => JSON.parse(text));
      expect([long.excerpt.slice(0, 63), numbers.error.code]).toEqual([
        '{"name":"[FIELD]","billedTo":"[FIELD]","mobilePhone":"[PHONE]",',
        'result_withheld',
      ]);
    });

    test('leaves a JSON answer well formed, and is switched on by true alone', async (t) => {
      const definition = { pii: { mode: 'mask' }, output: { schema: { type: 'object' } } };
      const run = await t.run(await t.agent(t.model(says('{"phone": 4155552671}')), definition));
      const { errors } = await t.agent('echo', { pii: 'true' }).catch((error) => error);
      expect([run.output, errors]).toEqual([
        { phone: '[PHONE]' },
        [{ path: 'pii', message: expect.stringContaining('true or false') }],
      ]);
    });

    test('is masked, or hashed alike in every run of one agent', async (t) => {
      const model = t.model(says('hi'));
      const [masking, hashing, other] = await Promise.all(
        ['mask', 'hash', 'hash'].map((mode) => t.agent(model, { pii: { mode } })),
      );
      for (const [agent, input] of [
        [masking, VALUES[0]],
        [hashing, VALUES[0]],
        [hashing, VALUES[0].toUpperCase()],
        [other, VALUES[0]],
      ])
        await t.run(agent, { input });
      const [masked, first, second, third] = model.requests.map(inputOf);
      expect([masked, first, first === third]).toEqual(['[EMAIL]', second, false]);
      expect(first).toMatch(/^\[EMAIL#\w+\]$/);
    });

    test('is masked in live text, though it comes in two pieces', async (t) => {
      const [rest, end] = [latch(), latch()];
      const model = t.model(() => ({
        pieces: speech('Write to jane.do', rest, 'e@example.com today, please', end),
      }));
      const run = await t.start(await t.agent(model, { pii: { mode: 'mask' } }));
      const live = await t.follow(run);
      await until(() => live.said() === 'Write to ');
      rest.open();
      await until(() => live.said().includes('today'));
      end.open();
      await live.ended;
      expect([live.said(), (await t.end(run)).output]).toEqual(
        Array(2).fill('Write to [EMAIL] today, please'),
      );
      expect(JSON.stringify(live.events)).not.toMatch('jane');
    });
  });
}
