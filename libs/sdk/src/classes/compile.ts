import { suggest, validationFailed } from '@belay/messages';
import { type Agent, blockTool, defineAgent } from '../agent.ts';
import { refuse } from '../checks.ts';
import { ToolRegistry } from '../registry.ts';
import { type Tool, tool, type ToolContext } from '../tool.ts';
import { runInside } from '../worker/inner-runs.ts';
import type { AgentClass, ClassSettings } from './class-agent.ts';
import {
  bindings,
  isVisible,
  membersOf,
  settingsOf,
  stateOf,
  toolNameOf,
  withState,
} from './members.ts';

/** An instance has these beside its generative methods. */
const RESERVED = ['run', 'state', 'describe', 'threadId', 'then'];

interface Compiled {
  main: Agent;
  methods: Map<string, Agent>;
}

type Members = Record<string, (input?: unknown) => unknown>;

const compiled = new WeakMap<AgentClass, Compiled>();

/** A method with no input has nothing to say but this. */
export const inputOr = (input: unknown): unknown => (input === undefined ? 'Go on.' : input);

async function callOn(
  agentClass: AgentClass,
  name: string,
  input: unknown,
  context: ToolContext,
): Promise<unknown> {
  const instance = withState(new agentClass(), context.state);
  const members = instance as unknown as Members;
  bindings.set(instance, {
    context,
    // The thread is busy with the call that asks, so the state goes along and comes back.
    async generate(method, given) {
      const [, agent] =
        [...compile(agentClass).methods].find(([key]) => members[key] === method) ?? [];
      const { output, run } = await runInside(
        context,
        agent as Agent,
        inputOr(given),
        stateOf(instance, context.state),
      );
      if (agent?.definition.tools.length) withState(instance, run.state);
      return output;
    },
  });
  const result = await members[name]?.(input);
  context.state = stateOf(instance, context.state);
  return result;
}

function checkNames(sample: object, { hidden = [] }: ClassSettings): void {
  const names = Object.keys(sample);
  const errors = [
    ...hidden.flatMap((name, i) =>
      names.includes(name)
        ? []
        : { path: `hidden[${i}]`, message: `There is no such member. ${suggest(name, names)}` },
    ),
    ...membersOf(sample, 'generative').flatMap(([name]) =>
      RESERVED.includes(name)
        ? { path: name, message: 'Every instance has a member of this name. Rename it.' }
        : [],
    ),
  ];
  if (errors.length > 0) throw validationFailed(errors);
}

function compileAnew(agentClass: AgentClass): Compiled {
  const sample = new agentClass();
  const given = settingsOf.get(sample);
  if (!given) refuse(agentClass.name, 'Let it extend agentClass({...}).');
  checkNames(sample, given);
  const { hidden, input, output, policy, limits, delegates, team, waits, ...rest } = given;
  const { strategyOptions, critique, plan, code, ...settings } = rest;
  const ofStrategy = { strategyOptions, critique, plan, code };
  const visible = ([name]: [string, unknown]): boolean => isVisible(sample, name);

  const toolMembers = membersOf(sample, 'tool');
  const tools = toolMembers.filter(visible).map(([name, { options }]): Tool =>
    tool({
      ...options,
      name: toolNameOf(sample, name),
      run: (args, context) => callOn(agentClass, name, args, context),
    }),
  );
  // A rule names a method, and must not miss it for want of the class's prefix.
  const named = <Rule extends { tool: string }>(rule: Rule): Rule =>
    rule.tool.startsWith('*') ||
    delegates?.some((one) => (typeof one === 'string' ? one : one.name) === rule.tool) ||
    (rule.tool.startsWith(toolNameOf(sample, '')) &&
      !toolMembers.some(([name]) => name === rule.tool))
      ? rule
      : { ...rule, tool: toolNameOf(sample, rule.tool) };
  const acting = {
    tools,
    policy: policy?.map(named),
    limits: limits?.map(named),
    delegates,
    team,
    waits,
  };

  const served = new ToolRegistry(tools);
  const contextBlocks = membersOf(sample, 'context')
    .filter(visible)
    .map(([name, { text }]) => {
      if (text !== undefined) return { name, text };
      served.add(
        blockTool(toolNameOf(sample, name), (context) =>
          callOn(agentClass, name, undefined, context),
        ),
      );
      return { name, tool: toolNameOf(sample, name) };
    });
  const withBlocks = (agent: Agent): Agent => ({
    ...agent,
    definition: { ...agent.definition, contextBlocks },
    tools: agent.tools.add(...served),
  });

  const shared = { ...settings, state: { name: settings.name, initial: stateOf(sample), hidden } };
  const methods = membersOf(sample, 'generative').map(([name, { options }]): [string, Agent] => {
    const { instruction, strategy = 'predict', ...own } = options;
    const agent = defineAgent({
      ...shared,
      ...(strategy === settings.strategy && ofStrategy),
      ...own,
      ...(strategy !== 'predict' && acting),
      name: `${settings.name}.${name}`,
      instructions: [settings.instructions, instruction].filter(Boolean).join('\n\n'),
      strategy,
      thread: { ...settings.thread, history: false },
    });
    return [name, withBlocks(agent)];
  });
  return {
    main: withBlocks(defineAgent({ ...shared, ...ofStrategy, ...acting, input, output })),
    methods: new Map(methods),
  };
}

export function compile(agentClass: AgentClass): Compiled {
  const known = compiled.get(agentClass) ?? compileAnew(agentClass);
  compiled.set(agentClass, known);
  return known;
}

/** The agents that a class compiles to: its own, and one for each generative method. */
export function agentsOf(agentClass: AgentClass): Agent[] {
  const { main, methods } = compile(agentClass);
  return [main, ...methods.values()];
}
