import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { Belay } from '@belay/sdk';
import { belay, scratch, serving, start, until } from '../test/harness.ts';
import { checkNode } from './doctor/machine.ts';

const { path, write } = scratch();
const NASTY = 'a\x1b[2Jb\x9bc\rd\u202ee';
const config = write('belay.yaml', {
  models: {
    m: {
      provider: 'scripted',
      price: { inputPerMillion: '3', outputPerMillion: '15' },
      script: [
        { when: 'Paid', text: 'Done.' },
        { when: 'Too much', text: 'Refused.' },
        { when: 'refund', calls: [{ tool: 'pay', arguments: { amount: 900 } }] },
      ],
    },
  },
});
const echo = write('echo.yaml', 'name: echo\nmodels: [m]');
const module = write(
  'agents.mjs',
  `import { agentClass, defineAgent, tool } from '${fileURLToPath(new URL('../../../libs/sdk/src/index.ts', import.meta.url))}';
  import { z } from '${fileURLToPath(new URL('../../../node_modules/zod/index.js', import.meta.url))}';
  const pay = tool({ name: 'pay', input: z.object({ amount: z.number() }), run({ amount }) {
    if (amount === 13) throw new Error('The line went dead.');
    return 'Paid ' + amount;
  } });
  export default defineAgent({ name: 'shop', models: ['m'], tools: [pay], policy: [{ tool: 'pay', action: 'require_approval' }] });
  export class Cart extends agentClass({ name: 'cart', models: ['m'] }) { idea = this.generate({ instruction: 'Think.' }); }`,
);
const HERE = ['--data', path('data')];
const cli = (...args) => belay(...args, ...HERE);
const out = async (...args) => {
  const { status, out, err } = await cli(...args);
  if (status !== 0) throw new Error(err);
  return out;
};
const json = async (...args) => JSON.parse(await out(...args, '--json'));
const printed = (args, pattern) => until(async () => pattern.test((await cli(...args)).out));
const failure = (status, pattern) => ({ status, err: expect.stringMatching(pattern) });
const atTerminal = () =>
  start(['run', module, 'refund', ...HERE], { isTTY: true, env: { NO_COLOR: '1' } });
async function waiting(...flags) {
  const run = start(['run', module, 'refund', ...flags, ...HERE]);
  return [run, await until(() => /approval_\w+/.exec(run.err)?.[0])];
}

let dev;
beforeAll(async () => {
  dev = await serving('dev', '--port', 0, '--config', config, ...HERE);
  await out('apply', echo);
});
afterAll(() => dev.stop());

