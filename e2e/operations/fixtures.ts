import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { verifyExport } from '@belay/audit';
import { restore } from '@belay/runtime';
import { Belay, tool } from '@belay/sdk';
import { z } from 'zod';
import { ROOT } from '../support/processes.ts';
import { request } from '../support/tenant.ts';
import { until } from '../support/waiting.ts';

const FIXTURES = join(ROOT, 'e2e/fixtures');
const NAMES = readdirSync(FIXTURES).filter((name) => !name.includes('.'));

/** It gives the answers that it gave then, and its open runs go on to their end. */
async function expectWhole(stack, name, place, isRestored) {
  const { at, key, answers } = JSON.parse(readFileSync(join(FIXTURES, name, 'answers.json')));
  await stack.stop();
  stack.aheadMs = Date.parse(at) - Date.now();
  await stack.restart(place, { configFile: join(FIXTURES, 'belay.yaml') });
  for (const [path, answer] of Object.entries(answers))
    expect([path, (await request(stack.url, key, 'GET', `/v1/${path}`)).body]).toMatchObject([
      path,
      answer,
    ]);

  const [belay, paid] = [new Belay({ url: stack.url, key }), []];
  if (isRestored)
    await new Belay({ url: stack.url, key: stack.adminKey, tenant: 'shop' }).lift('restore');
  const input = z.object({ amount: z.number() });
  const run = ({ amount }) => (paid.push(amount), 'paid');
  const worker = belay.worker({ tools: [tool({ name: 'refund', input, run })] });
  await until(async () => {
    for (const { id, kind } of (await belay.approvals({ status: 'pending' })).items)
      await belay.decide(id, { decision: kind === 'tool_call' ? 'approve' : 'retry' });
    return paid.length === 2;
  });
  for (const id of ['gated', 'queued']) expect((await belay.wait(id)).output).toBe('Done.');
  await worker.stop();
  const [before, after] = await Promise.all(
    [1, undefined].map((call) => belay.modelRequest('gated', { call })),
  );
  // It began on a thread, after a run with one tool call.
  expect(before.prompt.entries.map(({ role }) => role).join()).toBe(
    'system,user,assistant,tool,assistant,user',
  );
  expect(after.prompt.entries.slice(0, 6)).toEqual(before.prompt.entries);
  expect(paid.sort()).toEqual([25, 900]);
  const onThread = (user) => belay.start('refunds', 'Hello', { threadId: 'talk', user });
  for (const user of ['bob', undefined])
    await expect(onThread(user)).rejects.toMatchObject({ code: 'forbidden' });
  expect((await belay.wait(await onThread('ann'))).status).toBe('completed');
  // Before the erasure, since an export that overlaps one does not verify.
  const { text } = await request(stack.url, key, 'GET', '/v1/audit/export');
  expect((await verifyExport(text.trimEnd().split('\n'))).seq).toBeGreaterThan(5);
  await belay.erase({ user: 'ann' });
  await until(async () =>
    (await belay.spend({ groupBy: 'user' })).items.every(({ key }) => key !== 'ann'),
  );
}

export function storedBackups(test) {
  describe.each(NAMES)('the backup of %s', (name) => {
    test.alone('is restored whole', async (_t, stack) => {
      const place = stack.newPlace();
      await restore(place, join(FIXTURES, name, 'backup.gz'));
      await expectWhole(stack, name, place, true);
    });
  });
}

export function storedFiles(test) {
  describe.each(NAMES)('the data file of %s', (name) => {
    test.alone('opens whole', async (_t, stack) => {
      const place = stack.newPlace();
      mkdirSync(place.dataFolder);
      const bytes = gunzipSync(readFileSync(join(FIXTURES, name, 'belay.db.gz')));
      writeFileSync(join(place.dataFolder, 'belay.db'), bytes);
      await expectWhole(stack, name, place, false);
    });
  });
}
