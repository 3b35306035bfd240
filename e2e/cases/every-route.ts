import { file } from '@belay/sdk';
import { png } from '../support/files.ts';
import { OPEN_ROUTES, ROLES, ROUTES } from '@belay/messages';
import { callsThenDone } from '../support/provider.ts';
import { answerFaults } from '../support/specs.ts';
import { newTenant, OVER_500, REFUND, request } from '../support/tenant.ts';
import { until } from '../support/waiting.ts';
import { FAR_OFF } from './schedules.ts';

const MARK = 'zq-private';

/** Gives a tenant one of everything, each marked, and the requests that reach for it. */
async function furnish(t) {
  const model = t.model(
    callsThenDone(
      ['refund', { amount: 1, note: MARK }],
      ['refund', { amount: 900, note: MARK }],
      ['refund', { amount: 2, note: MARK }],
    ),
  );
  const definition = {
    name: 'theirs',
    state: { initial: { note: MARK } },
    instructions: MARK,
    // Its claim gets no heartbeat, and must outlast the walk.
    tools: [{ ...REFUND, leaseSeconds: 3600 }],
    policy: [{ ...OVER_500, name: MARK }],
  };
  await t.agent(model, { ...definition, maxTurns: 9 });
  const agent = await t.agent(model, definition);
  await t.agent(model, { name: MARK, tools: [{ ...REFUND, name: MARK }] });
  await t.belay.saveBudget('theirs', { usd: '2', scope: { user: MARK }, thresholds: [1] });
  await t.belay.saveSchedule('theirs', { agent, input: MARK, ...FAR_OFF });
  const scope = { agent, user: 'theirs' };
  const memory = await t.belay.memories.remember({ ...scope, text: MARK });
  await t.belay.collections.save(MARK);
  await t.belay.collections.save('theirs');
  await t.belay.collections.add('theirs', { id: MARK, text: MARK });
  const echo = await t.agent('echo');
  await t.belay.waitForBatch(
    await t.belay.startBatch(echo, [MARK], { id: 'theirs', labels: { note: MARK } }),
  );
  const photo = await t.run(echo, { input: file('a.png', png(1)) });
  const run = await t.start(agent, { input: MARK, user: MARK, threadId: 'theirs' });
  const failed = await t.run(await t.agent(model, { budget: { usd: '0' } }), { user: MARK });
  const [[approval], call] = [await t.pending(run), await t.claimOne()];
  const [key, pause] = await Promise.all([
    t.person(MARK, ['viewer']),
    t.belay.pause({ tool: MARK }),
    t.belay.savePolicy({ rules: [{ tool: MARK, action: 'deny' }] }),
  ]);
  const [delivery] = await until(async () => {
    const { items } = (await t.api('GET', '/v1/webhook-deliveries')).body;
    return items.length > 0 && items;
  });
  await until(async () => (await t.belay.runs()).items.length === 4);
  // It waits for the run to end, which this one never does.
  await t.belay.erase({ runId: run.id });
  await t.spend({ groupBy: 'user' }, (items) => items.length > 0);
  await t.audit((records) => records.some(({ type }) => type === 'policy.saved'));

  const result = {
    variant: 'a',
    runId: 'any',
    costUsd: '0',
    latencyMs: 1,
    scores: [{ scorer: 'exact', passed: true }],
  };
  const reportOf = (suite) => ({ suite, agent, results: [{ ...result, case: suite }] });
  await t.belay.experiments.save('theirs', reportOf(MARK));

  const lease = { id: call.id, lease: call.lease };
  const ids = {
    runs: run.id,
    agents: agent,
    budgets: 'theirs',
    threads: 'theirs',
    schedules: 'theirs',
    batches: 'theirs',
    approvals: approval.id,
    keys: key.id,
    pauses: pause.id,
    'webhook-deliveries': delivery.id,
    'tool-calls': call.id,
    erasures: run.id,
    'dead-letters': 'none',
    parked: 'none',
    'mcp-servers': 'none',
    mcp: 'none',
    chat: 'theirs',
    'ag-ui': agent,
    memories: memory.id,
    collections: 'theirs',
    experiments: 'theirs',
    files: JSON.parse(photo.output).id,
  };
  const messages = [{ role: 'user', content: 'own' }];
  const bodies = {
    'POST /v1/tenants': { id: t.id },
    'POST /v1/keys': { name: 'own', roles: ['viewer'] },
    'POST /v1/user-tokens': { user: MARK, agents: [agent] },
    'POST /v1/chat/:name': {
      id: 'theirs',
      messages: [{ id: 'own', role: 'user', parts: [{ type: 'text', text: 'own' }] }],
    },
    'POST /v1/ag-ui/:name': {
      threadId: 'theirs',
      runId: 'own',
      messages: [{ id: 'own', ...messages[0] }],
    },
    'POST /v1/threads/:id/messages': {
      agent,
      messages: ['user', 'assistant'].map((role) => ({ role, text: 'own' })),
    },
    'PUT /v1/policy': {},
    'POST /v1/pauses': { agent },
    'PUT /v1/agents/:name': { name: agent, models: ['echo'] },
    'PUT /v1/agents/:name/rollout': { version: 1 },
    'POST /v1/agents/:name/rollback': {},
    'POST /v1/policy/dry-run': { agent, tool: 'refund', arguments: { amount: 900 } },
    'POST /v1/runs': { agent, input: 'own' },
    'POST /v1/batches': { agent, inputs: ['own'] },
    'POST /v1/batches/:id/inputs': { offset: 0, inputs: ['own'] },
    'POST /v1/batches/:id/retry': {},
    'POST /v1/trials': { agent, input: 'own' },
    'POST /v1/runs/:id/fork': {},
    'POST /v1/models/request-body': { model: 'echo', prompt: { entries: [], maxOutputTokens: 1 } },
    'POST /v1/policy/test': { tenantRules: [{ tool: '*', action: 'deny' }] },
    'PUT /v1/experiments/:name': reportOf('own'),
    'POST /v1/runs/:id/events': { name: 'paid' },
    'POST /v1/runs/:id/answers': { questionId: 'any', answer: 'forged' },
    'POST /v1/mcp': { jsonrpc: '2.0', id: 1, method: 'tools/list' },
    'POST /v1/mcp/:name': { jsonrpc: '2.0', id: 1, method: 'tools/list' },
    'POST /openai/v1/chat/completions': { model: agent, messages },
    'POST /openai/v1/responses': { model: agent, input: messages },
    'POST /openai/v1/embeddings': { model: agent, input: 'own' },
    'POST /anthropic/v1/messages': { model: agent, messages },
    'POST /anthropic/v1/messages/count_tokens': { model: agent, messages },
    'POST /v1/mcp-servers/:name/accept': { tool: 'a.b', digest: '' },
    'POST /v1/memories': { ...scope, text: 'own' },
    'POST /v1/memories/recall': { ...scope, query: '' },
    'PUT /v1/memories/:id': { ...scope, text: 'own' },
    'POST /v1/memories/forget': { ...scope, all: true },
    'PUT /v1/collections/:name': {},
    'POST /v1/collections/:name/documents': { id: 'own', text: 'own' },
    'POST /v1/collections/:name/search': { query: 'private' },
    'POST /v1/runs/cancel': { all: true },
    'POST /v1/runs/resume': {},
    'POST /v1/approvals/:id/decision': { decision: 'approve' },
    'PUT /v1/budgets/:name': { usd: '9' },
    'POST /v1/tool-calls/claim': { tools: ['refund'] },
    'POST /v1/tool-calls/heartbeat': { items: [lease] },
    'POST /v1/tool-calls/settle': { items: [{ ...lease, result: 'forged' }] },
    'POST /v1/tool-calls/:id/rounds': { lease: call.lease, from: 0 },
    'POST /v1/erasures': { runId: failed.id },
    'PUT /v1/retention': { days: 9 },
    'POST /v1/republishing': { since: '2027-01-01T00:00:00Z' },
    'PUT /v1/schedules/:name': { agent, input: 'own', ...FAR_OFF },
    'POST /v1/schedules/:name/pause': {},
    'POST /v1/schedules/:name/resume': {},
    'POST /v1/schedules/:name/trigger': {},
    'POST /v1/audit/erase': { runId: run.id },
  };
  const queries = {
    'GET /v1/spend': '?groupBy=user',
    'GET /v1/limit-counts': `?counter=limit_${'0'.repeat(32)}`,
    'GET /v1/models/retirement': '?model=echo',
    'GET /v1/memories': `?${new URLSearchParams(scope)}`,
    'DELETE /v1/collections/:name/documents': `?id=${MARK}`,
  };
  const send = async (url, credential, name) => {
    const [method, pattern] = name.split(' ');
    const id = /:id\/(resume|fork)$/.test(name) ? failed.id : ids[pattern.split('/')[2]];
    if (pattern.includes(':') && !id) throw new Error(`Give ${name} an id to reach for.`);
    if (ROUTES[name].body && !bodies[name]) throw new Error(`Give ${name} a body.`);
    const query = queries[name] ?? '';
    const path = pattern.replaceAll(/:\w+/g, id) + query;
    const answer = await request(url, credential, method, path, bodies[name]);
    if (!credential?.startsWith('belay_user') || answer.status >= 400)
      expect([name, answerFaults(name, answer)]).toEqual([name, []]);
    return answer;
  };
  const secrets = [
    MARK,
    run.id,
    failed.id,
    run.traceId,
    approval.id,
    delivery.id,
    key.id,
    pause.id,
  ];
  const state = async () =>
    JSON.stringify([
      await t.events(run),
      await t.belay.versions(agent),
      await t.belay.keys(),
      await t.belay.retention(),
      await t.belay.schedules(),
      await t.belay.batches(),
      await t.belay.experiments.list(),
      await t.belay.memories.list(scope),
      await t.belay.collections.documents('theirs'),
      (await t.belay.budget('theirs')).usd,
      (await t.belay.runs()).items.length,
      (await t.api('GET', `/v1/audit?runId=${run.id}&limit=1`)).body.items,
    ]);
  return { send, secrets, state };
}

