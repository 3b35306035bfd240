import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { Belay, tool } from '@belay/sdk';
import { XMLParser, XMLValidator } from 'fast-xml-parser';
import { z } from 'zod';
import { belay, scratch, serving, until } from '../test/harness.ts';

const { path, write } = scratch();
const MARKUP = '<script>"&\x1b</script>';
const scripted = (...script) => ({
  provider: 'scripted',
  price: { inputPerMillion: '3', outputPerMillion: '15' },
  script,
});
const refunds = [40, 900].map((amount) => ({
  when: `Refund ${amount}`,
  calls: [{ tool: 'pay', arguments: { amount } }],
}));
const config = write('belay.yaml', {
  traces: { content: true },
  models: {
    good: scripted(
      { when: 'Paid 40', text: 'Sent 40 euros.' },
      { when: 'Paid', text: 'Sent 900 euros.' },
      ...refunds,
      { text: 'Sorry.' },
    ),
    lazy: scripted({ text: `No. ${MARKUP}` }),
    judge: scripted(
      { when: '"output":"Sent', text: '{"reason": "Polite.", "passed": true}' },
      { text: '{"reason": "Curt.", "passed": false}' },
    ),
  },
});
const SHOP = { name: 'shop', models: ['good'], tools: [{ name: 'pay' }] };
const cli = (...args) => belay(...args, '--data', path('data'));
const json = async (...args) => JSON.parse((await cli(...args, '--json')).out);
const failure = (status, pattern) => ({ status, err: expect.stringMatching(pattern) });
const suite = (changes) =>
  write('suite.yaml', {
    name: 'refunds',
    agent: 'shop',
    stubs: [40, 900].map((amount) => ({
      tool: 'pay',
      arguments: { amount },
      result: `Paid ${amount}`,
    })),
    scorers: ['numeric', 'trajectory'],
    cases: [
      {
        file: write(
          'cases.csv',
          '\ufeffInput;Expected;Calls\r\nRefund 40;40;pay\r\n;;\r\nRefund 900;900;pay\r\n',
        ),
      },
    ],
    ...changes,
  });

const paid = [];
let [dev, client] = [];
beforeAll(async () => {
  dev = await serving('dev', '--port', 0, '--data', path('data'), '--config', config);
  client = new Belay({ url: dev.url, key: readFileSync(path('data/admin.key'), 'utf8') });
  client.worker({
    tools: [
      tool({
        name: 'pay',
        input: z.object({ amount: z.number() }),
        run: ({ amount }) => (paid.push(amount), `Paid ${amount}`),
      }),
    ],
  });
  await client.saveAgent(SHOP);
  await client.run('shop', `Refund 40 ${MARKUP}`, { id: 'small' });
  await client.run('shop', 'Refund 900', { id: 'large' });
  await until(
    async () =>
      /completed.*Paid 900/s.test((await cli('trace', 'large')).out) &&
      (await client.runs({ status: 'completed' })).items[1],
  );
});
afterAll(async () => {
  await client.close();
  await dev.stop();
});
afterEach(() => expect(paid.splice(2)).toEqual([]));

describe('trace', () => {
  it('finds a run by its words, and shows what it did and cost', async () => {
    const { out } = await cli('trace', '--search', 'refund 900');
    expect(out).toMatch(/invoke_agent shop .*\$0\.\d+ +completed\n├─ turn 1/);
    expect(out).toMatch(/pay +\{"amount":900\} → Paid 900/);
    expect(await cli('trace', '--search', 'nothing')).toMatchObject(failure(5, /No run matches/));
    expect(await json('trace', 'large', '--format', 'atif')).toMatchObject({
      trajectory_id: 'large',
    });
  });

  it('writes a page in which all is text', async () => {
    await cli('trace', 'small', '--html', path('out/trace.html'));
    const page = readFileSync(path('out/trace.html'), 'utf8');
    expect([page.includes('Refund 40 &#60;script&#62;'), /<script|src=|href=/.test(page)]).toEqual([
      true,
      false,
    ]);
  });
});

