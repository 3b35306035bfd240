import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { z } from 'zod';
import { z as z3 } from 'zod/v3';
import {
  agentClass,
  Belay,
  contractStep,
  defineAgent,
  RunFailedError,
  RunTimeoutError,
} from './index.ts';
import { tool, ToolError, ToolRegistry } from './index.ts';
import { startTestBelay } from './testing/index.ts';

const input = z.object({ amount: z.number() });
const refund = tool({
  name: 'refund',
  input,
  run: ({ amount }) =>
    amount > 0 ? { paid: amount } : Promise.reject(new ToolError('Too little.')),
});
const calls = (...amounts) => ({
  calls: amounts.map((amount) => ({ tool: 'refund', arguments: { amount } })),
});
const policy = [{ tool: 'refund', when: 'args.amount > 500', action: 'require_approval' }];
let count = 0;
const agentWith = (more) =>
  defineAgent({ name: `agent-${count++}`, models: ['m'], tools: [refund], policy, ...more });

describe('with a scripted model', () => {
  let belay;
  beforeAll(async () => (belay = await startTestBelay()));
  afterAll(() => belay.close());

  it('gives the output, the calls, the steps and the cost', async () => {
    const usage = { inputTokens: 1000, outputTokens: 100 };
    belay.model.script([
      { ...calls(900, 0), usage },
      { text: '```json\n{"total": "4"}\n```', usage },
    ]);
    const agent = agentWith({ input, output: z.object({ total: z.string().transform(Number) }) });
    const onApproval = ({ arguments: { amount } }) => ({
      decision: 'modify',
      arguments: { amount: amount / 2 },
    });
    const result = await belay.run(agent, { amount: 1 }, { onApproval });
    expect(result).toMatchObject({
      output: { total: 4 },
      costUsd: '0.009',
      usage: { inputTokens: 2000 },
      toolCalls: [
        { tool: 'refund', status: 'succeeded', arguments: { amount: 450 }, result: { paid: 450 } },
        { status: 'failed', error: { code: 'tool_failed', message: 'Too little.' } },
      ],
    });
    expect(result.steps.map(({ toolCalls }) => toolCalls)).toEqual([result.toolCalls, []]);
    await expect(belay.run(agent, { amount: '1' })).rejects.toThrow('input.amount');
  });

  it('throws a failure with what the run had done', async () => {
    belay.model.script([calls(1), calls(2)]);
    const error = await belay.run(agentWith(), 'go', { maxTurns: 2 }).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(RunFailedError);
    expect([error.code, error.toolCalls.map(({ status }) => status), error.run.status]).toEqual([
      'max_turns',
      ['succeeded', 'open'],
      'failed',
    ]);

    belay.model.script([{ json: { n: 3 } }]);
    const even = agentWith({
      output: z.object({ n: z.number().refine((n) => n % 2 === 0, 'Odd.') }),
    });
    await expect(belay.run(even, 'go')).rejects.toThrow(/contract_violated.*n: Odd/);
  });

  it('throws a timeout of the wait, which leaves the run alone, and one of the run', async () => {
    belay.model.script([calls(900), 'Done.']);
    const waited = await belay
      .run(agentWith(), 'go', { timeoutSeconds: 0.2 })
      .catch((thrown) => thrown);
    await belay.approve(waited.run);
    expect([waited instanceof RunTimeoutError, (await belay.result(waited.run)).output]).toEqual([
      true,
      'Done.',
    ]);

    const slow = tool({
      name: 'slow',
      input: z.object({}),
      leaseSeconds: 1,
      run: (_none, { signal }) => new Promise((done) => signal.addEventListener('abort', done)),
    });
    belay.model.script([{ calls: [{ tool: 'slow' }] }]);
    const worked = await belay
      .run(agentWith({ tools: [slow], policy: [], maxActiveSeconds: 0.5 }), 'go')
      .catch((thrown) => thrown);
    expect([worked instanceof RunTimeoutError, worked.run.error.code]).toEqual([true, 'timeout']);
  });

  it('cancels the run on a signal, and passes on what onApproval throws', async () => {
    belay.model.script(() => calls(900));
    const stop = new AbortController();
    const onApproval = () => stop.abort(new Error('Never mind.'));
    await expect(
      belay.run(agentWith(), 'go', { id: 'aborted', signal: stop.signal, onApproval }),
    ).rejects.toThrow('Never mind.');
    await expect(belay.result('aborted')).rejects.toMatchObject({ code: 'cancelled' });
    await expect(
      belay.run(agentWith(), 'go', { onApproval: () => Promise.reject(new Error('No terminal.')) }),
    ).rejects.toThrow('No terminal.');
    await expect(belay.run(agentWith(), 'go', { onApproval: () => false })).rejects.toThrow(
      /^onApproval: Give/,
    );
  });

  it('takes the run that start gave in place of its id', async () => {
    belay.model.script(() => calls(900));
    const run = await belay.start(agentWith(), 'go');
    await belay.cancel(run);
    expect(await belay.wait(run)).toMatchObject({ id: run.id, status: 'cancelled' });
  });

  it('serves custom steps, computed blocks and state', async () => {
    const count = tool({
      name: 'count',
      input: z.object({}),
      run: (_none, { state }) => ++state.n,
    });
    const shout = contractStep({
      name: 'shout',
      run: (text) => ({ action: 'transform', value: text.toUpperCase() }),
    });
    const agent = agentWith({
      tools: new ToolRegistry([refund]).add(count),
      state: { initial: { n: 0 } },
      contextBlocks: [{ name: 'n', compute: ({ state, user }) => `${user} ${state.n}` }],
      output: { processors: [shout] },
    });
    belay.model.script([{ calls: [{ tool: 'count' }] }, ({ system }) => system]);
    expect((await belay.run(agent, 'go', { user: 'ann' })).output).toContain('\nANN 1\n');
    expect(belay.tools.names()).toEqual(
      expect.arrayContaining(['count', 'shout', `${agent.name}_context_n`]),
    );
  });

  it("serves two agents' tools of one name apart, and refuses one agent's second", async () => {
    const paying = (result, more) =>
      agentWith({ tools: [tool({ name: 'refund', input, run: () => result })], ...more });
    const [hr, shop] = [paying('hr'), paying('shop')];
    await belay.serve(hr, shop);
    const results = [];
    for (const agent of [shop, hr, shop]) {
      belay.model.script([calls(1), 'done']);
      results.push((await belay.run(agent, 'go')).toolCalls[0].result);
    }
    expect(results).toEqual(['shop', 'hr', 'shop']);
    await expect(belay.serve(paying('again', { name: hr.name }))).rejects.toThrow(
      'Two are named "refund"',
    );
  });

  it("tells the worker's owner of a tool that threw, and why its run waits", async () => {
    const [slip, told] = [new TypeError('A slip.'), []];
    const broken = tool({ name: 'broken', input: z.object({}), run: () => Promise.reject(slip) });
    belay.worker({ tools: [broken], onError: (error) => told.push(error) });
    belay.model.script([{ calls: [{ tool: 'broken' }] }]);
    const run = await belay.start(agentWith({ tools: [broken.definition], policy: [] }), 'go');
    await belay.pendingApproval(run);
    expect(told.map(({ message, cause }) => [message, cause])).toEqual([
      [expect.stringMatching(`broken threw in the run ${run.id}.*waits for a person`), slip],
    ]);
  });

  it('takes one batch in runOnce, and gives a call up after the grace of a stop', async () => {
    const seen = [];
    const running = Promise.withResolvers();
    const manual = tool({
      name: 'manual',
      input,
      run: ({ amount }, context) => (
        seen.push(context),
        amount > 1 && (running.resolve(), new Promise(() => undefined))
      ),
    });
    const worker = belay.worker({ tools: [manual], start: false });
    expect(await worker.runOnce()).toBe(0);
    belay.model.script(
      [1, 2].map((amount) => ({ calls: [{ tool: 'manual', arguments: { amount } }] })),
    );
    const traceId = 'a'.repeat(32);
    const run = await belay.start(agentWith({ tools: [manual.definition], policy: [] }), 'go', {
      traceparent: `00-${traceId}-${'b'.repeat(16)}-01`,
    });
    expect([await worker.runOnce({ waitSeconds: 60 }), seen[0].traceparent]).toEqual([
      1,
      expect.stringContaining(traceId),
    ]);
    void worker.runOnce({ waitSeconds: 60 });
    await running.promise;
    await worker.stop({ graceSeconds: 0.05 });
    expect([seen[1].signal.aborted, (await belay.pendingApproval(run)).reason]).toEqual([
      true,
      'The worker was stopped.',
    ]);
  });
});

