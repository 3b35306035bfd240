import {
  type AgentDefinition,
  type FieldError,
  KNOWLEDGE_TOOLS as TOOLS,
  MAX_MEMORY_CHARACTERS,
  MAX_QUERY_CHARACTERS,
} from '@belay/messages';
import { errorsAt } from '@belay/rules';
import { belayTool, type PinnedTool } from './pinned.ts';

const query = { type: 'string', maxLength: MAX_QUERY_CHARACTERS };
const id = { type: 'string', description: 'Of a memory that was recalled.' };
const text = { type: 'string', minLength: 1, maxLength: MAX_MEMORY_CHARACTERS };
const importance = { type: 'number', minimum: 0, maximum: 1 };

export function knowledgeTools({ memory, retrieval, strategy }: AgentDefinition): PinnedTool[] {
  const tool = (name: string, description: string, isOffered: boolean) =>
    ({
      kind: 'knowledge',
      name,
      description,
      isHidden: !isOffered || strategy === 'predict',
    }) as const;
  const writing = [
    belayTool(
      tool(TOOLS.remember, 'Keeps one lasting fact for later conversations.', true),
      { text },
      { importance },
    ),
    belayTool(
      tool(TOOLS.update, 'Replaces a memory that is no longer true.', true),
      { id, text },
      { importance },
    ),
    belayTool(tool(TOOLS.forget, 'Deletes a memory for good.', true), { id }),
  ];
  const searches = `Finds passages in: ${retrieval?.collections.join(', ')}.`;
  return [
    ...(memory
      ? [belayTool(tool(TOOLS.recall, 'Finds what was remembered.', memory.tools), { query })]
      : []),
    ...(memory?.tools ? writing : []),
    ...(retrieval
      ? [belayTool(tool(TOOLS.search, searches, retrieval.mode !== 'before'), { query })]
      : []),
  ];
}

export function checkRetrieval({ retrieval, strategy, steps }: AgentDefinition): FieldError[] {
  const { mode } = retrieval ?? {};
  return errorsAt(
    'retrieval.mode',
    (strategy === 'predict' && mode === 'tool' && 'predict calls no tools. Use before.') ||
      (steps &&
        mode &&
        mode !== 'tool' &&
        `A workflow searches by a step. Use tool, and call ${TOOLS.search}.`),
  );
}

/** All runs with no user would otherwise share one memory. */
export function checkUser({ memory }: AgentDefinition, user?: string): FieldError[] {
  const message =
    "The agent's memory is kept for each user. Name the user, or set memory.scope to agent.";
  return errorsAt('user', memory?.scope === 'user' && !user && message);
}
