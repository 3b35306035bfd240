import { BelayError } from '@belay/messages';
import type { Agent } from '../agent.ts';
import type { Belay, RunOptions } from '../belay.ts';
import type { RunResult } from '../runs/report.ts';
import type { AgentClass, ClassAgent, Generative } from './class-agent.ts';
import { compile, inputOr } from './compile.ts';
import { stateOf, withState } from './members.ts';

type CallOptions = Omit<RunOptions, 'threadId' | 'state'>;

type Fields<Members> = {
  [
    Name in keyof Members as Members[Name] extends (...args: never[]) => unknown ? never : Name
  ]: Members[Name];
};

type Methods<Members> = {
  [
    Name in keyof Members as Members[Name] extends { generativeType: unknown } ? Name : never
  ]: Members[Name] extends Generative<infer Input, infer Output>
    ? (input: Input, options?: CallOptions) => Promise<Output>
    : never;
};

/** A class agent on one thread. Its calls run in the order in which they were made. */
export type Instance<Members> = Methods<Members> & {
  readonly threadId: string;
  /** Sends a message, which the model answers with the class's tools and the thread's history. */
  run(input: unknown, options?: CallOptions): Promise<RunResult>;
  /** The fields, as the last run that has ended left them. */
  state(): Promise<Fields<Members>>;
  describe(): Promise<string>;
};

export function instanceOf<Members extends ClassAgent>(
  belay: Belay,
  agentClass: AgentClass<Members>,
  threadId: string,
  prepare: () => Promise<void>,
): Instance<Members> {
  const { main, methods } = compile(agentClass);
  let lastStart: Promise<unknown> = Promise.resolve();

  /** Requests that race could change places, so each waits until the one before has its place in line. */
  function call(agent: Agent, input: unknown, options: CallOptions = {}): Promise<RunResult> {
    return new Promise((resolve, reject) => {
      const start = (goOn: () => void): void => {
        const onEvent: CallOptions['onEvent'] = (event) => (goOn(), options.onEvent?.(event));
        prepare()
          .then(() => belay.run(agent, input, { ...options, threadId, onEvent }))
          .then(resolve, reject)
          .finally(goOn);
      };
      lastStart = lastStart.then(() => new Promise<void>(start));
    });
  }

  async function current(): Promise<Members> {
    const thread = await belay.thread(threadId).catch((error: unknown) => {
      if (!(error instanceof BelayError && error.code === 'not_found')) throw error;
    });
    return withState(new agentClass(), thread?.states[main.name]);
  }

  const generative = [...methods].map(([name, agent]) => [
    name,
    async (input: unknown, options?: CallOptions) =>
      (await call(agent, inputOr(input), options)).output,
  ]);
  return {
    ...Object.fromEntries(generative),
    threadId,
    run: (input: unknown, options?: CallOptions) => call(main, input, options),
    state: async () => stateOf(await current()),
    describe: async () => (await current()).describe(),
  };
}
