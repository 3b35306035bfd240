// The ways in which a system grows. Each `prepare` brings one Belay to a size, and gives what makes its nth run.
import { equal } from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { serveRefunds } from '../contenders/shared/belay.mjs';
import { untilItWorks } from '../contenders/shared/http.mjs';
import { keepInFlight } from '../load.mjs';
import { CALLS_OF_THE_MODEL, inputOf } from '../refund.mjs';

/** By the middle of the rounds that count. */
const STORED_BY_MEASURING = 5800;

const RUNS_OF_A_WARM_UP = 3300;

const repeat = (times, work) => keepInFlight(200, (started) => started < times, work);

async function refundsOf({ admin, stopped }) {
  const run = await serveRefunds(admin, stopped);
  return (id) => run(id);
}

async function pendingApprovals(send) {
  let count = 0;
  for (let after = ''; after !== null;) {
    const query = `status=pending&limit=200${after && `&after=${encodeURIComponent(after)}`}`;
    const { items, next } = await send('GET', `/v1/approvals?${query}`);
    [count, after] = [count + items.length, next];
  }
  return count;
}

const REPLICAS = {
  sizes: [1, 4],
  command: [fileURLToPath(new URL('replicas.mjs', import.meta.url))],
  // Each process compiles its code for itself, so each gets as many runs to warm up as a single one.
  async prepare(belay, replicas) {
    const run = await refundsOf(belay);
    await repeat(replicas * RUNS_OF_A_WARM_UP, () => run(randomUUID()));
    return run;
  },
};

export const DIMENSIONS = {
  turns: {
    sizes: [10, 100],
    inFlight: 50,
    async prepare({ admin, stopped }, turns) {
      const run = await serveRefunds(admin, stopped);
      return (id) => run(id, { input: inputOf(`${id}~${turns - CALLS_OF_THE_MODEL}`) });
    },
  },

  stored: {
    sizes: [6000, 60_000],
    async prepare(belay, runs) {
      const run = await refundsOf(belay);
      await repeat(runs - STORED_BY_MEASURING, async () =>
        equal((await run(randomUUID())).status, 'completed'),
      );
      return run;
    },
  },

  waiting: {
    sizes: [1000, 10_000],
    async prepare(belay, runs) {
      const run = await refundsOf(belay);
      await repeat(runs, (n) =>
        belay.admin('POST', '/v1/runs', { agent: 'refund', input: inputOf(`dear-${n}`) }),
      );
      await untilItWorks(async () => {
        await sleep(2000);
        equal(await pendingApprovals(belay.admin), runs);
      });
      return run;
    },
  },

  tenants: {
    sizes: [10, 100],
    async prepare({ admin, clientWith, stopped }, tenants) {
      const runs = [];
      while (runs.length < tenants) {
        const { key } = await admin('POST', '/v1/tenants', { id: `tenant-${runs.length}` });
        runs.push(await serveRefunds(clientWith(key), stopped));
      }
      return (id, n) => runs[n % tenants](id);
    },
  },

  // Three cover each run: the tenant's, the agent's, and that of one of the users.
  budgets: {
    sizes: [100, 1000],
    async prepare(belay, budgets) {
      const scopes = [{}, { agent: 'refund' }];
      await repeat(budgets, (n) =>
        belay.admin('PUT', `/v1/budgets/budget-${n}`, {
          usd: '100000',
          period: 'day',
          scope: scopes[n] ?? { user: `user-${n}` },
        }),
      );
      const run = await serveRefunds(belay.admin, belay.stopped);
      return (id, n) =>
        run(id, { user: `user-${scopes.length + (n % (budgets - scopes.length))}` });
    },
  },

  replicas: { ...REPLICAS, perSecond: 20 },
  'replicas-saturated': { ...REPLICAS, inFlight: 800 },
};
