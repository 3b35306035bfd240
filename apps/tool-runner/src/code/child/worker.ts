// The thread that runs the code. Each piece of code gets a new instance of QuickJS, in a new memory.
import { on } from 'node:events';
import { type MessagePort, parentPort } from 'node:worker_threads';
import { Engine } from '../engine/engine.ts';
import type { Job } from '../sandbox.ts';
import type { News } from './news.ts';

const STACK_KB = 1024;
/** A used memory stays until it is collected, so a child that has grown past this is replaced. */
const MAX_RESTING_BYTES = 160 * 2 ** 20;

const port = parentPort as MessagePort;
const tell = (news: News): void => port.postMessage(news);

let last: { piece: string; engine: Engine } | undefined;

/** A new memory costs more than most replays, so the rounds of one piece share theirs. */
async function engineFor({ seed, source, memoryMb }: Job): Promise<Engine> {
  const piece = JSON.stringify([seed, source, memoryMb]);
  if (last?.piece !== piece || last.engine.hasCrashed)
    last = { piece, engine: await Engine.load({ memoryMb, stackKb: STACK_KB }) };
  return last.engine;
}

async function perform(job: Job): Promise<void> {
  const engine = await engineFor(job);
  tell({ type: 'began' });
  const report = engine.execute(job, {
    onPrint: (text) => tell({ type: 'printed', text }),
    onOutOfMemory: (report) => tell({ type: 'stopped', report, isSpent: true }),
  });
  tell({ type: 'stopped', report, isSpent: process.memoryUsage.rss() > MAX_RESTING_BYTES });
}

for await (const [job] of on(port, 'message')) await perform(job as Job);
