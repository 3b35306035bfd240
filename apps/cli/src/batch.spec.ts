import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { parse } from 'csv-parse/sync';
import { belay, scratch, serving, start, until } from '../test/harness.ts';

const { path, write } = scratch();
const price = { inputPerMillion: '0', outputPerMillion: '1000' };
const config = write('belay.yaml', { models: { m: { provider: 'scripted', price } } });
const source = (file) => fileURLToPath(new URL(`../../../${file}`, import.meta.url));
const module = write(
  'pays.mjs',
  `import { appendFileSync } from 'node:fs';
  import { defineWorkflow, tool } from '${source('libs/sdk/src/index.ts')}';
  import { z } from '${source('node_modules/zod/index.js')}';
  const input = z.object({ id: z.string(), euros: z.number() });
  const pay = tool({ name: 'pay', input, run: ({ id }) => (appendFileSync('${path('paid')}', id), id) });
  const policy = [{ tool: 'pay', when: 'args.euros > 500', action: 'require_approval' }];
  export default defineWorkflow({ name: 'pays', input, tools: [pay], policy }, (flow, invoice) => flow.tool(pay, invoice));`,
);
const HERE = ['--data', path('data')];
const cli = (...args) => belay(...args, ...HERE);
const json = async (...args) => JSON.parse((await cli(...args, '--json')).out);
const tableIn = (name) => parse(readFileSync(path(name)), { columns: true, bom: true });
const failure = (status, pattern) => ({ status, err: expect.stringMatching(pattern) });

let dev;
beforeAll(async () => {
  dev = await serving('dev', '--port', 0, '--config', config, ...HERE);
  await cli('apply', write('echo.yaml', 'name: echo\nmodels: [m]\nmaxOutputTokens: 100'));
});
afterAll(() => dev.stop());

describe('batch', () => {
  it('can be stopped while a line waits for a person, and run again with no repeat', async () => {
    const file = write('invoices.csv', 'id,euros\na,900\nb,40\nc,7\n');
    const first = start(['batch', module, file, '--concurrency', 1, ...HERE]);
    await until(() => first.err.includes('results so far'));
    // Its own listener alone, since the server is in this process too.
    process.listeners('SIGINT').at(-1)();
    expect(await first.ended).toMatchObject(failure(130, /goes on. Run this command again/));
    expect(tableIn('invoices.results.csv').map(({ status }) => status)).toEqual([
      'waiting',
      'completed',
      'completed',
    ]);

    await cli(
      'approvals',
      'approve',
      await until(async () => (await json('approvals')).items[0]?.id),
    );
    // Saved in another way, it is the same batch.
    write('invoices.csv', 'euros;id\r\n900;a\r\n40;b\r\n7;c');
    expect(await cli('batch', module, file)).toMatchObject({
      status: 0,
      out: expect.stringMatching(/^3 of 3 completed. \$0.00/),
      err: expect.stringContaining('Going on with'),
    });
    expect(readFileSync(path('paid'), 'utf8')).toBe('bca');
    expect(tableIn('invoices.results.csv')[0]).toMatchObject({
      line: '2',
      status: 'completed',
      output: 'a',
    });
  });

  it('names the lines that do not fit before it starts any, or else fails only those', async () => {
    const file = write('odd.csv', 'id,euros\nd,1\ne,"1,50"\n,2\n');
    expect(await cli('batch', module, file)).toMatchObject(
      failure(1, /line 3: euros: "1,50".*\n.*line 4: id: .*\n.*nothing was started/),
    );
    expect(await cli('batch', module, file, '--keep-invalid')).toMatchObject(
      failure(7, /Line 3: input_rejected/),
    );
    expect(tableIn('odd.results.csv').map(({ status }) => status)).toEqual([
      'completed',
      'failed',
      'failed',
    ]);
  });

  it('retries under a higher cap, and writes cells that stay text', async () => {
    const file = write('texts.jsonl', '"=1+1"\n{"input": "a;b"}\n');
    const args = ['batch', 'echo', file, '--id', 'texts', '--out', path('out/texts.csv')];
    expect(await cli(...args, '--budget', '0.01')).toMatchObject(
      failure(7, /budget of the batch texts.*Add --retry/s),
    );
    expect(await cli(...args, '--budget', '1')).toMatchObject(failure(6, /Only a retry can raise/));
    expect(await json(...args, '--budget', '1', '--retry')).toMatchObject({
      counts: { completed: 2 },
    });
    expect(readFileSync(path('out/texts.csv'), 'utf8')).toMatch(
      /\r\n1,'=1\+1,completed,'=1\+1,.*\r\n2,"a;b"/,
    );

    write('texts.jsonl', '"=1+1"\n"other"\n');
    expect(await cli(...args)).toMatchObject(failure(6, /another input at index 1/));
    expect((await cli('batches', '--agent', 'echo')).out).toMatch(
      /texts +echo +ended .*2 of 2 completed/,
    );
    expect((await cli('batches', 'show', 'texts')).out).toMatch(/Cap +\$1\n/);
    await cli('batches', 'results', 'texts', path('again.jsonl'));
    expect(readFileSync(path('again.jsonl'), 'utf8')).toMatch(/^.*"=1\+1".*\n.*"a;b".*\n$/);
  });
});

