import { setTimeout as sleep } from 'node:timers/promises';
import type { Decision, Run, RunEvent } from '@belay/sdk';
import type { Stage } from './stage.ts';
import { heading, outcomeOf, routesOf, say, spanRows, table } from './timeline.ts';

const messageOf = ({ output }: Run): string =>
  JSON.stringify((output as { message: string } | null)?.message);
const requestsTo = ({ provider: { requests } }: Stage): number =>
  requests.primary + requests.fallback;

async function smallRefund(
  stage: Stage,
  agent?: string,
): Promise<{ run: Run; events: RunEvent[]; calls: number }> {
  const before = requestsTo(stage);
  const run = await stage.belay.wait((await stage.ask('A-25', agent)).id);
  return {
    run,
    events: (await stage.belay.events(run.id)).items,
    calls: requestsTo(stage) - before,
  };
}

export async function outage(stage: Stage): Promise<void> {
  heading('1. Friday night. The primary model answers 503.');
  stage.provider.isPrimaryDown = true;
  for (const nth of ['first', 'second']) {
    const { run, events } = await smallRefund(stage);
    say(`The ${nth} refund ${outcomeOf(run)}.`);
    table(routesOf(events).map((route, i) => [`turn ${i + 1}`, route]));
  }
  const { primary, fallback } = stage.provider.requests;
  say(`The provider counted ${primary} requests to the primary and ${fallback} to the fallback.`);
  stage.provider.isPrimaryDown = false;
}

export async function contracts(stage: Stage): Promise<void> {
  heading('2. The model is careless with its JSON. A clean run takes 3 model calls.');
  const habits = {
    fences: 'It fences its JSON',
    forgets: 'It omits a field',
    rambles: 'It never gets it right',
  };
  for (const [habit, what] of Object.entries(habits)) {
    stage.provider.habit = habit as keyof typeof habits;
    const { run, events, calls } = await smallRefund(stage);
    say(`${what}: ${outcomeOf(run)}, after ${calls} model calls.`);
    const checks = events.flatMap(({ type, data }) => {
      if (type === 'contract.passed')
        return [['passed', (data.stripped as string[]).map((one) => `stripped a ${one}`).join()]];
      const [error] =
        type === 'contract.failed' ? (data.errors as { path: string; message: string }[]) : [];
      return error
        ? [
            [
              'failed',
              error.path ? `${error.path}: ${error.message}` : error.message.replace(/:.*/s, '.'),
            ],
          ]
        : [];
    });
    table(checks);
  }
  stage.provider.habit = 'tidy';
}

export async function approvals(stage: Stage): Promise<void> {
  heading('3. Customers ask for €4,000.');
  const { run: small } = await smallRefund(stage);
  const { items: asked } = await stage.belay.approvals({ runId: small.id });
  say(`A refund of €25 needed ${asked.length} approvals: ${outcomeOf(small)}.`);

  await stage.saveAgent('impatient-agent', {
    policy: [{ tool: 'issue_refund', action: 'require_approval', expiresInSeconds: 1 }],
  });
  const operators: [string, Decision?][] = [
    ['The operator approves', { decision: 'approve' }],
    ['The operator rejects', { decision: 'reject', reason: 'Looks like fraud.' }],
    [
      'The operator changes it to €400',
      { decision: 'modify', arguments: { orderId: 'A-4000', amount: 400 } },
    ],
    ['Nobody answers'],
  ];
  for (const [what, decision] of operators) {
    const { id } = await stage.ask('A-4000', decision ? undefined : 'impatient-agent');
    const approval = await stage.approvalOf(await stage.belay.get(id));
    say(`A run is ${(await stage.belay.get(id)).status}. ${approval.reason}`);
    if (decision) await stage.belay.decide(approval.id, decision);
    const run = await stage.belay.wait(id);
    table([[`${what}: ${outcomeOf(run)}.`], [`The customer reads ${messageOf(run)}`]]);
  }
}

export async function crash(stage: Stage): Promise<Run> {
  heading('4. The pod dies while an approval waits.');
  const started = await stage.ask('A-4000');
  const approval = await stage.approvalOf(started);
  say(`The approval is ${approval.status}. SIGKILL to process ${await stage.kill()}.`);
  const pid = await stage.restart();
  say(
    `Process ${pid} is ready, and the run is still ${(await stage.belay.get(started.id)).status}.`,
  );
  await stage.belay.decide(approval.id, { decision: 'approve' });
  const run = await stage.belay.wait(started.id);
  say(`The operator approves: ${outcomeOf(run)}.`);
  return run;
}

export async function cap(stage: Stage): Promise<void> {
  heading('5. A run has a cap of one cent.');
  await stage.saveAgent('frugal-agent', { budget: { usd: '0.01' } });
  const { run, calls } = await smallRefund(stage, 'frugal-agent');
  say(`It ${outcomeOf(run)}, after ${calls} model calls.`);
  table((run.error?.message.split(/(?<=\.) /) ?? []).map((sentence) => [sentence]));
}

export async function monday({ belay }: Stage, crashed: Run): Promise<void> {
  heading('6. Monday.');
  // Reports trail the runs by a moment.
  await sleep(1000);
  for (const groupBy of ['agent', 'model'] as const) {
    say(`What it cost, by ${groupBy}:`);
    const { items } = await belay.spend({ groupBy });
    table(
      items.map(({ key, costUsd, inputTokens, outputTokens }) => [
        `${key}`,
        `$${costUsd}`,
        `${inputTokens} tokens in, ${outputTokens} out`,
      ]),
    );
  }
  const trace = await belay.trace(crashed.id);
  const services = new Set(trace.spans.map(({ service }) => service));
  say(`The run that was killed is one trace over ${services.size} services, ${trace.traceId}:`);
  table(spanRows(trace));
}
