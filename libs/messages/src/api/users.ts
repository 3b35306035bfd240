import { z } from 'zod';
import { Id, NamePattern } from '../names.ts';
import { closedObject, JsonObject } from '../parsing.ts';
import { Variables } from './reasoning.ts';
import { User } from './runs.ts';

const DAY_SECONDS = 86_400;
const MAX_CONTEXT_CHARACTERS = 16_000;

const small = <Schema extends z.ZodType>(schema: Schema): Schema =>
  schema.refine(
    (value) => JSON.stringify(value).length <= MAX_CONTEXT_CHARACTERS,
    `As JSON, this may have ${MAX_CONTEXT_CHARACTERS} characters. Give ids, and let tools look up the rest.`,
  );

export const UserAgents = z.array(Id).min(1, 'Name the agents that this user may talk to.').max(64);

export const UserTokenRequest = closedObject({
  user: User,
  agents: UserAgents,
  context: small(JsonObject).optional().describe('For each of their runs. They cannot read it.'),
  variables: small(Variables).optional().describe('Each agent takes those that it declares.'),
  expiresInSeconds: z.number().min(1).max(DAY_SECONDS).default(3600),
});
export type UserTokenRequest = z.infer<typeof UserTokenRequest>;

export const UserToken = z.object({ token: z.string(), expiresAt: z.string() });
export type UserToken = z.infer<typeof UserToken>;

const tools = z.array(NamePattern).max(512).optional();

/** What an end user sees of a run, besides its text and the names of its tools. */
export const Show = closedObject({
  arguments: tools.describe('The tools whose arguments they see, as names or patterns.'),
  results: tools.describe('The tools whose results they see, and the message of a `ToolError`.'),
  reasoning: z.boolean().optional().describe("Whether they see the model's reasoning."),
});
export type Show = z.infer<typeof Show>;