describe('apply, with budgets and the policy', () => {
  const DENY = { tool: 'wipe', action: 'deny' };
  const settings = (usd, ...rules) =>
    write('rules.yaml', { budgets: { all: { usd } }, policy: { rules } });
  const capNow = async () => (await json('budgets', 'show', 'all')).usd;

  it('shows the difference, and saves only what differs', async () => {
    const dry = await cli('apply', settings('5', DENY), '--dry-run');
    expect(dry.out).toMatch(
      /^policy {2}changed.*\n {2}rules:\n\+ {3}- { tool: wipe.*\nbudgets.all {2}new.*\n\+ usd: "5.00"/,
    );
    expect((await json('budgets')).items).toEqual([]);
    expect((await cli('apply', settings('5', DENY))).out).toMatch(/Saved policy, budgets.all.\n$/);

    await cli('budgets', 'set', 'other', '--usd', 1);
    const { out, err } = await cli('apply', settings('7.5', DENY));
    expect(out).toMatch(
      /^policy {2}unchanged.*\n.*\n- usd: "5.00"\n\+ usd: "7.50"\n[^]*Saved budgets.all.\n$/,
    );
    expect([err, await capNow()]).toEqual([
      expect.stringContaining('in no file, and stay: other'),
      '7.5',
    ]);
    expect((await json('apply', settings('7.50', DENY))).settings).toMatchObject([
      { isSaved: false },
      { change: 'unchanged' },
    ]);
    expect((await cli('policy', 'test', path('rules.yaml'))).out).toContain('Tested');
  });

  it('asks at a terminal, and overwrites no change that came meanwhile', async () => {
    const asking = () => start(['apply', settings('9', DENY), ...HERE], { isTTY: true });
    const declined = asking();
    await declined.answer('Save these changes?', '\n');
    expect([(await declined.ended).status, await capNow()]).toEqual([130, '7.5']);

    const overtaken = asking();
    await until(() => overtaken.err.includes('Save these changes?'));
    await cli('budgets', 'set', 'all', '--usd', 8);
    await overtaken.answer('Save these changes?', 'y\n');
    expect([(await overtaken.ended).status, await capNow()]).toEqual([6, '8']);
  });

  it('names each fault by its file and field, and saves nothing', async () => {
    const bad = write('bad.yaml', { policy: { rules: [{ ...DENY, when: 'args.' }] } });
    const faults =
      /bad.yaml.*\n +policy.rules\[0\].when[^]*rules.yaml.*\n +policy: .*also has this/;
    for (const command of [['apply', ...HERE], ['validate']])
      expect(await belay(...command, bad, settings('1'))).toMatchObject(failure(1, faults));
    expect(await cli('apply', settings(1))).toMatchObject(failure(1, /budgets.all.usd: /));
    expect(await capNow()).toBe('8');
  });
});
