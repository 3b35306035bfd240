import {
  type AgentDefinition,
  type Bond,
  type ContractChecked,
  EMPTY_TALLY,
} from '@belay/messages';
import type { RunEvent } from '@belay/orchestrator';
import type { ToolCall } from '@belay/tool-runner';
import {
  type Decide,
  misreading,
  misremembering,
  miswriting,
  type Sabotage,
} from '../tampering.ts';

interface Start {
  first: RunEvent & { type: 'run.started' };
}

/** A child starts with some of what binds it changed. */
const unbound = (change: Partial<Bond>): Sabotage =>
  misreading('start', ({ first }: Start) => {
    const { parent } = first.head;
    const bonds = parent?.bonds.map((bond) => ({ ...bond, ...change }));
    return parent && { first: { ...first, head: { ...first.head, parent: { ...parent, bonds } } } };
  });

/** An answer to a closed question is acknowledged. */
const obliging =
  (decide: Decide): Decide =>
  (state, input, ...rest) => {
    try {
      return decide(state, input, ...rest);
    } catch (error) {
      if (input.type === 'answer') return [];
      throw error;
    }
  };

/** The run's clock is a minute ahead whenever a person answers. */
const hasty =
  (decide: Decide): Decide =>
  (state, input, at, facts) =>
    decide(state, input, input.type === 'answer' ? { ...at, now: at.now + 60_000 } : at, facts);

export const PLOT_SABOTAGES = {
  // A run remembers no call whose child, it is told, had no effects.
  'retry-memory': miswriting('tool.finished', ({ child }) => ({
    child: { runId: '', spent: EMPTY_TALLY, ...child, hadEffects: false },
  })),
  // Equal calls of one turn go out side by side.
  deferral: misremembering('runs', ({ definition }: { definition?: AgentDefinition }) => ({
    definition: definition && {
      ...definition,
      tools: definition.tools.map((tool) => ({ ...tool, repeatable: true })),
    },
  })),
  'read-only': misremembering('tool_calls', ({ job }: ToolCall) => ({
    job: job && { ...job, readOnly: false },
  })),
  critic: misreading(
    'contract.checked',
    ({ verdict }: ContractChecked, run?: { step?: { at: string } }) =>
      run?.step?.at === 'opinion' && verdict.kind === 'passed'
        ? { verdict: { ...verdict, progress: { ...verdict.progress, value: { verdict: 'pass' } } } }
        : undefined,
  ),

  'event-deduplication': misreading('event', () => ({ mark: undefined })),
  'kept-events': misremembering('runs', () => ({ kept: [] })),
  'single-answer': { machines: { runs: obliging } },
  deadline: { machines: { runs: hasty } },

  summary: miswriting('compaction.ended', () => ({ summary: undefined })),
  'summary-charge': miswriting('model.consulted', () => ({ charge: null })),

  'single-child': misremembering('tool_calls', ({ job }: ToolCall) => ({
    job: job && { ...job, idempotent: true },
  })),
  'child-usage': misreading('tool.finished', () => ({ child: undefined })),
  'team-cap': unbound({ cap: {} }),
  'team-policy': unbound({ policy: [] }),
  'child-cancel': misreading('start', () => ({ cancelledBy: undefined })),
  'wait-for-child': misremembering('tool_calls', (call: ToolCall, { type }) =>
    type === 'tool.withdraw' && !call.outcome && call.job.child
      ? { phase: { at: 'queued' } }
      : undefined,
  ),

  'map-order': miswriting('strategy.moved', ({ remember = {} }) => ({
    remember: Object.fromEntries(
      Object.entries(remember).map(([name, value]) => [
        name,
        name.startsWith('result') && Array.isArray(value) ? value.toReversed() : value,
      ]),
    ),
  })),
  'failure-note': miswriting('strategy.moved', ({ remember }) => ({
    remember: { ...remember, 'failure .': undefined },
  })),
  'on-failure': misremembering('runs', ({ definition }: { definition?: AgentDefinition }) => ({
    definition: definition && { ...definition, onFailure: undefined },
  })),
} satisfies Record<string, Sabotage>;
