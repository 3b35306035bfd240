import { SERVICES } from '@belay/messages';
import { chatExample } from './cases/chat-example.ts';
import { acrossKills, ON_A_PROCESS_EACH, SAME_ON_BOTH } from './cases/index.ts';
import { outsideFrameworks } from './cases/outside-frameworks.ts';
import { childrenOf, CLUSTER, isRunning, launch, ROOT } from './support/processes.ts';
import { approvals } from './console/approvals.ts';
import { inBrowser } from './console/browser.ts';
import { policy } from './console/governing.ts';
import { investigating } from './console/investigating.ts';
import { sideBySide } from './support/side-by-side.ts';
import { useStack, WITH_CONTENT } from './support/stack.ts';
import { inFullSuite } from './support/suite.ts';
import { request } from './support/tenant.ts';
import { kafkaTopics } from './support/topics.ts';
import { until } from './support/waiting.ts';

let program;
const services = () => childrenOf(program).filter(({ command }) => command.includes(' serve '));

// `npm run cluster`: a process for each service, on a Kafka and a MongoDB of its own.
const test = useStack(async (stack) => {
  stack.boot = async () => {
    const port = stack.url ? new URL(stack.url).port : 0;
    const args = [CLUSTER, '--port', port, '--data', stack.folder, '--config', stack.config];
    program = launch(args, { env: { BELAY_MODEL: '', ANTHROPIC_API_KEY: '', OPENAI_API_KEY: '' } });
    stack.url = await program.printed(/ready on (\S+)/);
    stack.topics = await kafkaTopics(await program.printed(/Kafka +(\S+)/));
  };
  stack.stop = () => program.stop();
  stack.crash = async () => {
    for (const { pid } of services()) process.kill(pid, 'SIGKILL');
    await program.printed(/(gateway stopped)/);
    await until(
      async () =>
        (await request(stack.url, undefined, 'GET', '/readyz').catch(() => ({}))).status === 200,
    );
  };
  await stack.boot();
}, WITH_CONTENT);

sideBySide(test, [...ON_A_PROCESS_EACH, ...inFullSuite(outsideFrameworks, ...SAME_ON_BOTH)]);
const browsing = inBrowser(test);
describe('the console', () => {
  for (const cases of [approvals, ...inFullSuite(investigating, policy)]) cases(browsing);
});
describe('the chat example', () => chatExample(browsing));
acrossKills(test);

describe('npm run cluster', () => {
  test("runs the tutorial's first agent, on the model auto", async (t, stack) => {
    const env = { BELAY_URL: stack.url, BELAY_KEY: t.key };
    const first = launch([`${ROOT}examples/tutorial/01-first-agent.ts`], { env });
    await first.exited;
    // The script of this belay.yaml is empty, so the model repeats the message.
    expect(first.output).toBe('Refund me 900 euros. ($0.00)\n');
  });

  test.alone('starts a server again that has died', async (t) => {
    const agent = await t.agent('echo');
    const mongo = childrenOf(program).find(({ command }) => command.includes('mongod'));
    // With a Docker engine the servers are containers, and no children of this program.
    const victim = mongo ?? services().find(({ command }) => command.endsWith('orchestrator'));
    process.kill(victim.pid, 'SIGKILL');
    await program.printed(mongo ? /(MongoDB) stopped, and is started again/ : /(stopped)/);
    expect((await t.run(agent)).output).toBe('go');
  });

  test.alone('stops all that it started, and finds its data again', async (t, stack) => {
    const run = await t.run(await t.agent('echo'));
    expect(
      services()
        .map(({ command }) => command.split(' ').at(-1))
        .sort(),
    ).toEqual([...SERVICES].sort());
    const children = childrenOf(program);
    await stack.topics.close();
    expect(await stack.stop()).toBe(0);
    expect(children.filter(isRunning)).toEqual([]);

    await stack.boot();
    expect(await t.belay.get(run.id)).toEqual(run);
    await until(() => stack.topics.read.results.some(({ key }) => String(key) === run.id));
  });

  test.alone('leaves no process behind after SIGKILL', async (_t, stack) => {
    const children = childrenOf(program);
    await stack.topics.close();
    await program.stop('SIGKILL');
    await until(() => !children.some(isRunning));
  });
});