describe('replay, fork and policy test', () => {
  const strict = write('strict.yaml', {
    ...SHOP,
    policy: [{ tool: 'pay', when: 'args.amount > 500', action: 'require_approval' }],
  });

  it('replays a run on the server, and its export with none', async () => {
    expect(await cli('replay', 'large')).toMatchObject({
      status: 0,
      out: expect.stringMatching(/No difference in \d steps/),
    });
    await cli('runs', 'export', 'large', '--out', path('large.json'));
    const offline = (...args) => belay('replay', ...args, '--data', path('none'));
    expect(await offline(path('large.json'), strict)).toMatchObject({
      ...failure(10, /runs fork large \S+strict.yaml --seq \d/),
      out: expect.stringMatching(
        /step 3 of 6.\nthen +pay runs with.*\nnow +pay waits for approval/,
      ),
    });
    const reworded = write('reworded.yaml', { ...SHOP, instructions: 'Be kind.' });
    expect(await offline(path('large.json'), reworded)).toMatchObject(failure(10, /new prompt/));
    expect((await offline(path('large.json'), reworded, '--ignore-prompt')).status).toBe(0);
    expect(await offline(write('other.json', {}), strict)).toMatchObject(failure(1, /runs export/));
  });

  it('says how many calls would have waited', async () => {
    expect((await cli('policy', 'test', strict)).out).toMatch(
      /2 calls of 2 runs.\n1 call of pay would have waited for a person.*large/s,
    );
    const limits = write('limits.yaml', 'limits: [{ tool: pay, max: 1 }]');
    expect((await cli('policy', 'test', limits, '--agent', 'shop')).out).toMatch(
      /1 call of pay would have been denied/,
    );
    expect(await cli('policy', 'test', limits)).toMatchObject(failure(1, /agent: Name the agent/));
    expect(await cli('policy', 'test', write('typo.yaml', 'polcy: []'))).toMatchObject(
      failure(1, /Did you mean "policy"/),
    );
  });

  it('forks with the recorded result, or with another model', async () => {
    expect(await cli('runs', 'fork', 'large', strict)).toMatchObject({
      out: 'Sent 900 euros.\n',
      err: expect.stringMatching(/Paid 900.*not made again/),
    });
    expect((await cli('runs', 'fork', 'large', '--model', 'lazy')).out).toMatch(/^No\./);
  });
});

