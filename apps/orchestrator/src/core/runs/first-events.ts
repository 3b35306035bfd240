import { deriveId, type Durable } from '@belay/durable';
import { Files, hasFiles, type Taken } from '@belay/files';
import {
  type Actor,
  AgentDefinition,
  canonicalJson,
  type ChildCommand,
  childrenOf,
  describeErrors,
  type FieldError,
  messageOf,
  type RunError,
  type RunRequest,
} from '@belay/messages';
import { Redactor } from '@belay/pii';
import { under } from '@belay/rules';
import { digest, type Key } from '@belay/store';
import { placeSpan } from '@belay/telemetry';
import { LRUCache } from 'lru-cache';
import { type Agent, describeMissing } from '../../agents/agent-machine.ts';
import { type Agents, savedAs } from '../../agents/agents.ts';
import { checkCallersChoice, heldVersionOf } from '../../agents/held-versions.ts';
import { keptCountsOf } from '../../agents/limits/kept-counts.ts';
import type { Strategies } from '../../agents/strategies/strategies.ts';
import { toolsOf } from '../../agents/tools/built-in-tools.ts';
import { checkUser } from '../../agents/tools/knowledge-tools.ts';
import { objectionTo } from '../../agents/tools/mcp-tools.ts';
import { checkSkills, withSkills } from '../../agents/tools/skill-tools.ts';
import { checkValues, declaredBy, withValues } from '../../agents/variables.ts';
import { drawVersion } from '../../agents/versions.ts';
import type { RunRefused, RunStarted } from '../machine/events.ts';
import type { RunHead } from '../machine/state.ts';

export type FirstEvent = RunStarted | (RunRefused & { errors?: FieldError[] });

/** A draft has no number. */
export interface Version {
  version: number | null;
  definition: AgentDefinition;
}

interface Origin {
  traceparent?: string;
  by?: Actor;
  /** It may not loosen what the agent's author has set. */
  isCaller?: boolean;
}

function refused(head: RunHead, code: RunError['code'], message: string): RunRefused {
  return { type: 'run.refused', head: { ...head, agentVersion: null }, error: { code, message } };
}

const rejected = (head: RunHead, errors: FieldError[]): FirstEvent => ({
  ...refused(head, 'input_rejected', describeErrors(errors)),
  errors,
});

/** Works out all that a run is pinned to, which its first event then holds. */
export class FirstEvents {
  /** Most conversations fit, and so are stored in their journal alone. */
  segmentBytes = 128 * 1024;
  private readonly rotations = new LRUCache<string, number>({ max: 10_000 });

  constructor(
    private readonly durable: Durable,
    private readonly agents: Agents,
    private readonly strategies: Strategies,
    private readonly isErased: (run: Key) => Promise<boolean>,
  ) {}

  async of(
    key: Key,
    request: RunRequest,
    agent: Agent | undefined,
    origin: Origin,
  ): Promise<FirstEvent> {
    const saved = this.versionFor(key, request, agent);
    const head = this.headOf(key, request, origin, agent, saved);
    if (!agent || !saved || !origin.isCaller)
      return this.pin(key, request, head, saved?.definition, origin.by);
    const errors = checkCallersChoice(agent, request);
    if (errors.length > 0) return rejected(head, errors);
    const maxTurns = request.maxTurns && Math.min(request.maxTurns, saved.definition.maxTurns);
    return this.pin(key, request, { ...head, maxTurns }, saved.definition, origin.by);
  }

  async ofVersion(
    key: Key,
    request: RunRequest,
    given: Version,
    origin: Origin,
  ): Promise<FirstEvent> {
    const agent = await this.agents.find(key.tenant, request.agent);
    const head = this.headOf(key, request, origin, agent, given);
    const first = await this.pin(key, request, head, given.definition, origin.by);
    const isDraft = first.type === 'run.started' && given.version === null;
    return isDraft ? { ...first, draft: given.definition } : first;
  }

