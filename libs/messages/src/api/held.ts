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
  draft: Draft.optional().describe('Names the program. Its worker claims with this.'),
  tools: z
    .array(ToolName)
    .max(10_000)
    .optional()
    .describe('That worker serves these, and has first claim on them.'),
});
export type Held = z.infer<typeof Held>;

/** For a run of agents whose saves gave these answers. */
export const heldVersionsOf = (saved: { name: string; held?: HeldVersion }[]): Held['agents'] =>
  Object.fromEntries(saved.flatMap(({ name, held }) => (held ? [[name, held]] : [])));