describe('run', () => {
  it('takes piped input and options, and shows in runs, trace and spend', async () => {
    const flags = ['--id', 'piped', '--user', '日本', '--label', 'team=a=b', '--thread', 't'];
    expect(
      await start(['run', 'echo', ...flags, ...HERE], { input: '\ufeffHello\r\n' }).ended,
    ).toMatchObject({ status: 0, out: 'Hello\n' });
    const run = await json('runs', 'show', 'piped');
    expect(run).toMatchObject({ user: '日本', labels: { team: 'a=b' }, threadId: 't' });
    await printed(
      ['runs', '--label', 'team=a=b'],
      /^RUN .*\npiped +echo v1 +completed .*日本 +Hello\n$/,
    );
    expect(await out('runs', 'show')).toMatch(/Input +Hello\nOutput +Hello/);
    const cost = `\\$${run.usage.costUsd}`;
    await printed(
      ['trace', 'piped'],
      new RegExp(
        `invoke_agent echo .*${cost} +completed.*\n└─ turn 1.*\n +├─ hold.*\n +└─ chat m .* out +${cost}`,
      ),
    );
    await printed(['spend', '--by', 'user'], new RegExp(`\n日本 {3}.*${cost}\nTotal .*${cost}\n`));
  });

  it('escapes control characters for people, and keeps them for scripts', async () => {
    expect(await out('run', 'echo', NASTY, '--id', 'nasty')).toBe(
      'a\\u001b[2Jb\\u009bc\\u000dd\\u202ee\n',
    );
    const raw = await out('runs', 'follow', 'nasty', '--json');
    expect(JSON.parse(raw).output).toBe(NASTY);
    expect((raw + (await out('runs', 'show', 'nasty'))).replaceAll('\n', '')).not.toMatch(
      /[\p{Cc}\u202e]/u,
    );
  });

  it('asks again after a bad edit, and runs the edited call', async () => {
    const run = atTerminal();
    for (const text of ['{oops', '{"amount": "x"}', '{"amount": 400}']) {
      await run.answer('[a]pprove', 'e\r');
      await run.answer('Arguments: ', `\x15${text}\r`);
    }
    expect(await run.ended).toMatchObject({
      status: 0,
      out: 'Done.\n',
      err: expect.stringContaining('Paid 400'),
    });
    expect(run.heard).toMatch(/pay needs approval[^]*not JSON[^]*amount/);
  });

  it('takes a rejection with its reason, and no stray Enter', async () => {
    const run = atTerminal();
    await run.answer('[a]pprove', '\r');
    await run.answer('[a]pprove', 'r\r');
    await run.answer('Why?', 'Too much\r');
    expect(await run.ended).toMatchObject({ status: 0, out: 'Refused.\n' });
  });

  it('asks what became of a lost result', async () => {
    const run = atTerminal();
    await run.answer('[a]pprove', 'e\r');
    await run.answer('Arguments: ', '\x15{"amount": 13}\r');
    await run.answer('[s]ucceeded', 's\r');
    await run.answer('as JSON', '"Paid by hand"\r');
    expect(run.heard).toMatch(/The line went dead.\n +at .*agents.mjs/);
    expect(await run.ended).toMatchObject({ status: 0, out: 'Done.\n' });
  });

  it('stops asking when somebody else decides', async () => {
    const run = atTerminal();
    await until(() => run.err.includes('[a]pprove'));
    await out('approvals', 'approve', (await json('approvals')).items[0].id);
    expect(await run.ended).toMatchObject({ status: 0, out: 'Done.\n' });
  });

  it('without a terminal says how to decide, and waits', async () => {
    const [run, id] = await waiting();
    await until(() => run.err.includes(`belay approvals approve ${id} --data ${path('data')}`));
    expect(await out('approvals')).toMatch(/pending +just now +shop +pay +{"amount":900}/);
    expect(await out('approvals', 'show', id)).toMatch(/Why +The rule/);
    expect(await cli('approvals', 'approve', id, '--digest', 'stale')).toMatchObject({ status: 6 });
    await out('approvals', 'modify', id, '--arguments', '{"amount": 13}');
    const lost = await until(() => /resolve (approval_\w+)/.exec(run.err)?.[1]);
    expect(await cli('approvals', 'resolve', lost)).toMatchObject(failure(2, /--retry/));
    await out('approvals', 'resolve', lost, '--failed', 'Too much');
    expect(await run.ended).toMatchObject({ status: 0, out: 'Refused.\n' });
  });

  it('prints only JSON under --json', async () => {
    const [run, id] = await waiting('--json');
    await out('approvals', 'reject', id, '--reason', 'Too much');
    const { out: answer, err } = await run.ended;
    expect([JSON.parse(answer), JSON.parse(err)]).toMatchObject([
      { output: 'Refused.', toolCalls: [{ status: 'failed' }] },
      { waitingFor: { id } },
    ]);
  });

  it('tells a failure, a cancellation and a timeout apart', async () => {
    expect(await cli('run', 'echo', 'Hi', '--budget', '0', '--id', 'poor')).toMatchObject(
      failure(7, /budget_exceeded/),
    );
    expect(await json('runs', 'resume', 'poor')).toMatchObject({ resumedFrom: 'poor' });
    expect(await cli('run', 'ecko', 'Hi')).toMatchObject(failure(5, /Did you mean "echo"/));
    expect(await cli('run', module, 'refund', '--timeout', '0.1', '--user', 'slow')).toMatchObject(
      failure(9, /runs follow run-\S+ \S+agents.mjs --data/),
    );
    await printed(['runs', 'cancel', '--user', 'slow'], /Cancelled 1 run/);
    const [run] = await waiting('--id', 'doomed');
    expect(await cli('runs', 'cancel')).toMatchObject(failure(2, /--all/));
    await out('runs', 'cancel', 'doomed');
    expect(await run.ended).toMatchObject(failure(8, /was cancelled/));
  });
});