describe('eval', () => {
  it('compares models, writes JUnit and fails under a threshold', async () => {
    const { status, out, err } = await cli(
      'eval',
      suite({ models: ['good', 'lazy'], threshold: 0.5 }),
      '--junit',
      path('junit.xml'),
    );
    expect([status, err]).toEqual([
      10,
      expect.stringMatching(/lazy passes 0%, under the threshold of 50%/),
    ]);
    expect(out).toMatch(/good +2\/2 +100% +34.2% to 100% +\$0\.\d+.*\nlazy +0\/2 +0% +0% to 65.8%/);
    const xml = readFileSync(path('junit.xml'), 'utf8');
    const { testsuites } = new XMLParser({
      ignoreAttributes: false,
      attributeNamePrefix: '',
      htmlEntities: true,
    }).parse(xml);
    expect([
      XMLValidator.validate(xml),
      testsuites.failures,
      testsuites.testsuite[1].testcase[0].failure.message,
    ]).toEqual([true, '2', 'numeric: Expected 40, got No. <script>"&\\u001b</script>']);
    const [{ id }] = (await json('experiments')).items;
    expect((await cli('experiments', 'show', id)).out).toBe(out);
    expect((await cli('experiments')).out).toMatch(/good 100%, lazy 0%/);
    expect((await cli('experiments', 'delete', id)).status).toBe(0);
  });

  it('refuses a misspelt tool, and shows no trial as if it were the real run', async () => {
    const scorers = [{ type: 'trajectory', never: ['pey'] }];
    expect(await cli('eval', suite({ scorers }))).toMatchObject(
      failure(1, /never: There is no tool "pey". Did you mean "pay"/),
    );
    const trial = await until(async () => (await client.runs()).items.find((run) => run.isTrial));
    expect((await cli('trace', '--search', 'refund 900')).out).toMatch(/^Run +large\n/);
    expect((await cli('runs')).out).toMatch(new RegExp(`${trial.id} .*[(]trial[)]`));
  });

  it('fails on a regression from a stored or a written baseline', async () => {
    expect(
      (await cli('eval', suite(), '--baseline', 'last', '--out', path('base.json'))).status,
    ).toBe(0);
    for (const baseline of ['last', 'last', path('base.json')]) {
      const ended = await cli('eval', suite(), '--model', 'lazy', '--baseline', baseline);
      expect(ended).toMatchObject(failure(10, /2 cases passed in the baseline/));
      expect(ended.out.match(/^(Regressed|Failed)/gm)).toEqual(['Regressed', 'Regressed']);
    }
    expect(
      (
        await cli(
          'eval',
          suite(),
          '--model',
          'lazy',
          '--baseline',
          path('base.json'),
          '--max-regressions',
          2,
        )
      ).status,
    ).toBe(0);
    const other = suite({ cases: [{ input: 'x', expected: 1, calls: [] }] });
    expect(await cli('eval', other, '--baseline', path('base.json'))).toMatchObject(
      failure(1, /none of these cases/),
    );
  });

  it('takes past runs as cases, over two versions, and asks a judge', async () => {
    await client.saveAgent({ ...SHOP, models: ['lazy'] }, { percent: 0 });
    const scorers = [
      'exact',
      'trajectory',
      { type: 'judge', model: 'judge', rubric: 'It is polite.' },
    ];
    const { variants, results, costUsd } = await json(
      'eval',
      suite({ versions: [1, 2], stubs: [], scorers, cases: [{ runs: {} }] }),
    );
    expect(
      results.map((one) => [
        one.case,
        one.variant,
        one.scores.map(({ passed }) => passed).join(),
        one.scores[2].detail,
      ]),
    ).toEqual(
      ['large', 'small'].flatMap((name) => [
        [name, 'v1', 'true,true,true', 'Polite.'],
        [name, 'v2', 'false,false,false', 'Curt.'],
      ]),
    );
    expect(Number(costUsd)).toBeGreaterThan(
      Number(variants[0].costUsd) + Number(variants[1].costUsd),
    );
  });

  it('runs a suite in TypeScript on an agent that it does not save, and serves a live tool', async () => {
    const from = (file) => fileURLToPath(new URL(`../../../${file}`, import.meta.url));
    const module = write(
      'suite.mjs',
      `import { defineAgent, defineSuite, tool } from '${from('libs/sdk/src/index.ts')}';
      import { z } from '${from('node_modules/zod/index.js')}';
      const tools = [tool({ name: 'look', input: z.object({}), run: () => 'Seen live' })];
      const isShort = ({ output, data }) => ({ passed: output.length < data.most, detail: output });
      export default defineSuite({
        name: 'typed', liveTools: ['look'], scorers: [isShort],
        agent: defineAgent({ name: 'draft', steps: [{ tool: 'look' }], tools }),
        cases: [{ input: 'a', data: { most: 99 } }, { input: 'a', data: { most: 1 } }],
      });`,
    );
    const { results } = await json('eval', module);
    expect(results).toMatchObject([
      { case: 'a', scores: [{ scorer: 'isShort', passed: true, detail: 'Seen live' }] },
      { case: 'a #2', scores: [{ passed: false }] },
    ]);
    await expect(client.agent('draft')).rejects.toMatchObject({ code: 'not_found' });
  });

  it('stops at its cap, and stores no half of a suite', async () => {
    expect(await cli('eval', suite({ name: 'capped' }), '--budget', '0.0001')).toMatchObject(
      failure(7, /stopped at its cap/),
    );
    expect((await cli('experiments')).out).not.toMatch(/capped/);
  });

  it.each([
    [{ scorers: ['exakt'] }, /scorers\[0\].type: Use exact/],
    [{ scorers: [] }, /line 2: scorers: Give the suite or this case at least one/],
    [
      { cases: [{ input: 'a', calls: [], expected: '1 or 5' }] },
      /cases\[0\]: expected: .*cannot read "1 or 5"/,
    ],
    [{ cases: [{ inptu: 'a' }] }, /Did you mean "input"/],
    [{ cases: [{ file: 'none.csv' }] }, /none.csv: There is no such file/],
    [{ scorers: [{ type: 'exact', path: 'amount' }] }, /path: .*Write a JSONPath/],
  ])('refuses %j before it runs', async (changes, message) => {
    expect(await cli('eval', suite(changes))).toMatchObject(failure(1, message));
  });
});
