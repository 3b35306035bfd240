import { says } from '../support/provider.ts';
import { REFUND } from '../support/tenant.ts';
import { sleep, times, until } from '../support/waiting.ts';

const version = (instructions, more) => ({
  name: 'helper',
  models: ['echo'],
  instructions,
  ...more,
});

export function versions(test) {
  describe('agent versions', () => {
    test('are listed and compared', async (t) => {
      await t.belay.saveAgent(version('one', { tools: [REFUND] }));
      const tools = [{ name: 'constructor' }, { ...REFUND, idempotent: true }];
      await (await t.person('dev', ['developer'])).belay.saveAgent(version('two', { tools }));
      const page = await t.belay.versions('helper', { limit: 1 });
      expect([page.items, await t.belay.versions('helper', { after: page.next })]).toMatchObject([
        [{ version: 2, savedBy: { name: 'dev' }, percent: 100 }],
        { items: [{ version: 1, percent: 0 }], next: null },
      ]);
      expect(await t.belay.diff('helper')).toEqual({
        from: 1,
        to: 2,
        changes: [
          { path: 'instructions', from: 'one', to: 'two' },
          { path: 'tools.refund.idempotent', from: false, to: true },
          { path: 'tools.constructor', to: expect.objectContaining({ name: 'constructor' }) },
        ],
      });
      await expect(t.belay.diff('helper', { from: 3 })).rejects.toMatchObject({
        code: 'not_found',
      });
    });

    test('show in the list of agents, of which a held key sees its own', async (t) => {
      for (const name of ['c', 'a-2', 'b', 'a-1'])
        await t.belay.saveAgent(version('one', { name }));
      await t.belay.saveAgent(version('two', { name: 'b', tools: [REFUND] }), { percent: 10 });
      const { items } = await t.belay.agents();
      expect([items.map(({ name }) => name), items[2]]).toMatchObject([
        ['a-1', 'a-2', 'b', 'c'],
        {
          rollout: { version: 1, candidate: { version: 2, percent: 10 } },
          latestVersion: 2,
          models: ['echo'],
          tools: [],
        },
      ]);
      const { belay } = await t.person('held', ['viewer'], { agents: ['a-1', 'c'] });
      expect([
        await belay.agents({ limit: 1 }),
        await belay.agents({ after: 'a-1' }),
      ]).toMatchObject([
        { items: [{ name: 'a-1' }], next: 'a-1' },
        { items: [{ name: 'c' }], next: null },
      ]);
    });

    test('roll back in one call, which neither a repeat nor a restart undoes', async (t) => {
      await t.belay.saveAgent(version('one'));
      await expect(t.belay.rollBack('helper')).rejects.toMatchObject({ code: 'conflict' });
      for (const text of ['two', 'three']) await t.belay.saveAgent(version(text));
      expect([
        (await t.api('POST', '/v1/agents/helper/rollback')).body,
        await t.belay.rollBack('helper'),
      ]).toEqual([{ version: 2 }, { version: 2 }]);
      expect(await t.belay.saveAgent(version('three'))).toEqual({
        name: 'helper',
        version: 3,
        liveVersion: 2,
      });
      expect((await t.start('helper')).agentVersion).toBe(2);
      await expect(t.belay.rollBack('helper', 4)).rejects.toMatchObject({
        errors: [{ path: 'version' }],
      });
      expect(await t.belay.saveAgent(version('four'))).toEqual({ name: 'helper', version: 4 });
      expect(await t.belay.rollBack('helper')).toEqual({ version: 2 });
    });

    test('give a candidate its share of new runs, and keep a user on one', async (t) => {
      await t.belay.saveAgent(version('one'));
      await t.belay.saveAgent(version('two'), { percent: 25 });
      await t.belay.saveAgent(version('one'));
      const draw = async () =>
        (await times(40, (i) => t.start('helper', { user: `user-${i}` }))).map(
          ({ agentVersion }) => agentVersion,
        );
      const first = await draw();
      expect(Math.abs(first.filter((drawn) => drawn === 2).length - 10)).toBeLessThanOrEqual(5);
      expect(await draw()).toEqual(first);

      await expect(
        t.belay.rollOut('helper', { version: 1, candidate: { version: 1, percent: 5 } }),
      ).rejects.toMatchObject({ code: 'validation_failed' });
      expect(await t.belay.rollBack('helper')).toEqual({ version: 1 });
      await t.belay.rollOut('helper', { version: 2 });
      expect((await t.start('helper', { user: 'user-1' })).agentVersion).toBe(2);
    });
  });

  describe('the list of runs', () => {
    test('filters by agent, version, status, error, user, label and time', async (t) => {
      const model = t.model(says('hi'));
      const agent = await t.agent(model);
      const a = await t.run(agent, { user: 'Ann {"$ne":1}', labels: { team: 'x:y', tier: '1' } });
      await t.agent(model, { name: agent, budget: { usd: '0' } });
      await sleep(2);
      const b = await t.run(agent, { labels: { team: 'x:y' } });
      await sleep(2);
      const { run: c } = await t.refundRun(5);
      const idsOf = async (query) => (await t.belay.runs(query)).items.map(({ id }) => id);
      await until(
        async () =>
          (await t.belay.runs()).items.map(({ status }) => status).join() ===
          'running,failed,completed',
      );

      const cases = [
        [{ agent }, [b, a]],
        [{ agent, agentVersion: 1 }, [a]],
        [{ status: 'running' }, [c]],
        [{ errorCode: 'budget_exceeded' }, [b]],
        [{ user: a.user }, [a]],
        [{ labels: { team: 'x:y' } }, [b, a]],
        [{ labels: a.labels }, [a]],
        [{ from: b.createdAt }, [c, b]],
        [{ to: b.createdAt }, [a]],
        [{ from: '1900-01-01', to: '9999-01-01' }, [c, b, a]],
        [{ after: (await t.belay.runs({ limit: 1 })).next }, [b, a]],
      ];
      for (const [query, runs] of cases)
        expect([query, await idsOf(query)]).toEqual([query, runs.map(({ id }) => id)]);
      expect((await t.api('GET', '/v1/runs?label=team')).body.errors).toMatchObject([
        { path: 'label[0]' },
      ]);
      for (const verb of ['cancel', 'resume'])
        expect(
          (await t.api('POST', `/v1/runs/${verb}`, { agentVersion: true })).body.errors,
        ).toMatchObject([{ path: 'agentVersion' }]);
    });
  });
}
