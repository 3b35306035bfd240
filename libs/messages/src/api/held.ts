import { z } from 'zod';
import { Id, ToolName } from '../names.ts';
import { closedObject } from '../parsing.ts';

// A program runs the definitions that it holds, which need not be the live ones.

export const Draft = z.string().min(1).max(256);

export const HeldVersion = closedObject({
  version: z.int().positive(),
  revision: z.int().nonnegative().describe('A later apply, rollout or rollback overrides it.'),
});
export type HeldVersion = z.infer<typeof HeldVersion>;

export const Held = closedObject({
  agents: z.record(Id, HeldVersion).describe("What each one's save answered, for the whole team."),
  draft: Draft.optional().describe("A worker that claims with it gets only such runs' calls."),
  tools: z
    .array(ToolName)
    .max(512)
    .optional()
    .describe('That worker serves these, and has first claim on them.'),
});
export type Held = z.infer<typeof Held>;

/** For a run of agents whose saves gave these answers, by a program that serves these `tools`. */
export function heldOf(
  saved: { name: string; liveVersion?: number; held?: HeldVersion }[],
  tools?: string[],
): Held | undefined {
  const mine = saved.flatMap(({ held, ...rest }) => (held ? { ...rest, held } : []));
  if (mine.length === 0) return undefined;
  const draft = mine.findLast(({ liveVersion }) => liveVersion !== undefined);
  return {
    agents: Object.fromEntries(mine.map(({ name, held }) => [name, held])),
    draft: draft && `${draft.name} ${draft.held.version}`,
    tools: draft && tools,
  };
}
