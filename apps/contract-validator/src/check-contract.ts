import { asText, BelayError, messageOf, traitsOf, validationFailed } from '@belay/messages';
import type { ContractCheck, ContractVerdict, Progress, RunFacts } from '@belay/messages';
import { Redactor } from '@belay/pii';
import { type Allowance, spend, timeLimitFor, type Validate, validatorOf } from '@belay/rules';
import { asShown, withoutReadings } from './as-shown.ts';
import { errorsOf, isAssertion, type Validators } from './assertions.ts';
import { readFor, readForProcessor } from './reading.ts';
import { type Transform, transformed } from './transforms.ts';

const MAX_MASKED_CHARACTERS = 1_000_000;
/** A contract's processors together may take as long as this many single checks. */
const CHECKS_IN_A_DEADLINE = 2;
const STEPS_IN_A_CHARACTER = 3;
const NO_FACTS: RunFacts = { id: '', agent: '', labels: {}, context: {} };

type Check = Pick<ContractCheck, 'contract' | 'progress' | 'run' | 'pii' | 'readings'>;

function requireSchema(validate: Validate | undefined, value: unknown): void {
  const errors = validate?.(value) ?? [];
  if (errors.length > 0) throw validationFailed(errors);
}

/** A path may select nothing once the input is reshaped, so what it selects now is kept. */
function withFieldValues(progress: Progress, pii: Check['pii']): Progress {
  if (!pii?.settings.fields.length) return progress;
  const selected = new Redactor(pii.settings, pii.salt).selectedIn(progress.value);
  return { ...progress, fieldValues: [...new Set([...(progress.fieldValues ?? []), ...selected])] };
}

function reshaped(transform: Transform, progress: Progress): Progress {
  const next = transformed(transform, progress);
  const { fieldValues } = progress;
  if (!fieldValues || traitsOf(transform).effect !== 'rewrites') return next;
  const changed = transformed(transform, { ...progress, value: fieldValues }).value as unknown[];
  return { ...next, fieldValues: [...new Set([...fieldValues, ...changed])] };
}

function masked(
  { fieldValues, ...progress }: Progress,
  { settings, salt }: NonNullable<Check['pii']>,
): ContractVerdict {
  if (asText(progress.value).length > MAX_MASKED_CHARACTERS) {
    const message = `With pii, an input may have ${MAX_MASKED_CHARACTERS} characters. Send less, or add a truncate processor.`;
    throw validationFailed([{ path: '', message }]);
  }
  const redactor = new Redactor(settings, salt).limited();
  const value = redactor.leaves(redactor.fields(progress.value, fieldValues));
  return {
    kind: 'passed',
    progress: { ...progress, value },
    vault: redactor.vaultOf(asText(value)),
  };
}

/** An input meets its schema as the caller sent it, and an output as the run will give it. */
function walk(
  { contract, progress, run = NO_FACTS, pii, readings }: Check,
  validators: Validators,
): ContractVerdict {
  const { stage } = progress;
  const validate = validators.get(contract.schema);
  spend(asText(progress.value).length * STEPS_IN_A_CHARACTER * (1 + contract.processors.length));
  if (stage === 'input' && progress.next === 0) requireSchema(validate, progress.value);
  const limitMs = CHECKS_IN_A_DEADLINE * timeLimitFor(progress.value);
  let spentMs = 0;
  for (const processor of contract.processors.slice(progress.next)) {
    if (spentMs > limitMs) throw new Error(`The processors take over ${limitMs} ms. Simplify them`);
    const start = performance.now();
    progress = readForProcessor(processor, progress, contract, run);
    if (isAssertion(processor)) {
      const errors = errorsOf(
        processor,
        asShown(contract, progress, readings, validate),
        run,
        validators,
      );
      if (errors.length > 0) return { kind: 'failed', errors: withoutReadings(errors, readings) };
    } else {
      progress = withFieldValues(progress, pii);
      if (processor.type === 'custom') return { kind: 'delegated', progress };
      progress = reshaped(processor, progress);
    }
    progress = { ...progress, next: progress.next + 1 };
    spentMs += performance.now() - start;
  }
  if (stage === 'input') return pii ? masked(progress, pii) : { kind: 'passed', progress };

  if (contract.schema) progress = readFor(contract.schema, progress, contract);
  const shown = asShown(contract, progress, readings, validate);
  requireSchema(validate, shown);
  return { kind: 'passed', progress, ...(readings && { shown }) };
}

function failure(error: unknown, { readings }: Check): ContractVerdict {
  if (!(error instanceof BelayError))
    return {
      kind: 'failed',
      errors: [{ path: '', message: `Could not be checked: ${messageOf(error)}.` }],
    };
  const errors = error.errors ?? [{ path: '', message: error.message }];
  return { kind: 'failed', errors: withoutReadings(errors, readings) };
}

/** Takes a value through its processors, up to the end or the next custom step. What cannot be checked fails. */
export async function checkContract(check: Check, allowance?: Allowance): Promise<ContractVerdict> {
  const validators: Validators = new Map();
  for (const part of [check.contract, ...check.contract.processors])
    if ('schema' in part && part.schema)
      validators.set(part.schema, await validatorOf(part.schema, allowance));
  function here(): ContractVerdict {
    try {
      return walk(check, validators);
    } catch (error) {
      return failure(error, check);
    }
  }
  const job = { module: import.meta.url, name: 'checkContract', args: [check] };
  return allowance?.run(job, here, (why) => failure(why, check)) ?? here();
}