it('applies, compares, rolls out and rolls back', async () => {
  const file = write('v.json', { name: 'v', models: ['m'], instructions: 'one' });
  expect(await out('apply', file, module)).toMatch(/v +1 +created +100%[^]*cart\.idea +1 +created/);
  write('v.json', { name: 'v', models: ['m'], instructions: 'two' });
  expect(await out('apply', file, '--percent', 10)).toMatch(/v +2 +updated +10%/);
  expect(await out('agents')).toMatch(/\nv +v1, and v2 for 10% +v2/);
  expect(await out('agents', 'diff', 'v')).toBe('v v1 → v2\ninstructions\n- "one"\n+ "two"\n');
  expect(await json('agents', 'rollout', 'v', '--percent', 50)).toEqual({
    version: 1,
    candidate: { version: 2, percent: 50 },
  });
  expect(await json('agents', 'rollout', 'v', 2)).toEqual({ version: 2 });
  expect(await out('agents', 'rollback', 'v')).toBe('New runs of v take v1.\n');
  expect(await out('agents', 'versions', 'v')).toMatch(/2 +0% .*\n +1 +100% .*operator/);
  expect(await out('apply', write('shown.yaml', await out('agents', 'show', 'v')))).toMatch(
    /1 +unchanged/,
  );
  expect(await json('agents', '--limit', 1)).toMatchObject({
    items: [{ name: 'cart' }],
    next: 'cart',
  });
});

it("reports every file's faults, and applies none of them", async () => {
  const files = [
    write('fine.yaml', 'name: fine\nmodels: [m]'),
    write('shape.yaml', 'name: shape\nmodles: [m]'),
    write('deep.yaml', 'name: fine\nmodels: [n]\ntools: [{name: a}, {name: a}]'),
    write('empty.mjs', 'export const a = 1;'),
    path('missing.yaml'),
  ];
  const { status, out: answer } = await belay('validate', ...files, '--config', config, '--json');
  expect([
    status,
    JSON.parse(answer).files.map(({ errors }) =>
      errors.map(({ path, message }) => path || message),
    ),
  ]).toEqual([
    1,
    [
      [],
      [],
      expect.arrayContaining(['modles']),
      ['name', 'models[0]', 'tools[1].name'],
      [expect.stringMatching(/exports no agent/)],
      ['There is no such file.'],
    ],
  ]);
  expect(await cli('apply', ...files)).toMatchObject(
    failure(1, /shape.yaml is not valid[^]*Nothing was saved/),
  );
  expect(await cli('agents', 'show', 'fine')).toMatchObject({ status: 5 });
  expect(await cli('apply', write('n.yaml', 'name: n\nmodels: [n]'))).toMatchObject(
    failure(1, /n.yaml is not valid:\n {2}models\[0\]/),
  );
  const listing = write('listing.yaml', 'agents: [fine.yaml, none/*.yaml]');
  expect(await belay('validate', '--config', listing)).toMatchObject(
    failure(1, /agents\[1\][^]*fine.yaml is not valid/),
  );
  expect(
    await belay('validate', '--config', write('code.yaml', 'agents: [agents.mjs]')),
  ).toMatchObject(failure(1, /agents: .*agents.mjs is code/));
});

it('validates skills, whether or not an agent names them', async () => {
  const config = write('skilled/belay.yaml', 'skills: [tone]');
  const agent = write('skilled/a.yaml', 'name: a\nmodels: [auto]\nskills: [tone]');
  write('skilled/tone/SKILL.md', 'Be brief.');
  for (const files of [[], [agent]])
    expect(await belay('validate', ...files, '--config', config)).toMatchObject({
      status: 1,
      err: expect.stringMatching(/belay.yaml is not valid:\n.*SKILL.md .*with a description/),
    });
  write('skilled/tone/SKILL.md', '---\ndescription: How we write.\n---\nBe brief.');
  expect(await belay('validate', agent, '--config', config)).toMatchObject({ status: 0 });
});

