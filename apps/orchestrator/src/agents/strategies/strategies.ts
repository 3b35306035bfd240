import type { OwnStrategy, Strategy } from '@belay/messages';
import { CODE_TOOL } from '../tools/built-in-tools.ts';
import type { Pinned } from '../tools/pinned.ts';
import { type Breaks, timedBreaks } from '../workflows/breaks.ts';
import { workflowWith } from '../workflows/workflow.ts';
import type { BuiltInStrategy } from './built-in.ts';
import { codeAct } from './code-act.ts';
import { outside } from './outside.ts';
import { planExecute } from './plan-execute.ts';
import { react } from './react.ts';
import { reflexion } from './reflexion.ts';

export const BUILT_IN: Record<OwnStrategy, BuiltInStrategy> = {
  react,
  predict: { ...react, callsNoTools: true },
  reflexion,
  'plan-execute': planExecute,
  'code-act': codeAct,
};

/** Belay's own, and those that the operator has loaded. */
export class Strategies {
  private readonly byName: Map<string, Strategy>;
  private readonly workflow: Strategy;

  constructor(loaded: Record<string, Strategy> = {}, breaks = timedBreaks) {
    this.byName = new Map(Object.entries({ ...loaded, ...BUILT_IN }));
    this.workflow = workflowWith(breaks);
  }

  withBreaks(breaks: Breaks): Strategies {
    return new Strategies(Object.fromEntries(this.byName), breaks);
  }

  /** Throws for one that has left `belay.yaml`. */
  of({ strategy: name, steps, outside: way }: Pinned): Strategy {
    if (way) return outside(way.tool);
    const strategy = steps ? this.workflow : this.byName.get(name);
    if (!strategy) throw new Error('belay.yaml does not load it. Add it under strategies.');
    return strategy;
  }

  /** With what its strategy adds to its instructions and tools. */
  briefed(agent: Pinned): Pinned {
    const offered = agent.tools.filter(({ isHidden }) => !isHidden);
    const { instructions, writesCode, statesSchema } =
      this.of(agent).brief?.({ ...agent, tools: offered }) ?? {};
    return {
      ...agent,
      instructions: [agent.instructions, instructions].filter(Boolean).join('\n\n'),
      ...(writesCode && { writesCode, tools: [...agent.tools, CODE_TOOL] }),
      ...(statesSchema && { statesSchema }),
    };
  }
}
