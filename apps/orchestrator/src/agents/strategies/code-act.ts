import type { AgentDefinition } from '@belay/messages';
import type { BuiltInStrategy } from './built-in.ts';

const LAST_TURN = 'This is your last turn. Return the result from your code, or answer in words.';

function instructionsFor({ tools, state, output }: AgentDefinition): string {
  const fields = Object.keys(state?.initial ?? {}).filter((name) => !state?.hidden?.includes(name));
  const lines = [
    'You act by writing JavaScript, which runs as the body of an async function. It has no files, network, imports or timers.',
    'What it returns is your final answer, and ends the work. To look at something first, print it with console.log and return nothing.',
    output?.schema && `The answer must meet this JSON Schema: ${JSON.stringify(output.schema)}`,
    state &&
      `You may read and change the fields of the object \`state\`: ${fields.join(', ') || 'none yet'}.`,
    tools.length > 0 &&
      'Call a tool as `await tools["NAME"](arguments)`. One that fails throws an Error with a `code`. The tools:',
    ...tools.map(({ name, description, inputSchema }) =>
      JSON.stringify({ name, description, arguments: inputSchema }),
    ),
  ];
  return lines.filter(Boolean).join('\n');
}

/** The model writes code until some returns a value. */
export const codeAct: BuiltInStrategy = {
  settingsKey: 'code',
  brief: (agent) => ({
    instructions: instructionsFor(agent),
    writesCode: true,
    statesSchema: true,
  }),
  next(cue, { turnsLeft }) {
    if (cue.type === 'answer') return { type: 'finish', output: cue.text };
    if (cue.type !== 'results') return { type: 'ask' };
    if (cue.returned) return { type: 'finish', output: cue.returned.value };
    return { type: 'ask', hint: turnsLeft === 1 ? LAST_TURN : undefined };
  },
};
