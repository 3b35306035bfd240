import { randomUUID } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import { isModule } from '@belay/config';
import { type AgentVersion, childrenFirst, heldVersionsOf, type RunRequest } from '@belay/messages';
import { agentIn, targetOf } from '../agents/choice.ts';
import { ofAgent, readAgentFile, requireValid } from '../agents/files.ts';
import { explainMissing } from '../agents/missing.ts';
import type { Exported } from '../agents/modules.ts';
import { type Connection, withBelay } from '../connection.ts';
import { Failure } from '../exit.ts';
import { refusalOf } from '../failures.ts';
import { followRun } from '../following/follow.ts';
import { whileServing } from '../following/serving.ts';
import { jsonIn, objectIn } from '../json-values.ts';
import type { ConnectionOptions } from '../places.ts';
import type { Terminal } from '../terminal/terminal.ts';

/** Long enough for a restart of the server. */
export const RETRY_SECONDS = 30;

type FollowOptions = ConnectionOptions & { timeout?: number };

export type RunOptions = FollowOptions &
  Pick<RunRequest, 'id' | 'user' | 'maxTurns' | 'agentVersion' | 'whenBusy'> & {
    agent?: string;
    inputJson?: boolean;
    thread?: string;
    label?: Record<string, string>;
    var?: Record<string, string>;
    context?: string;
    budget?: string;
    budgetTokens?: number;
  };

async function readInput(
  { streams: { stdin } }: Terminal,
  given: string | undefined,
): Promise<string> {
  if (given !== undefined && given !== '-') return given;
  const bytes = given === undefined && stdin.isTTY ? undefined : await buffer(stdin);
  let text: string;
  try {
    text = new TextDecoder('utf-8', { fatal: true }).decode(bytes).replace(/\r?\n$/, '');
  } catch {
    throw new Failure('invalid', 'Standard input is not UTF-8. Save the text as UTF-8.');
  }
  if (text) return text;
  throw new Failure('usage', "Give the input after the agent's name, or pipe it in.");
}

/** On a server, trying a file must not change what others run. */
export async function save(
  { belay }: Connection,
  file: string,
  { agents }: Exported,
  isShared: boolean,
): Promise<AgentVersion[]> {
  const versions: AgentVersion[] = [];
  for (const agent of childrenFirst(agents)) {
    const saved = await belay
      .saveAgent(agent.definition, { from: isShared ? 'run' : 'serve' })
      .catch((error: unknown) => {
        requireValid([{ file, errors: ofAgent(file, agent.name, refusalOf(error)?.errors ?? []) }]);
        throw error;
      });
    versions.push(saved);
  }
  return versions;
}

export function requestOf(options: RunOptions, text: string): Omit<RunRequest, 'agent'> {
  const { id, user, maxTurns, whenBusy, context, budget: usd, budgetTokens: tokens } = options;
  return {
    id,
    user,
    maxTurns,
    whenBusy,
    threadId: options.thread,
    labels: options.label,
    variables: options.var,
    input: options.inputJson ? jsonIn('The input', text) : text,
    context: context === undefined ? undefined : objectIn('--context', context),
    budget: (usd ?? tokens) === undefined ? undefined : { usd, tokens },
  };
}

function isJsonSentAsText(input: unknown, error: unknown): boolean {
  const { runError }: { runError?: { code: string } } =
    error instanceof Failure ? error.details : {};
  return runError?.code === 'input_rejected' && typeof input === 'string' && /^\s*[[{]/.test(input);
}

export async function run(
  terminal: Terminal,
  options: RunOptions,
  target: string,
  input?: string,
): Promise<void> {
  const request = requestOf(options, await readInput(terminal, input));
  const { agent, own } = await targetOf(target, options);

  const startAndFollow = async (connection: Connection): Promise<void> => {
    const isShared = Boolean(options.url);
    const saved = own ? await save(connection, target, own, isShared) : [];
    // The file's own version, even after a rollback.
    const agentVersion = saved.find(({ name }) => name === agent)?.version ?? options.agentVersion;
    const tools = [...new Set(own?.agents.flatMap(({ tools }) => tools?.names() ?? []))];
    const held =
      own && isShared ? { agents: heldVersionsOf(saved), draft: randomUUID(), tools } : undefined;
    const work = async (signal: AbortSignal): Promise<void> => {
      const { id } = await connection.belay
        .start({ ...request, agent, agentVersion, held })
        .catch(explainMissing(connection, agent));
      try {
        await followRun(terminal, connection, id, {
          signal,
          module: isModule(target) ? target : undefined,
          timeoutSeconds: options.timeout,
        });
      } catch (error) {
        if (isJsonSentAsText(request.input, error))
          terminal.note('The input went as text. To send it as JSON, add --input-json.');
        if (!signal.aborted || (error !== signal.reason && !(error instanceof Failure)))
          throw error;
        // Ctrl-C may have come before the run was followed.
        await connection.belay.cancel(id);
        throw new Failure('interrupted', `Cancelled the run ${id}.`, { runId: id });
      }
    };
    await whileServing(terminal, connection, own, work, held?.draft);
  };
  await withBelay(terminal, options, startAndFollow, {
    makesFolder: true,
    retrySeconds: RETRY_SECONDS,
    Client: own?.Client,
  });
}

/** Ctrl-C leaves the run open, since this command did not start it. */
export async function follow(
  terminal: Terminal,
  options: FollowOptions,
  id: string,
  file?: string,
): Promise<void> {
  const { exported = [], errors = [] } = file ? await readAgentFile(file) : {};
  requireValid([{ file: file ?? '', errors }]);
  const followIt = async (connection: Connection): Promise<void> => {
    const { agent } = await connection.belay.get(id);
    const own = file ? await agentIn(file, agent) : undefined;
    await whileServing(terminal, connection, own, (leave) =>
      followRun(terminal, connection, id, { leave, module: file, timeoutSeconds: options.timeout }),
    );
  };
  await withBelay(terminal, options, followIt, {
    retrySeconds: RETRY_SECONDS,
    Client: exported.find(({ Client }) => Client)?.Client,
  });
}
