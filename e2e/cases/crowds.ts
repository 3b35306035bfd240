import { hangs, says } from '../support/provider.ts';
import { latch, sleep, times, until } from '../support/waiting.ts';

const countBy = (runs, keyOf) =>
  Object.fromEntries(
    Object.entries(Object.groupBy(runs, keyOf)).map(([key, { length }]) => [key, length]),
  );

export function crowds(test) {
  describe('1,000 runs', () => {
    test.alone("use 95% of one cap and never pass it, by the provider's count", async (t) => {
      // A token costs $0.001, and a hold is for about 305 tokens.
      const CAP_TOKENS = 16_000;
      const allStarted = latch();
      let billed = 0;
      const model = t.model(async ({ count }) => {
        const usage = { input: 10 + ((count * 37) % 50), output: 1 + ((count * 53) % 100) };
        billed += usage.input + usage.output;
        await allStarted;
        await sleep((count * 71) % 200);
        return { text: 'hi', usage };
      });
      await t.belay.saveBudget('all', { usd: String(CAP_TOKENS / 1000) });
      const agent = await t.agent(model);
      const started = await times(1000, () => t.start(agent));
      await until(() => model.requests.length >= 50);
      allStarted.open();
      const runs = await Promise.all(started.map(t.end));

      expect(billed).toBeLessThanOrEqual(CAP_TOKENS);
      expect(billed).toBeGreaterThanOrEqual(CAP_TOKENS * 0.95);
      expect(countBy(runs, ({ status, error }) => error?.code ?? status)).toEqual({
        completed: model.requests.length,
        budget_exceeded: 1000 - model.requests.length,
      });
      expect((await t.settled('all')).spentTokens).toBe(billed);
    });

    test.alone('all complete past a hanging primary, which gets a probe a cooldown', async (t) => {
      const COOLDOWN_MS = 3000;
      const primary = t.model(hangs, 'recovering');
      const agent = await t.agent([primary, t.model(says('fallback'))]);
      const runs = await times(1000, () => t.run(agent));
      expect(await t.health(primary)).toMatchObject({ status: 'down' });

      const [since, before] = [Date.now(), primary.requests.length];
      const later = [];
      await until(() => {
        later.push(t.run(agent), t.run(agent));
        return primary.requests.length >= before + 3;
      });
      runs.push(...(await Promise.all(later)));

      expect(countBy(runs, ({ output }) => output)).toEqual({ fallback: runs.length });
      const probes = primary.requests.slice(before);
      probes.forEach(({ at }, i) => expect(at - since).toBeGreaterThanOrEqual(i * COOLDOWN_MS));
    });
  });
}
