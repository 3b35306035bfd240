import { randomUUID } from 'node:crypto';
import { newRunId } from '@belay/messages';
import { agentIn } from '../agents/choice.ts';
import { type Connection, withBelay } from '../connection.ts';
import { Failure } from '../exit.ts';
import { followRun } from '../following/follow.ts';
import { whileServing } from '../following/serving.ts';
import { jsonIn } from '../json-values.ts';
import type { ConnectionOptions } from '../places.ts';
import type { Terminal } from '../terminal/terminal.ts';

interface Options extends ConnectionOptions {
  id?: string;
  seq?: number;
  agentVersion?: number;
  model?: string[];
  instructions?: string;
  input?: string;
  inputJson?: boolean;
  repeat?: string[];
  timeout?: number;
}

/** Ctrl-C leaves the fork open, as it does a run that is followed. */
export async function fork(
  terminal: Terminal,
  options: Options,
  source: string,
  file?: string,
): Promise<void> {
  const {
    id = newRunId(Date.now(), randomUUID()),
    seq,
    agentVersion,
    model: models,
    instructions,
    repeat: repeatEffects,
  } = options;
  if (file && agentVersion)
    throw new Failure('usage', "Give either an agent's file or --agent-version.");
  const input =
    options.inputJson && options.input ? jsonIn('--input', options.input) : options.input;

  const forkAndFollow = async (connection: Connection): Promise<void> => {
    const { agent } = await connection.belay.get(source);
    const own = file ? await agentIn(file, agent) : undefined;
    const definition = own?.agents.find(({ name }) => name === agent)?.definition;
    const work = async (leave: AbortSignal): Promise<void> => {
      const changes = { agentVersion, definition, models, instructions, input };
      const run = await connection.belay.fork(source, { id, seq, repeatEffects, ...changes });
      terminal.hint(`${source} is forked as ${run.id}.`);
      await followRun(terminal, connection, run.id, { leave, timeoutSeconds: options.timeout });
    };
    await whileServing(terminal, connection, own, work, id);
  };
  await withBelay(terminal, options, forkAndFollow);
}
