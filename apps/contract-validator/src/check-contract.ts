import { asText, BelayError, messageOf, validationFailed } from '@belay/messages';
import type {
  Contract,
  ContractCheck,
  ContractVerdict,
  Processor,
  Progress,
  RunFacts,
} from '@belay/messages';
import { Redactor } from '@belay/pii';
import { validateAgainst } from '@belay/rules';
import { type Assertion, errorsOf } from './assertions.ts';
import { parsed, transformed } from './transforms.ts';

const MAX_MASKED_CHARACTERS = 1_000_000;
const NO_FACTS: RunFacts = { id: '', agent: '', labels: {}, context: {} };

type Check = Pick<ContractCheck, 'contract' | 'progress' | 'run' | 'pii'>;

const isAssertion = (processor: Processor): processor is Assertion =>
  ['injection', 'length', 'regex', 'field', 'assert', 'schema'].includes(processor.type);

/** A model's text is read as JSON when the first processor needs that. */
function needsJson(processor: Processor, { schema }: Contract): boolean {
  if ('path' in processor ? processor.path : processor.type === 'schema') return true;
  return schema !== undefined && (processor.type === 'assert' || processor.type === 'custom');
}

async function requireSchema({ schema }: Contract, value: unknown): Promise<void> {
  const errors = schema ? await validateAgainst(schema, value) : [];
  if (errors.length > 0) throw validationFailed(errors);
}

function masked(
  progress: Progress,
  { settings, salt }: NonNullable<Check['pii']>,
): ContractVerdict {
  if (asText(progress.value).length > MAX_MASKED_CHARACTERS) {
    const message = `With pii, an input may have ${MAX_MASKED_CHARACTERS} characters. Send less, or add a truncate processor.`;
    throw validationFailed([{ path: '', message }]);
  }
  const redactor = new Redactor(settings, salt);
  const value = redactor.leaves(redactor.fields(progress.value));
  return {
    kind: 'passed',
    progress: { ...progress, value },
    vault: redactor.vaultOf(asText(value)),
  };
}

/** An input meets its schema as the caller sent it, and an output as the run will give it. */
async function walk({ contract, progress, run = NO_FACTS, pii }: Check): Promise<ContractVerdict> {
  const { stage } = progress;
  if (stage === 'input' && progress.next === 0) await requireSchema(contract, progress.value);
  for (const processor of contract.processors.slice(progress.next)) {
    if (!progress.isParsed && needsJson(processor, contract)) progress = parsed(progress);
    if (processor.type === 'custom') return { kind: 'delegated', progress };
    if (isAssertion(processor)) {
      const errors = await errorsOf(processor, progress.value, run);
      if (errors.length > 0) return { kind: 'failed', errors };
    } else progress = transformed(processor, progress);
    progress = { ...progress, next: progress.next + 1 };
  }
  if (stage === 'input') return pii ? masked(progress, pii) : { kind: 'passed', progress };

  if (contract.schema && !progress.isParsed) progress = parsed(progress);
  await requireSchema(contract, progress.value);
  return { kind: 'passed', progress };
}

/** Takes a value through its processors, up to the end or the next custom step. What cannot be checked fails. */
export function checkContract(check: Check): Promise<ContractVerdict> {
  return walk(check).catch((error: unknown) => {
    if (!(error instanceof BelayError))
      return {
        kind: 'failed',
        errors: [{ path: '', message: `Could not be checked: ${messageOf(error)}.` }],
      };
    return { kind: 'failed', errors: error.errors ?? [{ path: '', message: error.message }] };
  });
}
