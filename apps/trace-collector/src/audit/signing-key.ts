import { readFileSync } from 'node:fs';
import { Signer } from '@belay/audit';
import { ConfigError } from '@belay/config';
import { RowStorage } from '@belay/durable';
import { messageOf } from '@belay/messages';
import { NO_TENANT, type Store } from '@belay/store';

const ROW = { tenant: NO_TENANT, id: 'signing' };

/** Without a file, one key is made and kept in the store, so whoever can read that could forge the chain. */
export async function loadSigner(store: Store, file: string | undefined): Promise<Signer> {
  if (file) return signerIn(file);
  const rows = new RowStorage<{ pem: string }>(store, { name: 'audit_keys', format: 1 });
  await rows.put([{ key: ROW, version: 1, state: { pem: Signer.newPem() } }]);
  const [kept] = await rows.get([ROW]);
  return new Signer(kept?.pem ?? '');
}

function signerIn(file: string): Signer {
  try {
    return new Signer(readFileSync(file, 'utf8'));
  } catch (error) {
    throw new ConfigError(
      `BELAY_AUDIT_KEY_FILE cannot be used (${messageOf(error)}). Make a key with: openssl genpkey -algorithm ed25519`,
    );
  }
}
