import { requireAgent } from '@belay/access';
import { apiOf, type Config, hasStructuredOutput } from '@belay/config';
import { Files } from '@belay/files';
import {
  type AgentDefinition,
  BelayError,
  type Caller,
  Id,
  isWorkflow,
  nearestTo,
  startOfText,
} from '@belay/messages';
import { digest, type Key, Store } from '@belay/store';
import { Injectable } from '@nestjs/common';
import type { Agent } from '../../agents/agent-machine.ts';
import { Agents } from '../../agents/agents.ts';
import type { Client } from '../../core/machine/client/client-state.ts';
import type { RunStarted } from '../../core/machine/events.ts';
import type { ActiveRun } from '../../core/machine/state.ts';
import { Runs } from '../../core/runs/runs.ts';
import type { Ask } from '../apis/api.ts';
import { refuse } from '../apis/reading.ts';
import { withinBounds } from '../apis/refusals.ts';
import type { Turn } from '../entrance.ts';
import { firstEventOf, liveVersionOf, unsavedAgent } from '../outside-agents.ts';
import type { Visit } from '../visit.ts';
import { EarlierReplies } from './earlier-replies.ts';
import { type Digested, digested, headOf, readyFor } from './new-messages.ts';
import { requireUsableSchemas } from './usable-schemas.ts';

/** A run's input is for lists and pages. Its messages are stored whole beside it. */
const INPUT_CHARACTERS = 2000;
const MAX_SUGGESTED = 50;

/** What a request's `model` names. */
export interface Target {
  model: string;
  /** Of its runs. */
  name: string;
  agent?: Agent;
}

/** The results that follow the last answer. */
function continuedBy(history: Digested[]): Turn['continues'] {
  const results = history.slice(
    history.findLastIndex(({ entry }) => entry.role === 'assistant') + 1,
  );
  const runId = results.findLast((one) => one.runId)?.runId;
  return runId === undefined ? undefined : { runId, results };
}

/** Whether each of the models holds itself to the request's schema, so that its text can be shown as it comes. */
function keepToSchema(config: Config, models: string[], { settings }: Ask): boolean {
  return models.every((name) => {
    const model = config.model(name);
    return (
      model && 'extraBody' in model && (hasStructuredOutput(model) || apiOf(model) === settings.api)
    );
  });
}

function withoutSchema({ settings, ...ask }: Ask): Ask {
  const verbatim = settings.verbatim && { ...settings.verbatim, format: undefined };
  return { ...ask, outputSchema: undefined, settings: { ...settings, verbatim } };
}

function requireServed(config: Config, agent: AgentDefinition, { settings }: Ask): void {
  const { name, input, models, pii } = agent;
  if (isWorkflow(agent)) refuse('model', `"${name}" is a workflow. Start it with POST /v1/runs.`);
  if (input)
    refuse(
      'model',
      `"${name}" has a contract for its input, which a list of messages cannot meet. Start it with POST /v1/runs.`,
    );
  if (!settings.embeds) return;
  const model = config.model(models[0] ?? '');
  if (!model || !('extraBody' in model) || apiOf(model) === 'messages')
    refuse('model', `"${models[0]}" has no API for embeddings. Name a model that has.`);
  if (pii && settings.embeds === 'tokens')
    refuse('input', `"${name}" masks personal data, which needs text. Send no tokens.`);
}

/** Makes a turn of a run from a request to a model. */
@Injectable()
export class ModelTurns {
  private readonly files: Files;

  constructor(
    private readonly runs: Runs,
    private readonly agents: Agents,
    private readonly earlier: EarlierReplies,
    store: Store,
  ) {
    this.files = new Files(store.blobs);
  }

  /** A saved agent, or else a model of belay.yaml. */
  async targetOf({ caller }: Pick<Visit, 'caller'>, model: string): Promise<Target> {
    const { config } = this.agents;
    requireAgent(caller, model);
    const agent = Id.safeParse(model).success
      ? await this.agents.find(caller.tenant, model)
      : undefined;
    if (agent ?? config.model(model)) return { model, name: model.replace(/[/@]/g, ':'), agent };
    throw new BelayError('not_found', `model: ${await this.describeMissing(caller, model)}`);
  }

