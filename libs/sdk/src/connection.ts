import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { BelayError, KEY_WITHOUT_URL } from '@belay/messages';
import { refuse } from './checks.ts';
import { loadRuntime } from './load-runtime.ts';
import { checkedEndpoint, type Endpoint, Transport } from './transport.ts';

export interface ConnectionOptions {
  /** Default: `BELAY_URL`. With neither this nor `key`, the runtime starts inside this program. */
  url?: string;
  /** Default: `BELAY_KEY`. */
  key?: string;
  /** For the operator's key, to act in another tenant. */
  tenant?: string;
  /** Where a runtime inside this program keeps everything. Default: `.belay`. */
  data?: string;
  /** Its `belay.yaml`, as a path or as the data. Default: `belay.yaml`, if there is one. */
  config?: string | object;
  /** How long to repeat a request that Belay did not answer. Default: 30. */
  retrySeconds?: number;
  fetch?: typeof fetch;
}

export interface Connection {
  transport: Transport;
  /** Present if Belay is on a data folder of this machine. */
  folder?: { abandon(runId: string): void };
  close(): Promise<void>;
}

type Runtime = Endpoint & NonNullable<Connection['folder']> & { stop?(): Promise<void> };

/** A runtime inside the program starts with the first request. */
export function connect(
  options: ConnectionOptions,
  onNotice: (message: string) => void,
): Connection {
  const { url = process.env.BELAY_URL || undefined, key, tenant, fetch, retrySeconds } = options;
  if (url !== undefined || key !== undefined) {
    const endpoint = checkedEndpoint({
      url: url ?? 'http://127.0.0.1:7420',
      key: key ?? process.env.BELAY_KEY ?? '',
      tenant,
      fetch,
    });
    return { transport: new Transport(() => endpoint, retrySeconds), close: async () => undefined };
  }

  const { data = '.belay', config } = options;
  const keyOfShell = process.env.BELAY_KEY?.trim();
  // Only a runtime that has the folder, such as `belay dev`, could know that key.
  if (keyOfShell && (config || !existsSync(join(data, 'url'))))
    throw new BelayError('validation_failed', KEY_WITHOUT_URL);
  let started: Promise<Runtime> | undefined;
  let runtime: Runtime | undefined;
  let isClosed = false;
  async function endpoint(): Promise<Endpoint> {
    if (isClosed) refuse('', 'This Belay is closed. Make a new one.');
    started ??= loadRuntime().then(({ startInProgram }) =>
      startInProgram({ data, config, tenant, onNotice, key: keyOfShell }),
    );
    runtime = await started;
    return { ...runtime, tenant };
  }
  return {
    transport: new Transport(endpoint, retrySeconds),
    folder: { abandon: (runId) => runtime?.abandon(runId) },
    async close() {
      isClosed = true;
      await (await started?.catch(() => undefined))?.stop?.();
    },
  };
}
