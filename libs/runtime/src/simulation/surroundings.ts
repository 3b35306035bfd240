import { createPrivateKey } from 'node:crypto';
import { Signer } from '@belay/audit';
import type { Providers } from '@belay/llm-router';
import type { Log } from '@belay/telemetry';
import { InlineSandbox, type Sandbox } from '@belay/tool-runner';
import { isPassing } from './faults.ts';
import type { Life, World } from './world.ts';

/** What comes before the 32 bytes of an Ed25519 key in PKCS #8. */
const KEY_HEADER = '302e020100300506032b657004220420';

/** Its key is fixed, so that a seed's audit chain is the same in every process. */
export const signer = new Signer(
  createPrivateKey({
    key: Buffer.from(KEY_HEADER + '00'.repeat(32), 'hex'),
    format: 'der',
    type: 'pkcs8',
  })
    .export({ type: 'pkcs8', format: 'pem' })
    .toString(),
);

export interface Connections {
  providers: Providers;
  /** Takes the webhooks' requests. */
  receiver: typeof fetch;
  /** Takes those of HTTP tools. */
  api: typeof fetch;
}

/** A process that is dead or frozen hears no answer from a provider or a webhook. */
export function connectionsOf(
  world: World,
  life: Life,
  { providers, receiver, api }: Connections,
): Connections {
  const heard = <Result>(answer: Promise<Result>): Promise<Result> =>
    answer.finally(() => new Promise<void>((resume) => world.soon(life, resume)));
  return {
    receiver: (...request) => heard(receiver(...request)),
    // It may also crash or freeze between a claim and its request.
    api: (...request) => heard(Promise.resolve()).then(() => heard(api(...request))),
    providers: {
      async of(...model) {
        const provider = await providers.of(...model);
        return { complete: (...request) => heard(provider.complete(...request)) };
      },
    },
  };
}

const quickJs = await InlineSandbox.load();

/** An execution ends at a later step, so that its process may crash or freeze first. */
export function sandboxOf(world: World, life: Life): Sandbox {
  return {
    execute: (job) =>
      quickJs.execute(job).finally(() => new Promise<void>((resume) => world.soon(life, resume))),
    close: () => quickJs.close(),
  };
}

/** Belay logs a fault of its own and carries on, which must not hide it here. */
export function strictLog(world: World): Log {
  function note({ err }: { err?: unknown }): void {
    if (err !== undefined && !isPassing(err)) world.fail(err);
  }
  return { info: () => undefined, warn: note, error: note };
}