  /** Agents come first, since a bare model would go round their rules. */
  private async describeMissing(caller: Caller, model: string): Promise<string> {
    const { items } = await this.agents.list(caller, { limit: MAX_SUGGESTED });
    const names = items.flatMap(({ name, models }) => (models.length > 0 ? name : []));
    const { config } = this.agents;
    const nearest = nearestTo(model, [...names, ...config.models.keys()]);
    if (names.length === 0 || model === 'auto' || model.includes('/'))
      return `There is no agent "${model}", and ${config.describeMissing(model)}`;
    const advice = nearest ? `Did you mean "${nearest}"?` : `Use one of: ${names.join(', ')}.`;
    return `There is no agent or model "${model}". ${advice}`;
  }

  turnOf(visit: Visit, target: Target, given: Ask, keepsOpen = visit.name !== undefined): Turn {
    const { config } = this.agents;
    const ask = withinBounds(given, config.outside.allow);
    const [head, history] = [headOf(ask).map(digested), ask.history.map(digested)];
    const { actor } = visit.caller;
    const messages = [...head, ...history].map(({ digest, mark }) =>
      mark ? [digest, mark] : digest,
    );
    const asked = [target.model, ask.maxOutputTokens, ask.isStreamed, ask.after, messages];
    return {
      agent: target.name,
      fingerprint: digest(JSON.stringify([actor, visit.user, asked])).slice(0, 32),
      continues: continuedBy(history),
      first: (key) => this.firstOf(visit, target, ask, key),
      requestTo: async (run) => {
        const terms = this.termsOf(run, ask);
        const checksAnswer = terms.checksSchema && !run.client?.agent.output;
        await requireUsableSchemas(head, checksAnswer, this.agents.allowanceOf(run.tenant));
        return { ...(await this.messagesFor(visit, run, ask, head, history)), ...terms, keepsOpen };
      },
    };
  }

  private firstOf(
    visit: Visit,
    { model, name, agent }: Target,
    ask: Ask,
    key: Key,
  ): Promise<RunStarted> {
    const { version, definition } = agent
      ? liveVersionOf(agent, visit, key)
      : unsavedAgent(name, { models: [model] });
    requireServed(this.agents.config, definition, ask);
    // Two models' vectors cannot be compared.
    const routing = ask.settings.embeds ? 'primary_only' : definition.routing;
    const said =
      ask.history.findLast(({ entry }) => entry.role === 'user' && entry.text)?.entry.text ?? '';
    const input = said.length > INPUT_CHARACTERS ? `${startOfText(said, INPUT_CHARACTERS)}…` : said;
    const chosen = { version, definition: { ...definition, routing } };
    return firstEventOf(this.runs.firstEvents, visit, key, { agent, version: chosen, input });
  }

  /** A caller can only lower what a saved agent allows. */
  private termsOf({ client, head }: ActiveRun, ask: Ask) {
    const { maxOutputTokens: usual, output, stream, models } = (client as Client).agent;
    const most = head.agentVersion === null ? 1_000_000 : usual;
    const mayStream = ask.isStreamed && stream && !output;
    const checksSchema =
      !!ask.outputSchema && !(mayStream && keepToSchema(this.agents.config, models, ask));
    const maxOutputTokens = Math.min(ask.maxOutputTokens ?? usual, most);
    return { maxOutputTokens, checksSchema, isLive: mayStream && !checksSchema };
  }

  private async messagesFor(
    visit: Visit,
    run: ActiveRun,
    ask: Ask,
    given: Digested[],
    own: Digested[],
  ) {
    const { replies, agent } = run.client as Client;
    const allowance = this.agents.allowanceOf(run.tenant);
    // The agent's contract stands over the request's schema.
    const head =
      agent.output?.schema && ask.outputSchema ? headOf(withoutSchema(ask)).map(digested) : given;

    const { after } = ask;
    const isOwn = after?.runId === run.id && after.number < replies.length;
    const earlier = after && !isOwn ? await this.earlier.conversationOf(visit, after) : undefined;
    const history = [...(earlier?.history.map(digested) ?? []), ...own];
    const {
      messages,
      vault,
      sent = [],
    } = await readyFor(run, [...head, ...history], { files: this.files, allowance });
    return {
      head: messages.slice(0, head.length),
      history: messages.slice(head.length),
      after: isOwn ? after.number : undefined,
      ...(agent.pii && {
        vault: { ...earlier?.vault, ...vault },
        sent: [...(earlier?.sent ?? []), ...sent],
      }),
    };
  }
}
