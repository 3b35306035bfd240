import { setTimeout as sleep } from 'node:timers/promises';
import type { Belay, Tool, Worker } from 'belay';
import { nightShift } from './team.ts';

interface Stage {
  belay: Belay;
  /** Kills Belay, and resolves once it is up again. */
  crash(): Promise<void>;
  say(line: string): void;
}

async function until<Found>(look: () => Promise<Found | false | undefined>): Promise<Found> {
  for (;;) {
    const found = await look();
    if (found) return found;
    await sleep(100);
  }
}

/** Each tool gets its worker only after the crash before it, so that no run slips past one. */
export async function tellStory({ belay, crash, say }: Stage) {
  const effects: string[] = [];
  const team = nightShift((effect) => effects.push(effect));
  const workers: Worker[] = [];
  // A worker would report each time that it finds Belay down.
  const serve = (...tools: Tool[]) =>
    workers.push(belay.worker({ tools, onError: () => undefined }));
  const crashAfter = (line: string) => (say(line), crash());

  for (const { definition } of [...team.agents, team.workflow]) await belay.saveAgent(definition);
  // A tick that is past when its schedule is saved never comes, so a slow save is made again.
  await until(async () => {
    const inASecond = new Date(Date.now() + 1000).toISOString();
    const { updatedAt } = await belay.saveSchedule('nightly', {
      agent: team.workflow.name,
      input: {},
      everySeconds: 24 * 3600,
      startAt: inASecond,
    });
    return updatedAt < inASecond;
  });
  const runId = await until(async () => (await belay.schedule('nightly')).recentTicks[0]?.runId);
  await crashAfter('The schedule has started the workflow.');

  serve(team.takeClaim);
  await until(async () => {
    const { items } = await belay.runs({ parentRunId: runId });
    const children = await Promise.all(items.map(({ id }) => belay.get(id)));
    return children.filter(({ waitingFor }) => waitingFor[0]?.kind === 'tool').length === 3;
  });
  await crashAfter('It has fanned out to three agents.');

  serve(...team.lookUps);
  const approval = await until(
    async () => (await belay.approvals({ runId, status: 'pending' })).items[0],
  );
  await crashAfter(
    `The ${approval.agent}'s code calls refund ${JSON.stringify(approval.arguments)}.`,
  );

  const changed = { ...approval.arguments, euros: 400 };
  await belay.decide(approval.id, { decision: 'modify', arguments: changed });
  await crashAfter('An operator has made that 400 euros.');

  serve(team.refund);
  await until(async () =>
    (await belay.get(runId)).waitingFor.some(({ tool }) => tool === 'close_claim'),
  );
  await crashAfter('The three answers are merged.');

  serve(team.closeClaim);
  const run = await belay.wait(runId);
  const { spans } = await until(async () => {
    const trace = await belay.trace(runId);
    return trace.spans.every(({ end }) => end) && trace;
  });
  await belay.deleteSchedule('nightly');
  await Promise.all(workers.map((worker) => worker.stop()));
  return { run, spans, effects };
}
