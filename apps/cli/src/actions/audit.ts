import { open } from 'node:fs/promises';
import { AuditFault, verifyExport } from '@belay/audit';
import { ConfigError } from '@belay/config';
import type { Terminal } from '../terminal/terminal.ts';

interface Options {
  key?: string[];
  after?: { seq: number; hash: string };
}

export async function verify(
  terminal: Terminal,
  { key, after: earlier }: Options,
  path: string,
): Promise<void> {
  const file = await open(path);
  const found = await terminal
    .during('Checking', () => verifyExport(file.readLines(), { publicKeys: key, earlier }))
    .catch((error: NodeJS.ErrnoException) => {
      const verdict = error instanceof AuditFault ? 'is NOT intact.' : 'cannot be read.';
      throw new ConfigError(`${path} ${verdict} ${error.message}`);
    })
    .finally(() => file.close());
  const { tenant, after, seq, hash, erased, publicKeys } = found;
  terminal.answer(found, () =>
    terminal.print(
      [
        `${path} is intact: ${seq - after} records of the tenant ${JSON.stringify(tenant)}, ${erased} of them erased.`,
        ...(after > 0 ? [`It starts after record ${after}.`] : []),
        `Signed with ${publicKeys.join(' and ')}.`,
        ...(key
          ? []
          : ['No --key was given, so a forger could have signed it all anew. Compare the key.']),
        `Check the next export with --after ${seq}:${hash}`,
      ].join('\n'),
    ),
  );
}