  /** `agent` is the saved one that `given` was taken from, if any. */
  ofOutside(
    key: Key,
    request: RunRequest,
    agent: Agent | undefined,
    given: Version,
    origin: Origin,
  ): Promise<FirstEvent> {
    // Each request is its own, so a second start under one id is never a repeat.
    const head = {
      ...this.headOf(key, request, origin, agent, given),
      digest: this.durable.clock.token(),
    };
    return this.pin(key, request, head, given.definition, origin.by);
  }

  async ofChild(
    tenant: string,
    { id: commandId, runId: id, job }: ChildCommand,
    traceparent?: string,
  ): Promise<FirstEvent> {
    const { user, labels, context, child: terms } = job;
    const key = { tenant, id };
    const request = {
      agent: terms.agent,
      input: job.arguments.input ?? null,
      user,
      labels,
      context,
      held: terms.held,
    };
    const agent = await this.agents.find(tenant, terms.definition ? job.agent : terms.agent);
    const saved = terms.definition
      ? { version: job.agentVersion || null, definition: AgentDefinition.parse(terms.definition) }
      : this.versionFor(key, request, agent);
    // What its parent keeps from its own model must not reach the child's.
    const definition = saved && { ...saved.definition, pii: saved.definition.pii ?? terms.pii };
    const variables = declaredBy(definition, terms.variables);
    const head: RunHead = {
      ...this.headOf(
        key,
        request,
        { traceparent },
        agent,
        definition && saved && { ...saved, definition },
      ),
      digest: deriveId('child', commandId, id),
      starters: job.starters ?? [],
      restores: job.restores,
      trial: terms.trial,
      batch: terms.batch,
      parent: {
        commandId,
        bonds: terms.bonds,
        maxDepth: terms.maxDepth,
        masks: Boolean(terms.pii),
      },
    };
    const first = await this.pin(key, { ...request, variables }, head, definition);
    return first.type === 'run.started' ? { ...first, effects: terms.effects } : first;
  }

  private versionFor(key: Key, request: RunRequest, agent?: Agent) {
    if (!agent) return undefined;
    const { agentVersion, held, user, threadId } = request;
    const chosen = agentVersion ?? heldVersionOf(agent, held?.agents[request.agent]);
    return savedAs(agent, chosen ?? drawVersion(agent.rollout, user ?? threadId ?? key.id));
  }

  private headOf(
    key: Key,
    request: RunRequest,
    { traceparent, by }: Origin,
    agent: Agent | undefined,
    saved: Version | undefined,
  ): RunHead {
    const { user, labels = {}, threadId, budget, maxTurns, held } = request;
    return {
      // A program that is started again may hold other versions, and still asks for the same run.
      digest: digest(canonicalJson({ ...request, id: key.id, held: undefined })),
      agent: request.agent,
      agentVersion: saved?.version ?? null,
      user,
      labels,
      starters: [by?.name, user].filter((name) => name !== undefined),
      salt: this.saltOf(agent, saved?.definition, threadId),
      budget,
      maxTurns,
      held,
      span: placeSpan(traceparent, this.durable.clock.token()),
      capturesContent: this.agents.config.traces.content || undefined,
      firstModel: saved ? this.firstModelOf(key.tenant, saved.definition) : 0,
      segmentBytes: this.segmentBytes,
      keptCounts: agent && saved && keptCountsOf(agent, saved),
    };
  }

