import { FORMATS } from '../support/model-kinds.ts';
import { hangs, PROVIDER_KEY, says } from '../support/provider.ts';
import { newTenant } from '../support/tenant.ts';
import { latch, times, until } from '../support/waiting.ts';

const refusal = (status, message, more) => ({ status, body: { error: { message, ...more } } });
const NO_QUOTA = refusal(429, 'You exceeded your quota.', { code: 'insufficient_quota' });
const NO_CREDIT = refusal(400, 'Your credit balance is too low to access the API.');

const secondsUntil = (time) => (Date.parse(time) - Date.now()) / 1000;

export function routing(test) {
  describe('failover', () => {
    async function afterPrimaryGives(t, reply, kind) {
      const [primary, fallback] = [t.model(() => reply, kind), t.model(says('fallback'))];
      const run = await t.run(await t.agent([primary, fallback]));
      return { run, primary, calls: [primary.requests.length, fallback.requests.length] };
    }

    for (const format of FORMATS) {
      test(`moves on from ${format} at no cost, and never retries inside the SDK`, async (t) => {
        const statuses = [402, 408, 429, 500, 503, 529].map((status) => ({ status }));
        for (const reply of [...statuses, NO_QUOTA, NO_CREDIT]) {
          const { run, calls } = await afterPrimaryGives(t, reply, format);
          expect([reply, run.usage.costUsd, calls]).toEqual([reply, '0.02', [1, 1]]);
        }
      });

      test(`stops at ${format} for a bad key or request, and shows no key`, async (t) => {
        for (const status of [400, 401, 403, 404, 422]) {
          const reply = refusal(status, `Not with ${format === 'plain' ? 'this' : PROVIDER_KEY}.`);
          const { run, calls } = await afterPrimaryGives(t, reply, format);
          expect([status, run.error.code, calls]).toEqual([
            status,
            'model_request_rejected',
            [1, 0],
          ]);
          expect(run.error.message).not.toContain(PROVIDER_KEY);
        }
      });

      test(`moves on from ${format} when a 200 holds no completion`, async (t) => {
        const { run } = await afterPrimaryGives(t, { status: 200, body: { hello: 1 } }, format);
        expect(run.output).toBe('fallback');
      });
    }

    test('moves on when nothing listens, or a 200 holds an error', async (t) => {
      for (const kind of ['gone', 'openrouter']) {
        const { run } = await afterPrimaryGives(t, refusal(200, 'Upstream.', { code: 502 }), kind);
        expect([run.output, run.usage.costUsd]).toEqual(['fallback', '0.02']);
      }
    });

    test('says when the conversation is too long', async (t) => {
      const reply = refusal(400, 'prompt is too long: 210000 tokens > 200000 maximum');
      const { run } = await afterPrimaryGives(t, reply, 'anthropic');
      expect(run.error.message).toContain('The conversation is too long');
    });

    test('leaves a model without credit alone for a long time, at the first sign', async (t) => {
      for (const reply of [NO_QUOTA, NO_CREDIT]) {
        const { run, primary } = await afterPrimaryGives(t, reply, 'openai');
        await t.run(run.agent);
        const { status, retryAt } = await t.health(primary);
        expect([status, primary.requests.length]).toEqual(['out_of_credit', 1]);
        expect(secondsUntil(retryAt)).toBeGreaterThan(120);
      }
    });

    test("takes no tenant's words, quoted in a refusal, for a lack of credit", async (t) => {
      const reply = refusal(400, "Invalid schema for 'credit_balance': a spend limit is no type.");
      for (const format of FORMATS) {
        const { run, primary } = await afterPrimaryGives(t, reply, format);
        expect([run.error.code, await t.health(primary)]).toEqual([
          'model_request_rejected',
          undefined,
        ]);
      }
    });

    test('carries no key along a redirect', async (t, { provider }) => {
      for (const kind of ['azure', 'anthropic']) {
        const headers = { location: `${provider.origin}/azure/v1/chat/completions` };
        const { run, calls } = await afterPrimaryGives(t, { status: 307, headers }, kind);
        expect([run.error.message, calls]).toEqual([expect.stringContaining('redirect'), [1, 0]]);
      }
    });

    test('passes on why a 403 came, and charges nothing for a web page', async (t) => {
      const flagged = await afterPrimaryGives(t, refusal(403, 'Flagged by moderation.'));
      expect(flagged.run.error.message).toContain('Flagged by moderation.');
      const page = { status: 200, headers: { 'content-type': 'text/html' } };
      expect((await afterPrimaryGives(t, page)).run.usage.costUsd).toBe('0.02');
    });

    test('estimates a lost attempt at the price of the model that was asked', async (t) => {
      const { run } = await afterPrimaryGives(t, hangs(), 'free');
      expect([run.output, run.usage.costUsd]).toEqual(['fallback', '0.02']);
    });

    test('lets no bad prompt open the breaker', async (t) => {
      const model = t.model(({ count }) => (count <= 5 ? refusal(400, 'Bad.') : { text: 'ok' }));
      const agent = await t.agent(model, { waitForModelsSeconds: 0 });
      for (let i = 0; i < 5; i++) await t.run(agent);
      expect((await t.run(agent)).output).toBe('ok');
    });
  });

  describe('routing', () => {
    test('primary_only waits for the primary and never asks another', async (t) => {
      const primary = t.model(({ count }) => (count === 1 ? { status: 503 } : { text: 'back' }));
      const other = t.model(says('other'));
      const run = await t.run(await t.agent([primary, other], { routing: 'primary_only' }));
      expect([run.output, other.requests]).toEqual(['back', []]);
    });

    test('round_robin spreads runs, and passes over a model that is down', async (t) => {
      const models = [t.model(says('a')), t.model(says('b')), t.model(() => ({ status: 503 }))];
      const agent = await t.agent(models, { routing: 'round_robin' });
      const outputs = (await times(90, () => t.run(agent))).map(({ output }) => output);
      const countOf = (text) => outputs.filter((output) => output === text).length;
      expect(countOf('a') + countOf('b')).toBe(90);
      expect(Math.min(countOf('a'), countOf('b'))).toBeGreaterThan(9);
    });

    test('comes back no sooner than Retry-After', async (t) => {
      const throttled = { status: 429, headers: { 'retry-after': '3' } };
      const model = t.model(({ count }) => (count === 1 ? throttled : { text: 'back' }));
      expect((await t.run(await t.agent(model))).output).toBe('back');
      expect(model.requests[1].at - model.requests[0].at).toBeGreaterThanOrEqual(3000);
    });

    test('keeps the later of two Retry-After deadlines, whichever comes first', async (t) => {
      for (const waits of [
        [1, 600],
        [600, 1],
      ]) {
        const turns = [latch(), latch()];
        const primary = t.model(async ({ count }) => {
          await turns[count - 1];
          return { status: 429, headers: { 'retry-after': `${waits[count - 1]}` } };
        });
        const fallback = t.model(says('fallback'));
        const agent = await t.agent([primary, fallback]);
        const runs = times(2, () => t.run(agent));
        await until(() => primary.requests.length === 2);
        for (const [i, turn] of turns.entries()) {
          turn.open();
          await until(() => fallback.requests.length > i);
        }
        await runs;
        const shortWaitEnd = Date.now() + 1000;
        await until(() => Date.now() > shortWaitEnd);
        await times(12, () => t.run(agent));
        const { status, retryAt } = await t.health(primary);
        expect([status, primary.requests.length]).toEqual(['throttled', 2]);
        expect(secondsUntil(retryAt)).toBeGreaterThan(300);
      }
    });
  });

  describe('the breaker', () => {
    test('probes once with real traffic, never in the background, and then closes', async (t) => {
      const probe = latch();
      const primary = t.model(
        ({ count }) => (count <= 3 ? { status: 503 } : probe.then(says('primary'))),
        'brief',
      );
      const fallback = t.model(says('fallback'));
      const agent = await t.agent([primary, fallback]);
      for (let i = 0; i < 3; i++) await t.run(agent);
      const health = await t.health(primary);
      expect(health).toMatchObject({ status: 'down', failures: 3 });

      await until(() => secondsUntil(health.retryAt) < -0.5);
      expect(primary.requests).toHaveLength(3);
      const runs = times(10, () => t.run(agent));
      await until(() => primary.requests.length + fallback.requests.length === 16);
      const probes = primary.requests.slice(3);
      // A slow machine may take more than one cooldown to start ten runs.
      expect(probes.length).toBeLessThanOrEqual(Math.ceil(-secondsUntil(health.retryAt) / 3));
      probe.open();
      await runs;
      expect(await t.health(primary)).toMatchObject({ status: 'up', failures: 0 });
      expect((await t.run(agent)).output).toBe('primary');
    });

    test('counts only failures in a row', async (t) => {
      const primary = t.model(({ count }) => (count % 3 ? { status: 503 } : { text: 'primary' }));
      const agent = await t.agent([primary, t.model(says('fallback'))]);
      for (let i = 0; i < 9; i++) await t.run(agent);
      expect(primary.requests).toHaveLength(9);
    });

    test('shows what a failure said to the operator alone', async (t) => {
      expect(await t.health({ name: 'echo' })).toMatchObject({
        provider: 'scripted',
        status: 'up',
      });
      const failing = t.model(() => ({ status: 503 }));
      await t.run(await t.agent([failing, 'echo']));
      await until(() => t.health(failing));
      const { items } = await t.belay.models();
      expect(items.map(({ name }) => name)).toContain('echo');
      expect(items.filter(({ name, lastFailure }) => lastFailure || name === failing.name)).toEqual(
        [],
      );
    });
  });

  describe("a model's queue", () => {
    const countHolds = (t) => t.belay.saveBudget('all', { tokens: 1e9 });
    /** A call then holds little more than its output. */
    const LONG = { maxOutputTokens: 100_000 };
    const untilHeld = (t, calls) =>
      until(async () => (await t.belay.budget('all')).heldTokens >= calls * LONG.maxOutputTokens);

    test("keeps to maxConcurrent, and lets a tenant past another's burst", async (t, stack) => {
      const opened = latch();
      let [open, mostOpen] = [0, 0];
      const model = t.model(async () => {
        mostOpen = Math.max(mostOpen, ++open);
        await opened;
        open--;
        return { text: 'hi' };
      }, 'narrow');
      const quiet = await newTenant(stack);
      const agent = await t.agent(model, LONG);
      await Promise.all([t, quiet].map(countHolds));
      const burst = await times(60, () => t.start(agent));
      const single = await quiet.start(await quiet.agent(model, LONG), { input: 'me too' });
      await Promise.all([untilHeld(t, 60), untilHeld(quiet, 1)]);

      opened.open();
      const ended = await Promise.all([...burst.map(t.end), quiet.end(single)]);
      expect([new Set(ended.map(({ output }) => output)), mostOpen]).toEqual([new Set(['hi']), 2]);
      const place = model.requests.findIndex(({ messages }) => messages[0].content === 'me too');
      expect(place).toBeLessThan(30);
    });

    test('spaces calls by requestsPerMinute', async (t) => {
      const model = t.model(says('hi'), 'paced');
      const agent = await t.agent(model);
      const start = Date.now();
      const runs = await times(8, () => t.run(agent));
      expect(new Set(runs.map(({ output }) => output))).toEqual(new Set(['hi']));
      expect(model.requests.at(-1).at - start).toBeGreaterThanOrEqual(2500);
    });

    test('charges nothing for a run that is cancelled in the queue', async (t) => {
      const model = t.model(hangs, 'narrow');
      const agent = await t.agent(model, LONG);
      await countHolds(t);
      const sent = await times(2, () => t.start(agent));
      await until(() => model.requests.length === 2);
      const queued = await t.start(agent);
      await untilHeld(t, 3);
      await t.belay.cancel(queued.id);
      expect(await t.end(queued)).toMatchObject({
        status: 'cancelled',
        usage: { costUsd: '0.00' },
      });
      await Promise.all(sent.map(({ id }) => t.belay.cancel(id)));
      expect(model.requests).toHaveLength(2);
    });
  });
}
