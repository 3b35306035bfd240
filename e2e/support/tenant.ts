import { randomUUID } from 'node:crypto';
import { Belay, tool } from '@belay/sdk';
import { Agent } from 'undici';
import { z } from 'zod';
import { follow } from './live.ts';
import { callsThenDone } from './provider.ts';
import { until } from './waiting.ts';

export const REFUND = {
  name: 'refund',
  inputSchema: { type: 'object', required: ['amount'], properties: { amount: { type: 'number' } } },
};
export const OVER_500 = { tool: 'refund', when: 'args.amount > 500', action: 'require_approval' };

// By default a connection is reused until 2 s before the server closes it, which a busy test misses.
const dispatcher = new Agent({ keepAliveMaxTimeout: 10_000 });

/** A request with nothing in between. A string body is sent as it is. */
export async function request(url, key, method, path, body, headers = {}) {
  const response = await fetch(url + path, {
    method,
    dispatcher,
    headers: {
      ...(key && { authorization: `Bearer ${key}` }),
      'content-type': 'application/json',
      ...headers,
    },
    body: typeof body === 'string' ? body : JSON.stringify(body),
  });
  const text = await response.text();
  const type = response.headers.get('content-type');
  return {
    status: response.status,
    type,
    text,
    body: /[/+]json/.test(type) ? JSON.parse(text) : undefined,
  };
}

export async function newTenant(stack, prefix = '') {
  const { id, key } = (
    await request(stack.url, stack.adminKey, 'POST', '/v1/tenants', { id: prefix + randomUUID() })
  ).body;
  const belay = new Belay({ url: stack.url, key, retrySeconds: 200 });
  const workers = [];

  const t = {
    id,
    key,
    belay,
    api: (...args) => request(stack.url, key, ...args),
    /** Another key of this tenant, with its own ways to call. */
    async person(name, roles, more) {
      const { id, key } = await belay.createKey({ name, roles, ...more });
      return {
        id,
        key,
        belay: new Belay({ url: stack.url, key }),
        api: (...args) => request(stack.url, key, ...args),
      };
    },
    models: [],
    model: (...args) => t.models[t.models.push(stack.provider.take(...args)) - 1],
    follow: (run, headers) => follow(stack.url, key, run, headers),
    /** A model's entry in `GET /v1/models`, which lists a reference once it has failed. */
    health: async ({ name }) =>
      (await request(stack.url, stack.adminKey, 'GET', '/v1/models')).body.items.find(
        (one) => one.name === name,
      ),
    close: () => Promise.all(workers.map((worker) => worker.stop())),

    async agent(models, definition = {}) {
      const names = [models].flat().map((model) => model.name ?? model);
      const agent = {
        name: `agent-${randomUUID()}`,
        models: names,
        maxOutputTokens: 100,
        ...definition,
      };
      return (await belay.saveAgent(agent)).name;
    },
    start: (agent, fields) => belay.start({ agent, input: 'go', ...fields }),
    end: (run) => belay.wait(run.id),
    run: async (agent, fields) => t.end(await t.start(agent, fields)),
    events: async (run) => (await belay.events(run.id, { limit: 1000 })).items,

    /** Starts a run whose model asks for one refund and then says "done". */
    async refundRun(amount, definition = {}, fields = {}) {
      const model = t.model(callsThenDone(['refund', { amount }]));
      const run = await t.start(await t.agent(model, { tools: [REFUND], ...definition }), fields);
      return { run, model, told: () => model.requests.at(-1).results.join() };
    },
    pending: (run, count = 1) =>
      until(async () => {
        const { items } = await belay.approvals({ runId: run.id, status: 'pending' });
        return items.length >= count && items;
      }),
    /** The first thing of this kind that the run waits for. */
    waitFor: (run, kind) =>
      until(async () => (await belay.get(run.id)).waitingFor.find((wait) => wait.kind === kind)),
    workflow: async (steps, definition) =>
      (await belay.saveAgent({ name: `flow-${randomUUID()}`, steps, ...definition })).name,
    /** The faults that a save finds. */
    faultsOf: async (definition) =>
      (await t.api('PUT', '/v1/agents/faulty', { name: 'faulty', ...definition })).body.errors,
    decide: (approval, decision) =>
      t.api('POST', `/v1/approvals/${approval.id}/decision`, decision),

    serve(tools, options) {
      workers.push(belay.worker({ tools, ...options }));
      return workers.at(-1);
    },
    /** Serves `refund`, and gives the list of amounts that it pays. */
    pay() {
      const paid = [];
      const input = z.object({ amount: z.number() });
      t.serve([tool({ name: 'refund', input, run: ({ amount }) => (paid.push(amount), 'paid') })]);
      return paid;
    },

    claim: async (fields) =>
      (await t.api('POST', '/v1/tool-calls/claim', { tools: ['refund'], max: 10, ...fields })).body
        .items,
    claimOne: async (fields) => (await t.claim({ max: 1, waitSeconds: 90, ...fields }))[0],
    /** Each gives `held`. */
    settle: async ({ id, lease }, outcome) =>
      (await t.api('POST', '/v1/tool-calls/settle', { items: [{ id, lease, ...outcome }] })).body
        .items[0].held,
    heartbeat: async ({ id, lease }) =>
      (await t.api('POST', '/v1/tool-calls/heartbeat', { items: [{ id, lease }] })).body.items[0]
        .held,

    /** Works on a call until its run is out of time, and then cannot say what it did. */
    async overrun(call) {
      await until(async () => !(await t.heartbeat(call)));
      await t.settle(call, { error: { message: 'It was cut off.', outcomeUnknown: true } });
    },

    /** The budget, once nothing is held against it. */
    settled: (name, query) =>
      until(async () => {
        const budget = await belay.budget(name, query);
        return budget.heldUsd === '0.00' && budget.heldTokens === 0 && budget;
      }),
    spend: (query, isComplete) =>
      until(async () => {
        const { items } = await belay.spend(query);
        return isComplete(items) && items;
      }),
    audit: (isComplete, query = '') =>
      until(async () => {
        const { items } = (await t.api('GET', `/v1/audit?limit=1000${query}`)).body;
        return isComplete(items) && items;
      }),
    trace: (run, isComplete) =>
      until(async () => {
        const { body } = await t.api('GET', `/v1/runs/${run.id}/trace`);
        return body.spans && isComplete(body.spans) && body;
      }),
  };
  return t;
}
