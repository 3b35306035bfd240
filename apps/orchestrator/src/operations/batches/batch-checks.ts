import { type BatchRequest, type FieldError, validationFailed } from '@belay/messages';
import { errorsAt } from '@belay/rules';
import { type Agents, isAuthor, type Requester } from '../../agents/agents.ts';
import { checkCallersChoice } from '../../agents/held-versions.ts';
import { checkUser } from '../../agents/tools/knowledge-tools.ts';
import { checkValues } from '../../agents/variables.ts';
import { LABELS } from './batch-runs.ts';

/** A batch's row is written at every step. */
const MAX_CHARACTERS = 32_000;
/** A run takes 32, and the batch adds two. */
const MAX_LABELS = 30;

function checkFields(request: BatchRequest): FieldError[] {
  const { inputs, total = inputs.length, labels = {}, context, variables, held } = request;
  return [
    ...errorsAt(
      'total',
      total < inputs.length && `There are ${inputs.length} inputs here. Give the number of all.`,
    ),
    ...Object.values(LABELS).flatMap((label) =>
      errorsAt(`labels.${label}`, label in labels && 'The batch sets this on each run. Remove it.'),
    ),
    ...errorsAt(
      'labels',
      Object.keys(labels).length > MAX_LABELS &&
        `Give at most ${MAX_LABELS}. Put other data in context.`,
    ),
    ...errorsAt(
      'context',
      JSON.stringify([labels, context, variables, held]).length > MAX_CHARACTERS &&
        `A batch holds up to ${MAX_CHARACTERS} characters of context, variables and labels. Let a tool fetch the rest.`,
    ),
  ];
}

/** Refuses at once what would otherwise fail every run. A repeat is not held to the agent as it is now. */
export async function requireValid(
  agents: Agents,
  requester: Requester,
  request: BatchRequest,
  isRepeat: boolean,
): Promise<void> {
  const { agent: name, agentVersion, held, variables, user } = request;
  const agent = await agents.read(requester, name);
  const errors = checkFields(request);
  const choice = {
    agent: name,
    input: null,
    held,
    agentVersion: isRepeat ? undefined : agentVersion,
  };
  if (!isAuthor(requester)) errors.push(...checkCallersChoice(agent, choice));
  if (!isRepeat) {
    const version = agentVersion ?? held?.agents[name]?.version;
    const { definition } = await agents.get(requester, name, version);
    errors.push(...checkValues(definition, variables), ...checkUser(definition, user));
  }
  if (errors.length > 0) throw validationFailed(errors);
}
