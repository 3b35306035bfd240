import { type Batch, heldVersionsOf } from '@belay/messages';
import { targetOf } from '../agents/choice.ts';
import { explainMissing } from '../agents/missing.ts';
import type { Exported } from '../agents/modules.ts';
import type { Schema } from '../batches/cells.ts';
import { type Line, readInputs } from '../batches/checked-inputs.ts';
import { followBatch } from '../batches/follow-batch.ts';
import { requireWritable, resultsFileOf } from '../batches/result-files.ts';
import { Spool } from '../batches/spool.ts';
import { type Connection, withBelay } from '../connection.ts';
import { Failure } from '../exit.ts';
import { refusalOf } from '../failures.ts';
import { whileServing } from '../following/serving.ts';
import { counted } from '../terminal/formats.ts';
import type { Terminal } from '../terminal/terminal.ts';
import { requireFile } from '../text-file.ts';
import { requestOf, RETRY_SECONDS, type RunOptions, save } from './run.ts';

type Options = RunOptions & {
  out?: string;
  column?: string;
  concurrency?: number;
  retry?: boolean;
  keepInvalid?: boolean;
};

interface Job {
  terminal: Terminal;
  connection: Connection;
  options: Options;
  agent: string;
  /** The file that defines the agent, and what it exports. */
  own?: { file: string; exported: Exported };
  lines: Spool<Line>;
}

/** Undefined if it has none, or if the key may only call the agent. */
async function schemaOf({
  terminal,
  connection,
  options,
  agent,
  own,
}: Job): Promise<Schema | undefined> {
  if (own) return own.exported.agents.find(({ name }) => name === agent)?.definition.input?.schema;
  try {
    return (await connection.belay.agent(agent, { version: options.agentVersion })).definition.input
      ?.schema;
  } catch (error) {
    if (refusalOf(error)?.code !== 'forbidden') return explainMissing(connection, agent)(error);
    terminal.note("This key cannot read the agent's schema, so a table's cells are sent as text.");
    return undefined;
  }
}

async function send(job: Job, id: string, signal: AbortSignal): Promise<Batch> {
  const { terminal, connection, options, agent, own, lines } = job;
  const { belay } = connection;
  const { user, labels, variables, context, maxTurns, budget } = requestOf(options, '');
  const saved = own ? await save(connection, own.file, own.exported, Boolean(options.url)) : [];
  const tools = [...new Set(own?.exported.agents.flatMap((one) => one.tools?.names() ?? []))];
  const held = own && {
    agents: heldVersionsOf(saved),
    ...(options.url && { draft: draftOf(id), tools }),
  };
  const known = await belay.batch(id).catch((error: unknown) => {
    if (refusalOf(error)?.code !== 'not_found') throw error;
  });
  terminal.note(
    `${known ? 'Going on with' : 'Starting'} the batch ${id}, of ${counted(lines.count, 'input')}.`,
  );
  async function* inputs(): AsyncGenerator<unknown> {
    let sent = 0;
    for await (const { input } of lines) {
      signal.throwIfAborted();
      if (++sent % 1000 === 0) terminal.progress(`Sent ${counted(sent, 'input')}`);
      yield input;
    }
  }
  const isRetry = known && options.retry;
  const { agentVersion, concurrency } = options;
  const fields = { user, labels, variables, context, maxTurns, agentVersion, concurrency, held };
  const batch = await belay.startBatch(agent, inputs(), {
    ...fields,
    id,
    total: lines.count,
    budget: isRetry ? undefined : budget,
  });
  return isRetry ? belay.retryBatch(id, { budget }) : batch;
}

/** The same each time, so that a command that is run again has first claim on its batch's calls. */
const draftOf = (id: string): string => `batch ${id}`;

function interruption({ isBrief, command }: Connection, id: string): Failure {
  const state = isBrief ? 'is on hold until Belay next runs here' : 'goes on';
  return new Failure(
    'interrupted',
    `The batch ${id} ${state}. Run this command again to follow it, or end it with: ${command(`batches cancel ${id}`)}`,
    { batchId: id },
  );
}

async function runBatch(job: Job, file: string, out: string): Promise<void> {
  const { terminal, connection, options, agent, own, lines } = job;
  const terms = { ...options, agent, schema: await schemaOf(job) };
  const derivedId = await readInputs(terminal, file, terms, lines);
  const { id = derivedId } = options;
  const work = async (signal: AbortSignal): Promise<void> => {
    try {
      await send(job, id, signal);
      await followBatch(terminal, connection, { id, lines, out, signal });
    } catch (error) {
      throw signal.aborted ? interruption(connection, id) : error;
    }
  };
  await whileServing(terminal, connection, own?.exported, work, options.url && own && draftOf(id));
}

export async function batch(
  terminal: Terminal,
  options: Options,
  target: string,
  file: string,
): Promise<void> {
  const { out = resultsFileOf(file) } = options;
  requireFile(file);
  requireWritable(out, file);
  const { agent, own: exported } = await targetOf(target, options);
  const own = exported && { file: target, exported };
  const lines = await Spool.open<Line>();
  await withBelay(
    terminal,
    options,
    (connection) => runBatch({ terminal, connection, options, agent, own, lines }, file, out),
    { makesFolder: true, retrySeconds: RETRY_SECONDS, Client: own?.exported.Client },
  ).finally(() => lines.close());
}
