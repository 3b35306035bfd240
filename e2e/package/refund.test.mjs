import { BelayError, defineAgent, tool } from 'belay';
import { startTestBelay } from 'belay/testing';
import { z } from 'zod';

test('a refund survives a crash', async () => {
  const paid = [];
  const input = z.object({ amount: z.number() });
  const agent = defineAgent({
    name: 'support',
    models: ['auto'],
    tools: [tool({ name: 'refund', input, run: ({ amount }) => paid.push(amount) })],
    policy: [{ tool: 'refund', action: 'require_approval' }],
  });
  const belay = await startTestBelay({
    model: [{ calls: [{ tool: 'refund', arguments: { amount: 900 } }] }, 'Done.'],
  });
  try {
    const run = await belay.start(agent, 'Refund me.');
    expect((await belay.pendingApproval(run)).arguments).toStrictEqual({ amount: 900 });
    await belay.crash();
    await belay.approve(run);
    expect([(await belay.result(run)).output, paid]).toStrictEqual(['Done.', [900]]);
    await expect(belay.get('none')).rejects.toBeInstanceOf(BelayError);
  } finally {
    await belay.close();
  }
}, 60_000);