it('names the field of an agent that JSON cannot describe', () => {
  expect(() => agentWith({ output: z.object({ at: z.date() }) })).toThrow(/^output: Date/);
  expect(() => agentWith({ maxTurn: 1 })).toThrow('Did you mean "maxTurns"');
});

const toolWith = (more) => tool({ name: 't', input, run: () => 0, ...more });
const Cart = agentClass({ name: 'cart', models: ['m'] });

it.each([
  [/^agent: Unknown key.*agents/, () => new Belay().worker({ tools: [], agent: ['clerk'] })],
  [/^uri: Unknown key.*url/, () => new Belay({ uri: 'http://belay.test' })],
  [/expected object, received string/, () => new Belay('http://belay.test')],
  [/^modle: .*Did you mean "model"/, () => startTestBelay({ modle: [] })],
  [/^t.run: Give the function/, () => toolWith({ run: undefined, execute: () => 0 })],
  [/^t.input: Give a zod 4 schema/, () => toolWith({ input: undefined })],
  [/^t.input: .*"zod\/v4"/, () => toolWith({ input: z3.object({}) })],
  [/^t.timeoutSeconds: Give more than 0/, () => toolWith({ timeoutSeconds: -1 })],
  [/^tools: Give a list/, () => agentWith({ tools: { refund } })],
  [/^tools\[0\]: .*expected object/, () => agentWith({ tools: ['refund'] })],
  [/^output: Give a zod 4 schema/, () => agentWith({ output: 'json' })],
  [/^contextBlocks\[0\]: /, () => agentWith({ contextBlocks: ['Be brief.'] })],
  [/^agent: Give what defineAgent/, () => new Belay().run({ name: 'a', models: ['m'] }, 'go')],
  [/^agent: .*belay.instance/, () => new Belay().run(Cart, 'go')],
  [/^threadId: Give the id/, () => new Belay().instance(Cart)],
  [/^run: .*await that/, () => new Belay().stream(Promise.resolve())],
])('refuses a slip that no compiler saw with %s', async (message, slip) => {
  await expect((async () => slip())()).rejects.toThrow(message);
});

it('runs inside the program, shares that with a second client, and goes on after a restart', async () => {
  const data = mkdtempSync(join(tmpdir(), 'belay-program-'));
  const script = [{ when: 'paid', text: 'Done.' }, calls(900)];
  const config = { models: { m: { provider: 'scripted', script } } };
  const agent = agentWith();
  const first = new Belay({ data, config });
  await expect(first.run(agent, 'go', { id: 'one', timeoutSeconds: 0.3 })).rejects.toThrow(
    RunTimeoutError,
  );
  expect((await new Belay({ data }).get('one')).agent).toBe(agent.name);
  await expect(new Belay({ data, config }).get('one')).rejects.toThrow('Another Belay');
  await first.close();
  await expect(first.get('one')).rejects.toThrow('closed');

  const second = new Belay({ data, config });
  const { output } = await second.run(agent, 'go', {
    id: 'one',
    onApproval: () => ({ decision: 'approve' }),
  });
  await second[Symbol.asyncDispose]();
  expect([output, existsSync(join(data, 'url'))]).toEqual(['Done.', false]);
  rmSync(data, { recursive: true });
});
