import 'reflect-metadata';
import { firstHashOf, nextHash, Signer } from '@belay/audit';
import { systemClock } from '@belay/durable';
import { SqliteFile, SqliteStore, Store } from '@belay/store';
import { jest } from '@jest/globals';
import { AuditTrail } from './audit-trail.ts';
import { Blocks } from './blocks.ts';
import { Contents } from './contents.ts';

const recordsOf = (...ids) =>
  ids.map((id) => ({
    tenant: 'acme',
    body: { id, type: 'key.created', at: '2026-01-05T09:00:00.000Z', data: {} },
  }));

it('enters each record once when replicas race, and seeks the head only at their start', async () => {
  const file = new SqliteFile(':memory:');
  const durable = { store: new Store(new SqliteStore(file)), clock: systemClock };
  const blocks = new Blocks(durable, new Signer(Signer.newPem()));
  const headAt = jest.spyOn(blocks, 'headAt');
  const replicas = [0, 1, 2].map(() => new AuditTrail(durable, blocks, new Contents(durable)));
  for (let round = 0; round < 10; round++)
    await Promise.all(
      replicas.map((trail, i) => trail.collect(recordsOf(`shared-${round}`, `own-${round}-${i}`))),
    );
  for (let round = 0; round < 6; round++) await replicas[0].collect(recordsOf(`alone-${round}`));
  await replicas[1].collect(recordsOf('alone-0', 'last'));

  const chain = await blocks.read('acme', 0, 100);
  const links = chain.flatMap((block) => block.links);
  const hash = links.reduce(
    (last, { digest }, i) => nextHash(last, i + 1, digest),
    firstHashOf('acme'),
  );
  expect([links.length, new Set(links.map(({ id }) => id)).size]).toEqual([47, 47]);
  expect(chain.at(-1).checkpoint).toMatchObject({ seq: 47, hash });
  expect(headAt).toHaveBeenCalledTimes(3);
  file.close();
});