it('sets, triggers, pauses and deletes a schedule', async () => {
  const set = ['schedules', 'set', 'digest', 'echo', 'Hello'];
  const start = ['--start-at', '2200-01-01T00:00:00Z'];
  expect(await out(...set, '--cron', '0 9 * * *', '--time-zone', 'America/Lima', ...start)).toMatch(
    /Next +2200-01-01 09:00:00 GMT-5\n/,
  );
  expect(await json(...set, '--every', '15m', '--user', 'ann', ...start)).toMatchObject({
    definition: { everySeconds: 900, user: 'ann' },
  });
  const { runId } = await json('schedules', 'trigger', 'digest');
  expect(await out('schedules', 'pause', 'digest')).toMatch(`(trigger)  started ${runId}`);
  expect(await out('schedules')).toMatch(/digest +echo +paused +every 900 s/);
  expect(await out('schedules', 'resume', 'digest')).toMatch(/Status +active/);
  expect(await cli(...set)).toMatchObject(failure(2, /--cron or --every/));
  expect(await cli(...set, '--every', '15')).toMatchObject(failure(2, /such as 30s/));
  await out('schedules', 'delete', 'digest');
  expect(await cli('schedules', 'show', 'digest')).toMatchObject(failure(5, /no schedule/));
});

it('refuses a pause or a budget for a misspelt agent, unless it is forced', async () => {
  const budget = ['budgets', 'set', 'slip', '--usd', '1', '--agent', 'Echo'];
  for (const command of [['pause', 'set', '--agent', 'Echo'], budget])
    expect((await start([...command, ...HERE]).ended).err).toMatch(/"echo"\?.*--force/s);
  const pause = await json('pause', 'set', '--agent', 'Echo', '--force');
  expect([pause.agent, (await json(...budget, '--force')).scope.agent]).toEqual(['Echo', 'Echo']);
  await out('pause', 'lift', pause.id);
  await out('budgets', 'delete', 'slip');
});

it('sets pauses, budgets and keys', async () => {
  const pause = await json(
    'pause',
    'set',
    '--tool',
    'x',
    '--reason',
    `two\nlines ${'long '.repeat(40)}end`,
  );
  expect(await out('pause')).toMatch(/the tool x .*two\\nlines .* end\n$/);
  const atTty = async (env) => (await start(['pause', ...HERE], { isTTY: true, env }).ended).out;
  expect([await atTty({}), await atTty({ NO_COLOR: '1' })]).toEqual([
    expect.stringContaining('\x1b[2mPAUSE'),
    expect.stringMatching(/^PAUSE.*\n.*…\n$/),
  ]);
  expect(await out('pause', 'lift', pause.id)).toBe('Lifted the pause of the tool x.\n');

  await out(
    'budgets',
    'set',
    'daily',
    '--usd',
    '5',
    '--period',
    'day',
    '--user',
    '*',
    '--threshold',
    50,
  );
  expect(await out('budgets')).toMatch(/daily +day +\$5.*each user/);
  expect(await out('budgets', 'show', 'daily', '--user', 'ana')).toMatch(/Thresholds +50%/);
  await out('budgets', 'delete', 'daily');
  expect(await json('budgets')).toEqual({ items: [], next: null });

  const key = (await out('keys', 'create', 'ana', '--role', 'viewer', '--agent', 'echo')).trim();
  expect((await belay('--key', key, 'agents', ...HERE)).out).toMatch(/^AGENT.*\necho .*\n$/);
  expect(await cli('keys', '--key', key)).toMatchObject({ status: 4 });
  await out('keys', 'revoke', (await json('keys')).items.find(({ name }) => name === 'ana').id);
  expect(await out('keys')).toMatch(/ana +revoked .*viewer +echo/);
  expect(await cli('runs', '--key', 'wrong')).toMatchObject(
    failure(4, /refuses the key from --key/),
  );
});

