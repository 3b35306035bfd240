import { approvals, cap, contracts, crash, monday, outage } from './scenes.ts';
import { Stage } from './stage.ts';

/** `cli` is the file of the `belay` command, which it starts and kills. */
export async function tellStory(cli: string): Promise<void> {
  console.log(
    "A refund agent's first weekend, on the real runtime. A local server plays the provider.",
  );
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));

  const stage = await Stage.open(cli);
  try {
    await outage(stage);
    await contracts(stage);
    await approvals(stage);
    const crashed = await crash(stage);
    await cap(stage);
    await monday(stage, crashed);
  } finally {
    await stage.close();
  }
}
