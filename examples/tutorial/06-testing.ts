import assert from 'node:assert/strict';
import { test } from 'node:test';
import { defineAgent, tool } from 'belay';
import { startTestBelay } from 'belay/testing';
import { z } from 'zod';

test('a large refund survives a crash, and is paid once', async (t) => {
  const paid: number[] = [];
  const refund = tool({
    name: 'refund',
    input: z.object({ amount: z.number() }),
    run: ({ amount }) => paid.push(amount),
  });
  const agent = defineAgent({
    name: 'support',
    models: ['anthropic/claude-sonnet-4-6', 'openai/gpt-6-luna'],
    tools: [refund],
    policy: [{ tool: 'refund', action: 'require_approval' }],
  });
  const belay = await startTestBelay({
    model: [{ error: 503 }, { calls: [{ tool: 'refund', arguments: { amount: 900 } }] }, 'Done.'],
  });
  t.after(() => belay.close());

  const run = await belay.start(agent, 'Refund me 900 euros.');
  await belay.pendingApproval(run);
  await belay.crash();
  await belay.approve(run);

  assert.equal((await belay.result(run)).output, 'Done.');
  assert.deepEqual(paid, [900]);
});
