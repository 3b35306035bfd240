import { randomUUID } from 'node:crypto';
import { Belay } from '@belay/sdk';
import { until } from '../support/waiting.ts';

export function deadLetters(test) {
  describe('a dead letter', () => {
    const letterOf = ({ url, adminKey: key }, text) =>
      until(async () =>
        (await new Belay({ url, key }).deadLetters()).items.find(({ preview }) =>
          preview.includes(text),
        ),
      );

    test('is listed, comes back when it is refused again, and can be deleted', async (_t, stack) => {
      const garbage = `garbage ${randomUUID()}`;
      await stack.topics.send('tasks', garbage);
      const first = await letterOf(stack, garbage);
      expect(first).toMatchObject({ topic: 'tasks', reason: expect.stringContaining('JSON') });
      expect((await stack.command(['dead-letters'])).output).toMatch(first.id);

      expect((await stack.command(['dead-letters', 'replay', first.id])).output).toBe(
        'Replayed 1.\n',
      );
      const second = await letterOf(stack, garbage);
      expect(second.id).not.toBe(first.id);
      expect((await stack.command(['dead-letters', 'delete', second.id])).code).toBe(0);
      expect((await stack.command(['dead-letters', 'replay', second.id])).code).toBe(5);
    });

    test('of a later build names the upgrade, while an unknown field passes', async (t, stack) => {
      const { run } = await t.refundRun(5);
      const call = await t.claimOne();
      await t.settle(call, { error: { message: 'Lost.', outcomeUnknown: true } });
      const [{ id }] = await t.pending(run);
      const ref = { id, runId: run.id, kind: 'outcome_unknown', callId: call.idempotencyKey };
      const body = { type: 'approval.withdraw', ...ref, newField: 1 };
      const envelope = { id: randomUUID(), tenant: t.id, body, newer: true };

      await stack.topics.send('approvals', JSON.stringify({ v: 99, ...envelope }));
      expect((await letterOf(stack, envelope.id)).reason).toMatch(/format 99.*Upgrade/);
      expect((await t.belay.approval(id)).status).toBe('pending');
      await stack.topics.send('approvals', JSON.stringify({ v: 1, ...envelope }));
      await until(async () => (await t.belay.approval(id)).status === 'withdrawn');
    });
  });
}
