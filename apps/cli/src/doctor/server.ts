import type { Belay } from '@belay/sdk';
import { heldBy } from '../actions/pause.ts';
import type { Connection } from '../connection.ts';
import { failureOf } from '../failures.ts';
import { between, counted } from '../terminal/formats.ts';
import { gather } from '../terminal/lists.ts';
import { type Check, check } from './check.ts';

const RUNS_LOOKED_AT = 100;
const ANSWER_WITHIN_MS = 5000;

async function checkReady({ url, isBrief }: Connection): Promise<Check> {
  const response = await fetch(`${url}/readyz`, {
    signal: AbortSignal.timeout(ANSWER_WITHIN_MS),
  }).catch(() => undefined);
  if (response?.ok)
    return check(
      'Server',
      'ok',
      isBrief ? 'None was running, and one starts on the data folder' : `${url} is ready`,
    );
  const { detail = '' } = ((await response?.json().catch(() => undefined)) ?? {}) as {
    detail?: string;
  };
  return check('Server', 'fail', `${url} is not ready. ${detail}`);
}

async function checkModels(belay: Belay): Promise<Check[]> {
  return (await belay.models()).items.map(({ name, provider, model, status, lastFailure }) =>
    status === 'up'
      ? check('Model', 'ok', `${name} (${[provider, model].filter(Boolean).join('/')}) is up`)
      : check(
          'Model',
          status === 'throttled' ? 'warn' : 'fail',
          `${name} is ${status}. ${lastFailure?.detail ?? ''}`,
        ),
  );
}

async function checkWorkers(belay: Belay): Promise<Check[]> {
  const starts = new Map<string, string[]>();
  for (const status of ['running', 'waiting'] as const) {
    const { items } = await gather({ limit: RUNS_LOOKED_AT }, (page) =>
      belay.runs({ status, ...page }),
    );
    for (const { waitingFor, createdAt } of await Promise.all(items.map(({ id }) => belay.get(id))))
      for (const { kind, tool = '' } of waitingFor)
        if (kind === 'tool') starts.set(tool, [...(starts.get(tool) ?? []), createdAt]);
  }
  if (starts.size === 0) return [check('Workers', 'ok', 'No tool call waits for one')];
  return [...starts].map(([tool, times]) =>
    check(
      'Workers',
      'warn',
      `${tool} has ${counted(times.length, 'call')} with no result, in runs up to ${between(times.sort()[0] ?? '')} old. Does a worker serve it?`,
    ),
  );
}

async function checkPauses(belay: Belay): Promise<Check[]> {
  return (await belay.pauses()).items.map((pause) =>
    check('Pause', 'warn', `${pause.by.name} has paused ${heldBy(pause)}.`),
  );
}

export async function checkServer(connection: Connection): Promise<Check[]> {
  const ready = await checkReady(connection);
  if (ready.status === 'fail') return [ready];
  const { actor, tenant, roles } = await connection.belay.me();
  const checks = [
    ready,
    check('You', 'ok', `${actor.name} in the tenant ${tenant}, as ${roles.join(', ')}`),
  ];
  for (const [name, look] of Object.entries({
    Model: checkModels,
    Workers: checkWorkers,
    Pause: checkPauses,
  })) {
    const found = await look(connection.belay).catch((error: unknown) => {
      const { code, message } = failureOf(error);
      return [
        code === 'denied'
          ? check(name, 'skip', 'This key may not see that.')
          : check(name, 'fail', message),
      ];
    });
    checks.push(...found);
  }
  return checks;
}
