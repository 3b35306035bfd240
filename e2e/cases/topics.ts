import { randomUUID } from 'node:crypto';
import { INBOXES } from '@belay/messages';
import { until } from '../support/waiting.ts';

const TRACE_ID = '4bf92f3577b34da6a3ce929d0e0e4736';

function resultOf(topics, isWanted) {
  return until(() =>
    topics.read.results
      .map(({ key, value }) => ({ key: String(key), run: JSON.parse(value) }))
      .find(({ run }) => isWanted(run)),
  );
}

function deadLetterOf(topics, sent) {
  return until(() => topics.read['dead-letters'].find(({ value }) => String(value) === sent));
}

export function topics(test) {
  describe('topics', () => {
    test('runs a task written as plain JSON, and publishes the ended run', async (t, {
      topics,
    }) => {
      const task = { tenant: t.id, agent: await t.agent('echo'), input: 'by topic' };
      await topics.send('tasks', JSON.stringify(task), {
        traceparent: `00-${TRACE_ID}-00f067aa0ba902b7-01`,
      });
      const { key, run } = await resultOf(topics, ({ tenant }) => tenant === t.id);
      expect(run).toEqual({ ...(await t.belay.get(key)), tenant: t.id });
      expect(run).toMatchObject({ status: 'completed', output: 'by topic', traceId: TRACE_ID });
    });

    test('gives a task for an unknown agent a failed result, in the default tenant', async (_t, {
      topics,
    }) => {
      const id = randomUUID();
      await topics.send('tasks', JSON.stringify({ id, agent: 'nobody', input: 'x' }));
      const { run } = await resultOf(topics, (one) => one.id === id);
      expect(run).toMatchObject({
        tenant: 'default',
        status: 'failed',
        error: { code: 'agent_not_found' },
      });
    });

    test('starts one run for a repeated id, and dead-letters another body under it', async (t, {
      topics,
    }) => {
      const task = { id: 'once', agent: await t.agent('echo'), input: 'first' };
      const run = await t.run(task.agent, task);
      const [same, other] = ['first', 'second'].map((input) =>
        JSON.stringify({ ...task, tenant: t.id, input }),
      );
      for (const value of [same, other]) await topics.send('tasks', value);
      expect(String((await deadLetterOf(topics, other)).headers.reason)).toContain('another body');
      expect(topics.read['dead-letters'].map(({ value }) => String(value))).not.toContain(same);
      expect(await t.belay.get('once')).toEqual(run);
    });

    test('dead-letters garbage on every topic, and serves the next message', async (t, {
      topics,
    }) => {
      for (const topic of ['tasks', ...Object.keys(INBOXES)]) {
        const garbage = [
          `not json ${t.id} ${topic}`,
          JSON.stringify({ v: 1, id: topic, tenant: t.id, body: 7 }),
        ];
        for (const value of garbage) await topics.send(topic, value);
        for (const { headers } of await Promise.all(
          garbage.map((value) => deadLetterOf(topics, value)),
        )) {
          expect([String(headers.topic), headers.reason.length > 0]).toEqual([topic, true]);
        }
      }
      await topics.send(
        'tasks',
        `\ufeff${JSON.stringify({ tenant: t.id, agent: await t.agent('echo'), input: 'next' })}\r\n`,
      );
      expect((await resultOf(topics, ({ tenant }) => tenant === t.id)).run.output).toBe('next');
    });
  });
}
