import { open } from 'node:fs/promises';
import { AuditFault, verifyExport } from '@belay/audit';
import { ConfigError } from '@belay/config';
import { Command, InvalidArgumentError } from 'commander';

interface Options {
  key?: string[];
  after?: { seq: number; hash: string };
}

function addKey(text: string, earlier: string[] = []): string[] {
  if (/^[\w-]{43}$/.test(text)) return [...earlier, text];
  throw new InvalidArgumentError('Give the publicKey of GET /v1/audit/key.');
}

function parseEnd(text: string): Options['after'] {
  const [, seq, hash] = /^(\d{1,15}):([0-9a-f]{64})$/.exec(text) ?? [];
  if (hash) return { seq: Number(seq), hash };
  throw new InvalidArgumentError('Give SEQ:HASH, as an earlier check printed it.');
}

async function verify(path: string, { key, after: earlier }: Options): Promise<void> {
  const file = await open(path);
  const found = await verifyExport(file.readLines(), { publicKeys: key, earlier })
    .catch((error: NodeJS.ErrnoException) => {
      const verdict = error instanceof AuditFault ? 'is NOT intact.' : 'cannot be read.';
      throw new ConfigError(`${path} ${verdict} ${error.message}`);
    })
    .finally(() => file.close());
  const { tenant, after, seq, hash, erased, publicKeys } = found;
  console.log(
    [
      `${path} is intact: ${seq - after} records of the tenant ${JSON.stringify(tenant)}, ${erased} of them erased.`,
      ...(after > 0 ? [`It starts after record ${after}.`] : []),
      `Signed with ${publicKeys.join(' and ')}.`,
      ...(key
        ? []
        : ['No --key was given, so a forger could have signed it all anew. Compare the key.']),
      `Check the next export with --after ${seq}:${hash}`,
    ].join('\n'),
  );
}

export function auditCommand(): Command {
  const audit = new Command('audit').description('work with an export of the audit trail');
  audit
    .command('verify')
    .description('check offline that no record was edited, removed or reordered')
    .argument('<file>', 'the answer of GET /v1/audit/export')
    .option('--key <key>', 'a public key that may have signed it (repeatable)', addKey)
    .option('--after <seq:hash>', 'the end of an earlier export, which it must continue', parseEnd)
    .action(verify);
  return audit;
}