it('doctor names a missing key and a tool with no worker, and prints no secret', async () => {
  await cli(
    'run',
    write('lonely.yaml', 'name: lonely\nmodels: [m]\ntools: [{name: pay}]'),
    'refund',
    '--timeout',
    '0.1',
  );
  await printed(['doctor'], /You +operator[^]*warn +Workers +pay has 1 call/);
  process.env.SOME_KEY = 'secret-value';
  const keyed = (apiKeyEnv) => ({ provider: 'openai', model: 'x', apiKeyEnv });
  const found = await cli(
    'doctor',
    '--config',
    write('keyed.yaml', { models: { a: keyed('SOME_KEY'), b: keyed('NO_KEY') } }),
  );
  expect(found).toMatchObject({
    status: 1,
    out: expect.stringMatching(/ok +Secret +SOME_KEY is set\nfail +Secret +NO_KEY/),
  });
  expect(found.out).not.toContain('secret-value');
  expect(['20.18.3', '20.19.0', '22.0.0'].map((version) => checkNode(version).status)).toEqual([
    'fail',
    'ok',
    'ok',
  ]);
});

describe('runs request', () => {
  it('shows what the model got as text, and says why a scripted one has no body', async () => {
    await out('run', 'echo', `${NASTY}\nassistant`, '--id', 'asked');
    expect(await out('runs', 'calls', 'asked')).toMatch(/\n1 +\d+ +turn +m +answered/);
    expect(await out('runs', 'request', 'asked')).toMatch(
      /^Call 1 \(turn\) to m: answered.*\nuser\n│ a\\u001b.*\n│ assistant\n$/s,
    );
    expect((await cli('runs', 'request', 'asked', '--body')).err).toContain('Leave out --body');
  });
});

describe('finding Belay', () => {
  it('reads the folder of a program that has exited, despite a stale address', async () => {
    const program = new Belay({ data: path('left'), config });
    await program.saveAgent({ name: 'a', models: ['m'] });
    const { run } = await program.run('a', 'Hi');
    await program.close();
    write('left/url', dev.url);
    const { out: listed } = await belay(
      'runs',
      '--json',
      '--data',
      path('left'),
      '--config',
      config,
    );
    expect([JSON.parse(listed).items, existsSync(path('left/url'))]).toMatchObject([
      [{ id: run.id, status: 'completed' }],
      false,
    ]);
  });

  it("makes a folder only to apply or run, and keeps a trial of belay.yaml's agents", async () => {
    const flags = ['--data', path('new'), '--config', write('trial.yaml', 'agents: [t.yaml]')];
    expect(await belay('runs', ...flags)).toMatchObject(failure(3, /holds no data/));
    expect(existsSync(path('new'))).toBe(false);
    write('t.yaml', 'name: t\nmodels: [ollama/small]');
    await belay('apply', ...flags);
    write('t.yaml', 'name: t\nmodels: [ollama/small]\nmaxTurns: 2');
    await belay('apply', '--percent', 5, ...flags);
    expect((await belay('agents', ...flags)).out).toContain('v1, and v2 for 5%');
  });

  it("sends a folder's key to no other address", async () => {
    expect(await belay('runs', '--url', dev.url, '--data', path('left'))).toMatchObject(
      failure(4, /needs a key/),
    );
  });
});

// Last, since the signal stops `dev` too.
it('cancels the run on Ctrl-C, and fails at once on a server that has stopped', async () => {
  await dev.stop();
  expect(await cli('runs', '--url', dev.url)).toMatchObject(failure(3, /does not answer/));
  const run = start(['run', module, 'refund', '--id', 'stopped', '--config', config, ...HERE], {
    isTTY: true,
  });
  await run.answer('[a]pprove', '\x03');
  expect(await run.ended).toMatchObject(failure(130, /Cancelled the run stopped/));
  expect((await json('runs', 'show', 'stopped')).status).toBe('cancelled');
});
