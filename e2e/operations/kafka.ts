import { join } from 'node:path';
import { SERVICES } from '@belay/messages';
import { kafkaJars } from '@belay/servers';
import kafkajs from 'kafkajs';
import { launch, ROOT } from '../support/processes.ts';
import { OVER_500 } from '../support/tenant.ts';
import { until } from '../support/waiting.ts';
import { sampleOf } from './metrics.ts';
import { chainOf, eventfulRun, reportsOf, republished, resultsOf } from './republishing.ts';

async function deleteTopics(stack) {
  const brokers = [process.env.TEST_KAFKA_BROKER];
  const admin = new kafkajs.Kafka({ brokers, logLevel: kafkajs.logLevel.NOTHING }).admin();
  const topics = (await admin.listTopics()).filter((name) => name.startsWith(stack.prefix));
  await stack.topics.close();
  await admin.deleteTopics({ topics });
  await admin.disconnect();
}

export function onKafka(test) {
  describe('on Kafka', () => {
    test("tasks of Java's producer are read in every codec", async (t, { prefix }) => {
      const [jars, source] = [join(await kafkaJars(), '*'), `${ROOT}e2e/operations/Producer.java`];
      const args = [process.env.TEST_KAFKA_BROKER, `${prefix}tasks`, t.id, await t.agent('echo')];
      const java = launch(['-XX:TieredStopAtLevel=1', '-cp', jars, source, ...args], {
        command: 'java',
      });
      expect([await java.exited, java.output]).toEqual([0, expect.any(String)]);
      await until(async () => (await t.belay.runs({ status: 'completed' })).items.length === 4);
      for (const codec of ['gzip', 'snappy', 'lz4', 'zstd'])
        expect([codec, (await t.belay.get(codec)).output === codec.repeat(50_000)]).toEqual([
          codec,
          true,
        ]);
    });

    test.alone('no record, span or result goes with the topics', async (t, stack) => {
      const { place, prefix } = stack;
      const earlier = await eventfulRun(t);
      const whole = await reportsOf(t, earlier);
      const services = SERVICES.filter((name) => name !== 'trace-collector');
      await stack.restart(place, {
        prefix,
        services,
        serviceUrls: { 'trace-collector': stack.provider.origin },
      });
      const run = await eventfulRun(t);
      const { run: open } = await t.refundRun(900, { policy: [OVER_500] });
      await t.pending(open);
      await t.belay.saveBudget('unread', { usd: '1' });
      await until(() => resultsOf(stack, run).length > 0);

      await deleteTopics(stack);
      expect(await republished(stack)).toMatchObject({ cause: 'loss', unreadable: 0 });
      await stack.restart(place, { prefix });
      expect([await reportsOf(t, run), await reportsOf(t, earlier)]).toEqual([whole, whole]);
      await t.trace(open, (spans) => spans.some(({ name }) => name.startsWith('chat')));
      await until(() => resultsOf(stack, run).length > 0);
      expect(resultsOf(stack, run)[0]).toMatchObject({ status: 'completed', output: {} });
      const records = await t.audit(
        (all) =>
          all.some(({ type }) => type === 'budget.saved') &&
          all.some(({ type, runId }) => type === 'approval.requested' && runId === open.id),
      );
      expect((await chainOf(t)).seq).toBe(records.length);
      await t.belay.cancel(open);
    });

    test.alone('runs outlive the loss of every topic', async (t, stack) => {
      const { run: gated } = await t.refundRun(900, { policy: [OVER_500] });
      const { run: working } = await t.refundRun(5, {
        tools: [{ name: 'refund', inputSchema: { type: 'object' }, leaseSeconds: 600 }],
      });
      const [[approval], call] = [await t.pending(gated), await t.claimOne()];
      await deleteTopics(stack);

      const paid = t.pay();
      await t.decide(approval, { decision: 'approve' });
      await t.settle(call, { result: 'paid' });
      await until(async () => {
        // Reminders make up for what was lost, and the clock brings them sooner.
        stack.aheadMs += 200;
        const runs = await Promise.all([gated, working].map(({ id }) => t.belay.get(id)));
        return runs.every(({ status }) => status === 'completed');
      });
      expect(paid).toEqual([900]);
      await until(async () => (await sampleOf(stack, 'belay_consumer_lag', 'runs')) === 0);
      await stack.restart();
    });
  });
}
