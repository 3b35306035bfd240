import { connected } from '../connection.ts';
import { ago, counted } from '../terminal/formats.ts';

export const republish = connected(async ({ belay, terminal }, { since }: { since?: number }) => {
  const job = await (since === undefined
    ? belay.republishing()
    : belay.republish({ since: new Date(Math.max(0, Date.now() - since * 1000)).toISOString() }));
  terminal.answer(job, () => {
    const state = job.finishedAt === null ? 'It is going on' : `It finished ${ago(job.finishedAt)}`;
    terminal.print(`${state}, and has sent ${counted(job.runs, 'run')} from ${job.since} on.`);
    if (job.unreadable > 0)
      terminal.print(`${job.unreadable} could not be read. The log names them.`);
    if (job.finishedAt === null) terminal.hint('"belay republish" shows how far it is.');
  });
});