export function everyRoute(test) {
  describe('every route', () => {
    // Routes that make the caller its own thing of that name go last, or the others would find that.
    const names = Object.keys(ROUTES)
      .filter((name) => !ROUTES[name].takesCallToken)
      .sort((a, b) => /^PUT .*:name$/.test(a) - /^PUT .*:name$/.test(b));

    test("declares its roles, and shows and changes nothing of another tenant's", async (t, stack) => {
      const served = (stack.routes ?? names).filter(
        (name) =>
          !name.startsWith('HEAD') && !OPEN_ROUTES.includes(name) && !ROUTES[name]?.takesCallToken,
      );
      expect(served.filter((name) => !ROUTES[name]?.roles.length)).toEqual([]);
      expect([...served].sort()).toEqual([...names].sort());

      const victim = await newTenant(stack, 'hooked-');
      const { send, secrets, state } = await furnish(victim);
      const shownBy = ({ status, text }) =>
        // A refusal may repeat the id that it was given.
        secrets.filter((secret) => text.includes(secret) && (status < 400 || secret === MARK));
      const held = await victim.person(
        'held',
        ROLES.filter((role) => role !== 'admin'),
        { agents: ['other'], tools: ['other'] },
      );
      const before = await state();
      for (const name of names) {
        expect([name, (await send(stack.url, undefined, name)).status]).toEqual([name, 401]);
        const foreign = await send(stack.url, t.key, name);
        expect([
          name,
          foreign.status < 422,
          shownBy(foreign),
          /"held":true/.test(foreign.text),
        ]).toEqual([name, true, [], false]);
        // A chat that has not begun has nothing to resume or to stop.
        if (/:\w+/.test(name) && !/^PUT .*:name$|stream$/.test(name))
          expect([name, foreign.status]).toEqual([
            name,
            /dead-letters|parked|mcp/.test(name) ? 403 : 404,
          ]);
        // A lease is its own proof, whoever in the tenant shows it.
        if (/heartbeat|settle/.test(name)) continue;
        const narrow = await send(stack.url, held.key, name);
        expect([name, narrow.status < 422, shownBy(narrow)]).toEqual([name, true, []]);
      }
      expect(await state()).toBe(before);

      // The same reading with the right key does show it, so the search above can find something.
      for (const name of names.filter((one) =>
        /^GET (?!\/v1\/(me|chat|models|runs\/:id\/model-calls|(run|approval|limit)-counts|budgets\/:name\/users|workers|retention|republishing|dead-letters|parked|mcp-servers|files|collections\/:name$|audit\/(key|actions)|agents\/.*\/)).*/.test(
          one,
        ),
      ))
        expect([name, shownBy(await send(stack.url, victim.key, name)).length > 0]).toEqual([
          name,
          true,
        ]);
    });

    test("shows and changes nothing of another end user's", async (_t, stack) => {
      const victim = await newTenant(stack, 'hooked-');
      const { send, secrets, state } = await furnish(victim);
      const before = await state();
      for (const name of names.filter((one) => one !== 'POST /v1/runs')) {
        // A user of its own for each, so that none meets its rate.
        const { token } = await victim.belay.createUserToken({ user: name, agents: ['theirs'] });
        const { status, text } = await send(stack.url, token, name);
        const shown = secrets.filter(
          (secret) => text.includes(secret) && (status < 400 || secret === MARK),
        );
        const isList = ['GET /v1/runs', 'GET /v1/threads'].includes(name);
        const allowed = isList ? [200] : ROUTES[name].servesUsers ? [403, 404] : [403];
        expect([name, allowed.includes(status), shown]).toEqual([name, true, []]);
      }
      expect(await state()).toBe(before);
    });

    test('refuses each role that it does not declare', async (t, stack) => {
      const walk = async (role) => {
        const person = await t.person(role, [role]);
        for (const name of names) {
          const [method, pattern] = name.split(' ');
          const { status } = await request(
            stack.url,
            person.key,
            method,
            pattern.replaceAll(/:\w+/g, 'none'),
            method === 'GET' ? undefined : { unknown: 1 },
          );
          expect([role, name, status === 403]).toEqual([
            role,
            name,
            !ROUTES[name].roles.includes(role),
          ]);
        }
      };
      await Promise.all(ROLES.map(walk));
    });
  });
}
