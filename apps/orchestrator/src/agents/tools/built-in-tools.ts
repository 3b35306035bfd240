import {
  type AgentDefinition,
  allStepsOf,
  childrenOf,
  isWorkflow,
  YEAR_SECONDS,
} from '@belay/messages';
import { knowledgeTools } from './knowledge-tools.ts';
import { belayTool, type PinnedTool } from './pinned.ts';
import { skillTools } from './skill-tools.ts';

// The tools that no worker serves. A run gets them, beside its agent's own, when it starts.

export const BUILT_IN = {
  question: 'belay_ask_user',
  sleep: 'belay_sleep',
  event: 'belay_wait_for_event',
  code: 'belay_run_code',
  choice: 'belay_choose',
} as const;

/** They give nothing away, so no policy or limit is about them. */
export const isBuiltIn = ({ kind }: PinnedTool): boolean => kind !== undefined && kind in BUILT_IN;

function builtIn(
  kind: keyof typeof BUILT_IN,
  description: string,
  required: Record<string, object>,
  optional: Record<string, object> = {},
): PinnedTool {
  return belayTool({ kind, name: BUILT_IN[kind], description }, required, optional);
}

export const CODE_TOOL = builtIn('code', 'Runs JavaScript.', {
  code: { type: 'string', description: 'The body of an async function.' },
});

const EVENT_NAME = '^[A-Za-z0-9][A-Za-z0-9_.:-]{0,127}$';

/** Rules and limits see a body's own steps as calls of this. */
const stepTool = (name: string): PinnedTool =>
  belayTool(
    { name, idempotent: false },
    { name: { type: 'string' }, step: { type: 'integer' } },
    { nth: { type: 'integer' }, idempotent: { type: 'boolean' }, readOnly: { type: 'boolean' } },
  );

function waitingTools(agent: AgentDefinition): PinnedTool[] {
  const hasBody = agent.body !== undefined;
  const steps = allStepsOf(agent).map(([, step]) => step);
  const { ask, sleep, events, maxSeconds } = agent.waits ?? {
    ask: hasBody || steps.some((step) => step.ask),
    sleep: isWorkflow(agent),
    events: [...new Set(steps.flatMap((step) => step.event ?? []))],
    maxSeconds: YEAR_SECONDS,
  };
  const seconds = { type: 'number', minimum: 0, maximum: maxSeconds };
  // A workflow's schema was checked when it was saved. A model may only list options.
  const ofAnswer: Record<string, object> = isWorkflow(agent)
    ? { schema: { type: 'object' }, timeoutSeconds: seconds }
    : { options: { type: 'array', minItems: 2, items: { type: 'string' } } };
  const question = { type: 'string', minLength: 1, maxLength: 20_000 };
  // What a body will wait for shows only when it runs.
  const name = hasBody ? { type: 'string', pattern: EVENT_NAME } : { type: 'string', enum: events };
  return [
    ask && builtIn('question', 'Asks the user, and gives the answer.', { question }, ofAnswer),
    sleep && builtIn('sleep', 'Waits for so many seconds.', { seconds }),
    (hasBody || events.length > 0) &&
      builtIn(
        'event',
        'Waits for an outside event, and gives its data.',
        { name },
        { timeoutSeconds: seconds, ...(hasBody && { overdueSeconds: { type: 'number' } }) },
      ),
  ].filter((tool) => tool !== false);
}

export function delegateTool(name: string, child?: AgentDefinition): PinnedTool {
  const schema = child?.input?.schema;
  // A reference would not hold inside another schema. The child checks its input anyway.
  const isPlain = schema && !/"\$(ref|dynamicRef|id)"|draft-0/.test(JSON.stringify(schema));
  const { $schema, ...input } = isPlain
    ? schema
    : { $schema: '', description: 'The task, with all that the agent needs to know.' };
  return {
    kind: 'agent',
    name,
    description: child?.description ?? `Gives a task to the agent ${name}, and gives its answer.`,
    inputSchema: { type: 'object', required: ['input'], properties: { input } },
    idempotent: false,
    leaseSeconds: 30,
  };
}

/** Its own, its delegates and its ways to wait. `children` are the live versions of those that it starts. */
export function toolsOf(agent: AgentDefinition, children: AgentDefinition[] = []): PinnedTool[] {
  const names = new Set(childrenOf(agent).map(([, name]) => name));
  const chooses = allStepsOf(agent).some(([, step]) => step.choose);
  return [
    ...agent.tools,
    ...[...names].map((name) =>
      delegateTool(
        name,
        children.find((child) => child.name === name),
      ),
    ),
    ...(agent.body ? [stepTool(agent.body.stepTool)] : []),
    ...skillTools(agent),
    ...knowledgeTools(agent),
    ...waitingTools(agent),
    ...(chooses ? [builtIn('choice', 'Has a model choose.', { input: {}, options: {} })] : []),
  ];
}

/** The names of the events that a run with these tools may wait for. */
export function awaitableEventsOf(tools: PinnedTool[]): string[] {
  const { properties } = tools.find(({ kind }) => kind === 'event')?.inputSchema ?? {};
  return (properties as { name: { enum: string[] } } | undefined)?.name.enum ?? [];
}