  private async pin(
    { tenant, id }: Key,
    request: RunRequest,
    head: RunHead,
    saved: AgentDefinition | undefined,
    by?: Actor,
  ): Promise<FirstEvent> {
    if (!saved)
      return refused(head, 'agent_not_found', describeMissing(request.agent, request.agentVersion));
    const errors = [...checkValues(saved, request.variables), ...checkUser(saved, request.user)];
    if (errors.length > 0) return rejected(head, errors);

    const { context = {}, threadId, state } = request;
    const { maxTurns = saved.maxTurns } = head;
    const redactor = saved.pii && saved.variables && new Redactor(saved.pii, head.salt);
    const filled = withValues(saved, request.variables, (text, key) =>
      redactor ? String(redactor.leaves(text, { key })) : text,
    );
    const mcp = await this.agents.mcpTools.of(tenant, saved);
    const { config } = this.agents;
    // It was saved where there was a key, and waiting would not bring one.
    if (saved.models.join() === 'auto' && !config.model('auto'))
      return refused(head, 'models_unavailable', config.describeMissing('auto'));
    const objection = objectionTo(saved, {
      ...mcp,
      errors: [...mcp.errors, ...checkSkills(saved, config, tenant)],
    });
    if (objection) return refused(head, 'tools_unavailable', objection);
    const {
      value: input,
      files,
      errors: faults,
    } = await this.filesIn({ tenant, id }, request.input);
    if (faults.length > 0) return rejected(head, faults);
    const agent = {
      ...filled,
      maxTurns,
      tools: [...toolsOf(saved, await this.childrenOf(tenant, saved, head)), ...mcp.active],
    };
    const { whenBusy = saved.thread?.whenBusy ?? 'queue' } = request;
    const thread = threadId === undefined ? undefined : { id: threadId, whenBusy };
    try {
      const definition = this.strategies.briefed(withSkills(agent, config));
      const vault = redactor?.vaultOf(JSON.stringify([filled.instructions, filled.contextBlocks]));
      const given =
        redactor &&
        Object.entries(request.variables ?? {}).map(([key, value]) =>
          redactor.leaves(String(value), { key }),
        );
      const sent = given && Object.keys(redactor.vaultOf(given.join()) ?? {});
      return {
        type: 'run.started',
        head: { ...head, thread },
        definition,
        input,
        ...(files.length > 0 && { files }),
        context,
        state,
        vault,
        sent,
        by,
      };
    } catch (error) {
      return refused(
        head,
        'strategy_failed',
        `The strategy ${agent.strategy} failed. ${messageOf(error)}`,
      );
    }
  }

  private async filesIn({ tenant, id }: Key, input: unknown): Promise<Taken> {
    if (!hasFiles(input)) return { value: input, files: [], errors: [] };
    // A late repeat of a start must not bring an erased run's files back.
    if (await this.isErased({ tenant, id })) return { value: null, files: [], errors: [] };
    const taken = await new Files(this.durable.store.blobs).take(tenant, id, input, {
      isAllOrNone: true,
    });
    return { ...taken, errors: under('input', taken.errors) };
  }

  /** Only a model needs to know of them. A workflow's child checks its own input. */
  private async childrenOf(
    tenant: string,
    parent: AgentDefinition,
    { held }: RunHead,
  ): Promise<AgentDefinition[]> {
    if (!parent.delegates || parent.body) return [];
    const found = await Promise.all(
      childrenOf(parent).map(async ([, name]) => {
        const agent = await this.agents.find(tenant, name);
        return agent && savedAs(agent, heldVersionOf(agent, held?.agents[name]));
      }),
    );
    return found.flatMap((child) => child?.definition ?? []);
  }

  /** A run keeps to one order, so that its later turns find their cache and their reasoning. */
  private firstModelOf(tenant: string, { name, routing, models }: AgentDefinition): number {
    if (routing !== 'round_robin') return 0;
    const started = this.rotations.get(`${tenant}/${name}`) ?? 0;
    this.rotations.set(`${tenant}/${name}`, started + 1);
    return started % (models.length || 1);
  }

  /** A hash is the same in every run of the agent. A placeholder tells a provider nothing beyond its thread. */
  private saltOf(
    agent: Agent | undefined,
    definition?: AgentDefinition,
    threadId?: string,
  ): string {
    if (!definition?.pii) return '';
    if (!agent) return this.durable.clock.token();
    if (definition.pii.mode === 'hash') return agent.salt;
    return threadId ? digest(`${agent.salt} ${threadId}`) : this.durable.clock.token();
  }
}
